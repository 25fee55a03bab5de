// All that is found out about one transfer, for those who ask why it is slow.

#ifndef RELAYOUT_API_EXPLAIN_H
#define RELAYOUT_API_EXPLAIN_H

#include "relayout/api/Relayout.h"
#include "relayout/lowering/Advice.h"
#include "relayout/lowering/analysis/BankSchedule.h"
#include "relayout/verify/simulator/Trace.h"

namespace relayout {

/// Without a plan, all that follows is absent.
struct Explanation : JudgedPlan {
  /// Without their Programs.
  std::vector<Plan> runnersUp;
  /// Those of the plan's own addresses, and why they are unknown if they are.
  std::optional<BankConflicts> conflicts;
  std::string untraced;
  /// Those of a load or a store done plainly.
  std::optional<BankConflicts> plainConflicts;
  std::vector<Advice> advice;
};

struct ExplainOptions {
  ProofOptions proof;
  /// Is shown the plan's simulated run, which is too large to keep.
  std::function<void(const Program &, const Specification &,
                     const simulator::Trace &)>
      observer;
};

Explanation explain(const Transfer &transfer,
                    const PlanOptions &planOptions = {},
                    const ExplainOptions &options = {});

/// One for each warp; none unless the instruction accesses shared memory.
std::vector<BankSchedule> scheduleStep(const Instruction &instruction,
                                       const simulator::TracedInstruction &step,
                                       const Target &target);

} // namespace relayout

#endif
