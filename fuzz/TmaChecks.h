// Properties of TMA plans and of their prover.

#ifndef RELAYOUT_FUZZ_TMACHECKS_H
#define RELAYOUT_FUZZ_TMACHECKS_H

#include "relayout/fuzz/Choices.h"
#include "relayout/verify/Prover.h"

namespace relayout::fuzz {

struct TmaOutcome {
  /// False if the request breaks a rule of TMA.
  bool derived = false;
  /// On the corrupted plan; absent if that is malformed.
  std::optional<Verdict> mutant;
};

/// The plan for a random request passes the prover and a simulator. A corrupted
/// copy of it is proved only if the simulator passes it too.
Expected<TmaOutcome> checkRandomTmaPlan(Choices &choices, SolverPool &solvers);

} // namespace relayout::fuzz

#endif
