#include "relayout/core/program/ProgramNames.h"
#include "relayout/core/program/ProgramText.h"

#include "llvm/ADT/StringExtras.h"

namespace relayout {
namespace {

std::string spell(Named auto value) {
  return namesOf(value)[unsigned(value)].str();
}
std::string spell(uint32_t number) { return std::to_string(number); }
std::string spell(Index index) { return "i" + spell(uint32_t(index)); }
std::string spell(Word word) { return "w" + spell(uint32_t(word)); }
std::string spell(ArrayRef<Word> words) {
  return llvm::join(
      llvm::map_range(words, [](Word word) { return spell(word); }), ", ");
}
std::string spell(const Access &access) {
  return spell(access.space) + " " + spell(access.kind) + " " +
         spell(access.bytes) + " [" + spell(access.address) + " + " +
         spell(access.offset) + "]" +
         (access.cta ? " in " + spell(*access.cta) : "");
}

template <typename Result, typename... Operands>
std::string assignment(const Result &result, const std::string &mnemonic,
                       const Operands &...operands) {
  std::string text = spell(result) + " = " + mnemonic;
  [[maybe_unused]] const char *separator = " ";
  ((text += std::exchange(separator, ", ") + spell(operands)), ...);
  return text;
}

std::string spellOp(const Op &anyOp) {
  auto select = [](const auto &op) {
    return assignment(op.result, "select", op.condition, op.ifTrue, op.ifFalse);
  };
  return std::visit(
      Overloaded{
          [](const op::Constant &op) {
            return assignment(op.result, "constant", op.value);
          },
          [](const op::ThreadId &op) {
            return assignment(op.result, "thread_id");
          },
          [](const op::CtaId &op) { return assignment(op.result, "cta_id"); },
          [](const op::Parameter &op) {
            return assignment(op.result, "parameter", op.number);
          },
          [](const op::Arithmetic &op) {
            return assignment(op.result, spell(op.kind), op.left, op.right);
          },
          [&](const op::SelectIndex &op) { return select(op); },
          [](const op::Input &op) {
            return assignment(op.result, "input", op.number);
          },
          [](const op::Filler &op) {
            return op.value ? assignment(op.result, "filler", *op.value)
                            : assignment(op.result, "undefined");
          },
          [&](const op::Select &op) {
            return select(op) + (op.onMultiplier ? " on_multiplier" : "");
          },
          [](const op::Permute &op) {
            return assignment(op.result, "permute", op.low, op.high,
                              op.selector);
          },
          [](const op::Shuffle &op) {
            return assignment(op.result, "shuffle " + spell(op.mode), op.value,
                              op.lane);
          },
          [](const op::MoveLanes &op) {
            return assignment(op.result, "move_lanes " + spell(op.kind),
                              op.value) +
                   ", 0x" + llvm::utohexstr(op.control, /*LowerCase=*/true);
          },
          [](const op::SwapLanes &op) {
            return assignment(AccessWords{op.firstResult, op.secondResult},
                              "swap_lanes", op.laneBit, op.first, op.second);
          },
          [](const op::MoveMatrix &op) {
            return assignment(op.result, "move_matrix", op.value);
          },
          [](const op::Load &op) {
            return assignment(op.results, "load", op.access) +
                   (op.otherwise.empty() ? "" : " else " + spell(op.otherwise));
          },
          [](const op::Store &op) {
            return "store " + spell(op.access) + " " + spell(op.values);
          },
          [](const op::Barrier &op) { return "barrier " + spell(op.scope); }},
      anyOp);
}

} // namespace

std::string printInstruction(const Instruction &instruction) {
  return spellOp(instruction.op) +
         (instruction.guard ? " if " + spell(*instruction.guard) : "");
}

std::string printProgram(const Program &program) {
  std::string text;
  llvm::raw_string_ostream out(text);
  out << "target " << program.target->name << "\nthreads " << program.threads
      << "\nctas " << program.ctas << "\n";
  if (program.group)
    out << "group " << program.group->firstWarp << " " << program.group->barrier
        << "\n";
  for (const ParameterRange &range : program.parameters)
    out << "range " << range.alignment << " " << range.limit << "\n";
  out << "scratch " << program.scratchBytes << "\nalignment "
      << program.sharedAlignment << "\nentry " << spell(program.entryBarrier)
      << "\nexit " << spell(program.exitBarrier) << "\n";
  for (const Instruction &instruction : program.instructions)
    out << printInstruction(instruction) << "\n";
  if (!program.outputs.empty())
    out << "outputs " << spell(program.outputs) << "\n";
  return text;
}

} // namespace relayout
