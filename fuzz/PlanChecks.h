// Properties of the planner and the checkers, for fuzz targets and tests alike.
// An error says how to reproduce it.

#ifndef RELAYOUT_FUZZ_PLANCHECKS_H
#define RELAYOUT_FUZZ_PLANCHECKS_H

#include "relayout/fuzz/RandomTransfers.h"
#include "relayout/verify/Prover.h"

namespace relayout::fuzz {

/// The plan for `request` keeps to its budget and strategy, survives its text
/// form, and passes the simulator and the prover. There is no plan if a forced
/// strategy or a budget under the default rules one out; otherwise one is due.
Expected<std::optional<Plan>> checkPlan(const Request &request,
                                        SolverPool &solvers);

struct Mutant {
  StringRef mutation;
  Verdict verdict;
};

/// The prover and the simulator agree on a corrupted copy of a random plan, and
/// a trace of it shows the simulator's verdict.
Expected<Mutant> checkRandomMutant(Choices &choices, SolverPool &solvers);

/// Whether a random plan is still proved when its launch or its Specification
/// is changed, on which the checkers must agree.
Expected<bool> checkWrongSpecification(Choices &choices, SolverPool &solvers);

} // namespace relayout::fuzz

#endif
