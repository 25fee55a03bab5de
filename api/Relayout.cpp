#include "relayout/api/Relayout.h"

#include "relayout/core/program/ProgramText.h"
#include "relayout/core/syntax/SourceText.h"

namespace relayout {

std::vector<JudgedPlan> judgePlans(const Transfer &transfer,
                                   const PlanOptions &planOptions,
                                   const ProofOptions &proofOptions,
                                   unsigned limit) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
  Expected<std::vector<Plan>> plans =
      planAlternatives(transfer, planOptions, limit);
  if (!plans)
    return {{Judgement::of(plans.takeError())}};
  Clock::duration planTime = Clock::now() - start;

  std::vector<JudgedPlan> judged;
  for (Plan &plan : *plans) {
    start = Clock::now();
    Judgement judgement = Judgement::of(
        prove(plan.program, Specification::ofTransfer(transfer), proofOptions));
    judged.push_back({std::move(judgement), std::move(plan), planTime,
                      Clock::now() - start});
  }
  return judged;
}

Judgement judgeProgram(StringRef text, StringRef name, const Transfer &transfer,
                       const ProofOptions &options) {
  text.consume_front(byteOrderMark);
  Expected<Program> program = parseProgram(text);
  Judgement judgement = Judgement::of(
      program ? prove(*program, Specification::ofTransfer(transfer), options)
              : program.takeError());
  if (judgement.status == Judgement::Status::Invalid)
    judgement.message.insert(0, formatted("{}: error: ", name));
  return judgement;
}

Error requireProof(const JudgedPlan &judged) {
  if (judged.judgement.proved())
    return Error::success();
  return llvm::make_error<NotProved>(judged.plan ? judged.plan->strategy : "",
                                     judged.judgement);
}

Expected<Plan> planAndProve(const Transfer &transfer,
                            const PlanOptions &planOptions,
                            const ProofOptions &proofOptions) {
  JudgedPlan judged = judgePlan(transfer, planOptions, proofOptions);
  if (Error error = requireProof(judged))
    return error;
  return std::move(*judged.plan);
}

PlanCache::PlanCache(PlanOptions planOptions, ProofOptions proofOptions)
    : planOptions(std::move(planOptions)), proofOptions(proofOptions) {
  if (!proofOptions.solvers)
    this->proofOptions.solvers = &solvers;
}

std::shared_future<JudgedPlan> PlanCache::judge(const Transfer &transfer,
                                                const PlanOptions &options) {
  // Deferred work runs in the first thread that asks, while any others wait.
  auto judged = plans.find(transfer, options, [&](const Transfer &kept) {
    return std::async(std::launch::deferred, judgePlan, std::cref(kept),
                      options, proofOptions)
        .share();
  });
  if (!judged.get().judgement.proved())
    plans.forget(transfer, options, judged.get());
  return judged;
}

Expected<const Plan &> PlanCache::get(const Transfer &transfer) {
  std::shared_future<JudgedPlan> judged = judge(transfer, planOptions);
  if (Error error = requireProof(judged.get()))
    return error;
  return *judged.get().plan;
}

} // namespace relayout
