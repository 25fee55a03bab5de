// What a compiled kernel costs, in words and as JSON.

#include "relayout/api/report/Reports.h"

#include <ranges>

namespace relayout::report {
namespace {

/// The instructions of one kind that come from one line of the source.
struct SourceRow {
  const PricedInstruction *first = nullptr, *mostConflicted = nullptr;
  double executions = 0, cycles = 0, conflictCycles = 0;

  std::string place() const {
    return first->source.empty() ? formatted("PTX line {}", first->line)
                                 : printable(first->source);
  }
};

std::vector<SourceRow> costliestRows(ArrayRef<PricedInstruction> instructions) {
  std::map<std::tuple<StringRef, unsigned, StringRef>, SourceRow> bySource;
  for (const PricedInstruction &each : instructions) {
    if (each.kind == PricedInstruction::Other)
      continue;
    SourceRow &row = bySource[{each.source, each.source.empty() ? each.line : 0,
                               each.opcode}];
    if (!row.first)
      row.first = row.mostConflicted = &each;
    if (each.conflictCycles > row.mostConflicted->conflictCycles)
      row.mostConflicted = &each;
    row.executions += each.executions;
    row.cycles += each.cycles;
    row.conflictCycles += each.conflictCycles;
  }
  std::vector<SourceRow> rows(std::from_range, bySource | std::views::values);
  std::ranges::stable_sort(rows, std::greater(), &SourceRow::cycles);
  return rows;
}

std::string describeChange(Relocation change) {
  return change.pad
             ? formatted("leave {} bytes unused after every {}", change.pad,
                         change.interval)
             : formatted("keep the byte at offset x at x ^ (x >> {} & {:#x})",
                         change.shift, change.mask);
}

std::vector<unsigned> lanesOf(const Collision &collision) {
  return {std::from_range, collision.lanesAndAddresses | std::views::keys};
}

} // namespace

std::string describe(const KernelExplanation &explanation) {
  std::vector<SourceRow> rows = costliestRows(explanation.instructions);
  auto whole = [](double figure) { return formatted("{:.0f}", figure); };
  TextTable table{{"cycles", "lost", "runs", "instruction", "place"}};
  double cycles = 0, lost = 0;
  std::string conflicts;
  for (const SourceRow &row : rows) {
    cycles += row.cycles;
    lost += row.conflictCycles;
    table.push_back({whole(row.cycles), whole(row.conflictCycles),
                     whole(row.executions), row.first->opcode, row.place()});
    if (const std::optional<Collision> &worst = row.mostConflicted->worst)
      conflicts += formatted(
          "  {}: at PTX line {}, {} meet in bank {}, at bytes {}, {} and "
          "so on of {}\n",
          row.place(), row.mostConflicted->line,
          worst->lanesAndAddresses.size() == 32
              ? "all 32 lanes"
              : "lanes " + listed(lanesOf(*worst)),
          worst->bank, worst->lanesAndAddresses[0].second,
          worst->lanesAndAddresses[1].second, row.mostConflicted->array);
  }

  std::string text = formatted("{:.0f} cycles of shared memory and shuffles, "
                               "of which {:.0f} are lost to bank conflicts\n",
                               cycles, lost);
  llvm::raw_string_ostream out(text);
  if (!rows.empty())
    printTable(table, out << '\n');
  if (!conflicts.empty())
    out << "\nConflicts\n" << conflicts;
  if (!explanation.advice.empty())
    out << "\nAdvice\n";
  for (const ArrayAdvice &each : explanation.advice)
    out << formatted(
        "  In {}, {}. That loses {:.0f} cycles in place of {:.0f}.\n",
        each.array, describeChange(each.change), each.conflictCyclesAfter,
        each.conflictCycles);
  std::map<StringRef, double> unpriced;
  for (const PricedInstruction &each : explanation.instructions)
    if (each.kind == PricedInstruction::Other)
      unpriced[each.opcode] += each.executions;
  if (!unpriced.empty())
    out << "\nThese use shared memory too, and are not priced\n";
  for (auto [opcode, executions] : unpriced)
    out << formatted("  {}, {:.0f} runs\n", opcode, executions);
  if (!explanation.caveats.empty())
    out << '\n' << listed(explanation.caveats, "\n") << '\n';
  return text;
}

void addInstruction(llvm::json::OStream &json,
                    const PricedInstruction &instruction,
                    ArrayRef<ArrayAdvice> advice) {
  json.attribute("line", instruction.line);
  if (!instruction.source.empty())
    json.attribute("source", jsonText(instruction.source));
  json.attribute("opcode", jsonText(instruction.opcode));
  addFigure(json, "executions", instruction.executions, 0);
  addFigure(json, "cycles", instruction.cycles, 0);
  addFigure(json, "conflict_cycles", instruction.conflictCycles, 0);
  json.attribute("priced", instruction.kind != PricedInstruction::Other);
  if (!instruction.worst)
    return;
  json.attribute("bank", instruction.worst->bank);
  json.attribute("lanes", lanesOf(*instruction.worst));
  json.attributeArray("advice", [&] {
    for (const ArrayAdvice &each : advice)
      if (each.array == instruction.array)
        json.value(jsonText(
            formatted("In {}, {}", each.array, describeChange(each.change))));
  });
}

} // namespace relayout::report
