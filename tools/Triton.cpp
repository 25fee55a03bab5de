// relayout triton

#include "Pipeline.h"
#include "Report.h"

#include "relayout/core/text/Operation.h"
#include "relayout/core/text/SourceText.h"
#include "relayout/core/text/TextFile.h"
#include "relayout/core/text/TtgirOutline.h"
#include "relayout/lowering/emit/TtgirEmitter.h"

#include "llvm/ADT/StringExtras.h"

namespace relayout::tools {
namespace {

using Site = TtgirOutline::Site;

struct Outcome {
  Plan plan;
  Judgement judgement;
};

/// One convert_layout of the module.
struct Conversion {
  const TransferEntry *entry;
  WrittenConversion written;
  /// From its result's name to the end of its line, and the `loc(...)` in that.
  StringRef text, location;
  /// Where Triton would put its own scratch, if it needs any.
  std::optional<uint32_t> tritonOffset;
  /// Equal conversions share one.
  std::shared_future<Outcome> outcome;
};

/// The number in the first `key = N`.
std::optional<uint32_t> numberAfter(StringRef text, StringRef key) {
  Scanner tokens(text.split(key).second);
  return tokens.consume("=") ? readNumber(tokens) : std::nullopt;
}

/// `text` stays empty unless the op has a line to itself, as Triton prints it.
Conversion readConversion(StringRef module, const Site &site,
                          const TransferEntry &entry) {
  Conversion conversion{
      &entry, {.source = site.source, .destination = site.destination}};
  size_t at = site.name.data() - module.data();
  StringRef line =
      module.slice(module.rfind('\n', at) + 1, module.find('\n', at)).trim();
  Scanner tokens(line);
  conversion.written.result = tokens.name('%');
  if (!tokens.consume("=") || !tokens.consumeWord("ttg.convert_layout"))
    return conversion;
  Operation operation = Operation::read(tokens);
  if (operation.operands.size() != 1 || operation.types.size() != 2 ||
      operation.types[1].end() != site.destination.end())
    return conversion;
  StringRef rest = line.drop_front(site.destination.end() - line.data());
  if (!rest.empty() && !(rest.starts_with(" loc(") && rest.ends_with(")")))
    return conversion;

  const ValueName &operand = operation.operands.front();
  conversion.written.operand =
      llvm::formatv("{0}#{1}", operand.name, operand.index);
  conversion.text = line;
  conversion.location = rest;
  conversion.tritonOffset =
      numberAfter(operation.attributes, "allocation.offset");
  return conversion;
}

/// Whether a block starts or ends in `text`, which Triton printed.
bool leavesBlock(StringRef text) {
  return llvm::any_of(llvm::split(text, '\n'), [](StringRef line) {
    return line.count('{') != line.count('}') || line.trim().starts_with("}") ||
           line.trim().starts_with("^");
  });
}

class Rewriter {
public:
  Rewriter(StringRef module, const Request &request)
      : module(module), request(request), judge(request),
        tritonBytes(numberAfter(module, " ttg.shared ")), jobs(request) {}

  /// Starts to plan and prove. Conversions must come in the module's order.
  void add(Conversion conversion) {
    if (conversion.entry->transfer && !conversion.text.empty()) {
      PlanOptions options = request.planning;
      options.scratchBudget = budgetFor(conversion);
      conversion.outcome =
          jobs.start(*conversion.entry->transfer, options.scratchBudget,
                     [this, options](const Transfer &transfer) {
                       return planAndJudge(transfer, options);
                     });
    }
    conversions.push_back(std::move(conversion));
  }

