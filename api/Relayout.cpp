#include "relayout/api/Relayout.h"

namespace relayout {

Expected<Plan> planAndProve(const Transfer &transfer,
                            const PlanOptions &planOptions,
                            const ProofOptions &proofOptions) {
  Expected<Plan> best = plan(transfer, planOptions);
  if (!best)
    return best;
  Expected<Verdict> verdict =
      prove(best->program, Specification::ofTransfer(transfer), proofOptions);
  if (!verdict)
    return verdict.takeError();
  if (verdict->proved())
    return best;
  return makeError("the '{0}' plan {1}: {2}", best->strategy,
                   verdict->status == Verdict::Status::Refuted
                       ? "is refuted"
                       : "could not be proved",
                   verdict->message);
}

PlanCache::PlanCache(PlanOptions planOptions, ProofOptions proofOptions)
    : planOptions(std::move(planOptions)), proofOptions(proofOptions) {
  if (!proofOptions.solvers)
    this->proofOptions.solvers = &solvers;
}

Expected<const Plan &> PlanCache::get(const Transfer &transfer) {
  {
    std::lock_guard lock(mutex);
    if (auto known = plans.find(transfer); known != plans.end())
      return known->second;
  }
  // Two threads may both get here. They find the same plan, and one is kept.
  Expected<Plan> best = planAndProve(transfer, planOptions, proofOptions);
  if (!best)
    return best.takeError();
  std::lock_guard lock(mutex);
  return plans.try_emplace(transfer, std::move(*best)).first->second;
}

} // namespace relayout
