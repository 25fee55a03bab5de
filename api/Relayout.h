// The one header that most callers need: it reads types, plans and proves.

#ifndef RELAYOUT_API_RELAYOUT_H
#define RELAYOUT_API_RELAYOUT_H

#include "relayout/core/text/TypeText.h"
#include "relayout/lowering/Planner.h"
#include "relayout/verify/Prover.h"

#include <mutex>
#include <unordered_map>

namespace relayout {

/// The cheapest plan, once the checker has proved it. A refutation and a
/// timeout are both errors. Safe to call from several threads at once.
Expected<Plan> planAndProve(const Transfer &transfer,
                            const PlanOptions &planOptions = {},
                            const ProofOptions &proofOptions = {});

/// `planAndProve` for many transfers: it keeps Z3 running, and remembers every
/// plan. Any number of threads may share one.
class PlanCache {
public:
  explicit PlanCache(PlanOptions planOptions = {},
                     ProofOptions proofOptions = {});

  /// The plan lives as long as the cache, and so must the transfer's target.
  /// Failures are not remembered.
  Expected<const Plan &> get(const Transfer &transfer);

private:
  PlanOptions planOptions;
  ProofOptions proofOptions;
  SolverPool solvers;
  std::mutex mutex;
  std::unordered_map<Transfer, Plan> plans;
};

} // namespace relayout

#endif
