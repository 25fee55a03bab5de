// Properties of TMA plans and of their prover.

#ifndef RELAYOUT_FUZZ_TMACHECKS_H
#define RELAYOUT_FUZZ_TMACHECKS_H

#include "relayout/fuzz/Choices.h"
#include "relayout/verify/Prover.h"

namespace relayout::fuzz {

/// The plan for a random request passes the prover and a simulator. A corrupted
/// copy of it is proved only if the simulator passes it too. Returns the
/// verdict on that copy; there is none if it is malformed, or if the request
/// breaks a rule of TMA.
Expected<std::optional<Verdict>> checkRandomTmaPlan(Choices &choices,
                                                    SolverPool &solvers);

} // namespace relayout::fuzz

#endif