  /// Prints a line for each conversion, and writes the new module.
  Status finish(StringRef path) {
    Status status = Status::Done;
    for (const Conversion &conversion : conversions) {
      Judgement judgement = replace(conversion);
      report(conversion, judgement);
      // Triton can lower what we cannot, so that is no error.
      if (judgement.status != Status::Invalid)
        status = std::max(status, judgement.status);
    }
    if (Error error =
            writeFile(path, text.head() + body + module.substr(copied).str()))
      return fail(std::move(error));
    return status;
  }

private:
  /// Once Triton has allocated shared memory, a conversion gets what lies from
  /// Triton's scratch for it to the end of the kernel's.
  uint32_t budgetFor(const Conversion &conversion) const {
    uint32_t budget = request.planning.scratchBudget;
    if (!tritonBytes)
      return budget;
    uint32_t offset = conversion.tritonOffset.value_or(*tritonBytes);
    return std::min(budget, *tritonBytes - std::min(offset, *tritonBytes));
  }

  Outcome planAndJudge(const Transfer &transfer, const PlanOptions &options) {
    if (Error error = checkTtgirSupport(transfer))
      return {.judgement = judgementOf(std::move(error))};
    Expected<Plan> cheapest = plan(transfer, options);
    if (!cheapest)
      return {.judgement = judgementOf(cheapest.takeError())};
    Judgement judgement = judge(cheapest->program, transfer);
    return {std::move(*cheapest), std::move(judgement)};
  }

  Judgement replace(const Conversion &conversion) {
    // The rule alone, since the package's users never see the file.
    if (!conversion.entry->transfer)
      return {Status::Invalid, StringRef(conversion.entry->error)
                                   .split("error: ")
                                   .second.split('\n')
                                   .first.str()};
    if (conversion.text.empty())
      return {Status::Invalid, "it is not written as Triton 3.6 prints it"};
    const Outcome &outcome = conversion.outcome.get();
    if (outcome.judgement.status != Status::Done)
      return outcome.judgement;

    size_t start = conversion.text.data() - module.data();
    StringRef before = module.slice(copied, start);
    if (leavesBlock(before))
      text.leaveBlock();
    text.startRun(conversion.location);
    if (Error error =
            emitTtgir(text, outcome.plan.program, *conversion.entry->transfer,
                      conversion.written)) {
      text.leaveBlock();
      return judgementOf(std::move(error));
    }
    body += before;
    body += StringRef(text.run()).rtrim();
    copied = start + conversion.text.size();
    return {};
  }

  static void report(const Conversion &conversion, const Judgement &judgement) {
    bool replaced = judgement.status == Status::Done;
    printJsonLine([&](llvm::json::OStream &json) {
      json.attribute("line", conversion.entry->line);
      json.attribute("source", jsonText(conversion.written.source));
      json.attribute("destination", jsonText(conversion.written.destination));
      json.attribute("replaced", replaced);
      if (!replaced) {
        json.attribute("verdict", verdictName(judgement.status));
        json.attribute("reason", jsonText(judgement.message));
        return;
      }
      const Plan &plan = conversion.outcome.get().plan;
      json.attribute("strategy", plan.strategy);
      json.attribute("summary", plan.summary);
      json.attribute("scratch_bytes", plan.program.scratchBytes);
    });
  }

  StringRef module;
  const Request &request;
  Judge judge;
  std::optional<uint32_t> tritonBytes;
  std::vector<Conversion> conversions;

  TtgirText text;
  /// The new text for the first `copied` bytes of the module.
  std::string body;
  size_t copied = 0;
  JobPool<Outcome> jobs;
};

} // namespace

Status run(const TritonCommand &command) {
  Expected<std::string> file = readTextFile(command.file);
  if (!file)
    return fail(file.takeError());
  StringRef module = *file;
  module.consume_front(byteOrderMark);
  Expected<TransferEntries> entries = readTtgir(module, command.file);
  if (!entries)
    return fail(entries.takeError());
  TtgirOutline outline = llvm::cantFail(TtgirOutline::read(module));

  Rewriter rewriter(module, command.request);
  for (auto [site, entry] : llvm::zip_equal(outline.sites, *entries))
    if (entry.op == "convert_layout")
      rewriter.add(readConversion(module, site, entry));
  return rewriter.finish(command.output);
}

} // namespace relayout::tools
