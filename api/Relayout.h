// The one header that most callers need: it reads types, plans and proves.

#ifndef RELAYOUT_API_RELAYOUT_H
#define RELAYOUT_API_RELAYOUT_H

#include "relayout/api/Judgement.h"
#include "relayout/api/Memo.h"
#include "relayout/core/text/TypeText.h"
#include "relayout/lowering/Planner.h"
#include "relayout/verify/Prover.h"

namespace relayout {

/// A plan, and what the checker made of it.
struct JudgedPlan {
  Judgement judgement;
  /// Absent if there is none. It may be used only if it is proved.
  std::optional<Plan> plan;
  std::chrono::duration<double> planTime{}, proofTime{};
};

/// The `limit` cheapest plans, cheapest first, or one entry that says why there
/// is none. Like all here, it is safe to call from several threads at once.
std::vector<JudgedPlan> judgePlans(const Transfer &transfer,
                                   const PlanOptions &planOptions,
                                   const ProofOptions &proofOptions,
                                   unsigned limit);

inline JudgedPlan judgePlan(const Transfer &transfer,
                            const PlanOptions &planOptions = {},
                            const ProofOptions &proofOptions = {}) {
  return std::move(judgePlans(transfer, planOptions, proofOptions, 1).front());
}

/// Proves someone else's lowering of `transfer`, given as a Program's text.
/// `name` stands for the text in errors.
Judgement judgeProgram(StringRef text, StringRef name, const Transfer &transfer,
                       const ProofOptions &options = {});

/// Fails, with a NotProved, unless `judged` is proved.
Error requireProof(const JudgedPlan &judged);

/// The cheapest plan, once the checker has proved it.
Expected<Plan> planAndProve(const Transfer &transfer,
                            const PlanOptions &planOptions = {},
                            const ProofOptions &proofOptions = {});

/// `planAndProve` for many transfers: it keeps Z3 running, and remembers every
/// proved plan.
class PlanCache {
public:
  explicit PlanCache(PlanOptions planOptions = {},
                     ProofOptions proofOptions = {});

  /// The plan lives as long as the cache, and so must the transfer's target.
  Expected<const Plan &> get(const Transfer &transfer);

  /// The same with options of its own, and with a failure's fields.
  std::shared_future<JudgedPlan> judge(const Transfer &transfer,
                                       const PlanOptions &options);

private:
  PlanOptions planOptions;
  ProofOptions proofOptions;
  SolverPool solvers;
  Memo<JudgedPlan> plans;
};

} // namespace relayout

#endif
