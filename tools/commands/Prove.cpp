// relayout prove

#include "relayout/core/syntax/TextFile.h"

#include "Options.h"

#include <array>

namespace relayout::tools {
namespace {

using namespace report;

struct ProveCommand {
  Request request;
  std::string program;
  bool json = false;

  Status run();
  Status proveProgram();
};

/// A JudgedPlan without its Program, of which there may be very many.
struct Proof : JudgedPlan {
  unsigned barriers = 0;
  std::string queries;
};

Proof proveOne(const Transfer &transfer, const PlanOptions &planning,
               ProofOptions options) {
  Proof proof;
  // Each thread keeps its own, so that they are saved in the input's order.
  llvm::raw_string_ostream queries(proof.queries);
  if (options.queries)
    options.queries = &queries;
  static_cast<JudgedPlan &>(proof) = judgePlan(transfer, planning, options);
  if (proof.plan)
    proof.barriers = std::exchange(proof.plan->program, {}).countBarriers();
  return proof;
}

void printJson(const TransferEntry &entry, const Proof &proof) {
  printJsonLine([&](llvm::json::OStream &json) {
    json.attribute("id", jsonText(entry.id));
    addJudgement(json, proof.judgement);
    if (const std::optional<Plan> &plan = proof.plan) {
      json.attribute("scratch_bytes", plan->cost.work.scratchBytes);
      json.attribute("barriers", proof.barriers);
      addFigure(json, "cycles", plan->cost.throughputCycles, 2);
      addFigure(json, "plan_us", proof.planTime.count() * 1e6, 1);
      addFigure(json, "prove_ms", proof.proofTime.count() * 1e3, 3);
      json.attribute("strategy", plan->strategy);
    } else {
      for (StringRef key :
           {"scratch_bytes", "barriers", "cycles", "plan_us", "prove_ms"})
        json.attribute(key, nullptr);
    }
    if (!entry.op.empty())
      json.attribute("op", jsonText(entry.op));
    if (entry.line)
      json.attribute("line", entry.line);
  });
}

void printText(const TransferEntry &entry, const Proof &proof) {
  llvm::raw_ostream &out = llvm::outs();
  if (entry.line)
    out << printable(entry.id) << ": ";
  out << proof.judgement.verdict();
  if (const std::optional<Plan> &plan = proof.plan)
    out << formatted("  {0}{1}{2}, {3:.1f} cycles, {4} bytes of scratch, {5}",
                     entry.op, entry.op.empty() ? "" : " by ", plan->strategy,
                     plan->cost.throughputCycles, plan->cost.work.scratchBytes,
                     countOf(proof.barriers, "barrier"));
  out << '\n';
}

void printSummary(const std::array<size_t, 4> &counts, size_t distinct,
                  std::chrono::duration<double> elapsed) {
  auto count = [&](Status status) {
    return counts[std::to_underlying(status)];
  };
  llvm::errs() << formatted(
      "{} proved, {} refuted, {} unknown, {} invalid ({} distinct, {:.2f} s)\n"
      "These are relayout's own plans for the transfers, not the kernel. To "
      "check a compiled kernel, give its PTX to `relayout check`.\n",
      count(Status::Done), count(Status::Refuted), count(Status::Unknown),
      count(Status::Invalid), distinct, elapsed.count());
}

} // namespace

Status ProveCommand::proveProgram() {
  Expected<Transfer> transfer =
      parseTransfer(request.from, request.to, request.target);
  Expected<std::string> text =
      transfer ? readTextFile(program) : transfer.takeError();
  Judgement judgement =
      text ? judgeProgram(*text, program, *transfer, request.proving.options())
           : Judgement::of(text.takeError());
  Status status = statusOf(judgement);
  if (json)
    printJsonLine(
        [&](llvm::json::OStream &out) { addJudgement(out, judgement); });
  if (status == Status::Invalid)
    return fail(judgement.message);
  if (!json)
    llvm::outs() << describeCheck(judgement);
  return std::max(status, request.proving.saveQueries());
}

Status ProveCommand::run() {
  if (!program.empty())
    return proveProgram();
  auto start = std::chrono::steady_clock::now();
  Inputs inputs = readInputs(request);
  ProofOptions options = request.proving.options();
  EntryJobs<Proof> proofs(inputs.entries, request,
                          std::bind_back(proveOne, options));

  Status status = inputs.status;
  std::array<size_t, 4> counts{};
  for (const TransferEntry &entry : inputs.entries) {
    Proof proof = entry.transfer ? proofs.wait(entry)
                                 : Proof{{Judgement::invalid(entry.error)}};
    if (json)
      printJson(entry, proof);
    else if (entry.line || proof.plan)
      printText(entry, proof);
    if (!proof.judgement.proved())
      status = std::max(status, fail(entry, proof.judgement));
    ++counts[std::to_underlying(statusOf(proof.judgement))];
    if (options.queries)
      *options.queries << proof.queries;
  }

  reportOtherMoves(inputs, "proved");
  if (!request.files.empty() && !inputs.entries.empty())
    printSummary(counts, proofs.countDistinct(),
                 std::chrono::steady_clock::now() - start);
  return std::max(status, request.proving.saveQueries());
}

void addProve(CLI::App &app, Status &status) {
  auto [prove, command] = addCommand<ProveCommand>(
      app, "prove", "Plan transfers and prove them", status);
  addRequestOptions(*prove, command->request);
  prove
      ->add_option("--program", command->program,
                   "Prove the Program in this file, in place of a plan")
      ->type_name("PATH")
      ->needs("--from")
      ->excludes("--strategy", "--scratch", "--first-warp");
  prove->add_flag("--json", command->json,
                  "Print a JSON object on a line for each transfer");
  addQueryOption(*prove, command->request.proving);
  prove->footer(example(R"(prove --from "$SRC" --to "$DST" --target sm_90
  relayout prove examples/attention.ttgir)"));
}

} // namespace relayout::tools
