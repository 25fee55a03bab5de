// The cross-check of the prover against the simulator, on any input.

#ifndef RELAYOUT_FUZZ_AGREEMENT_H
#define RELAYOUT_FUZZ_AGREEMENT_H

#include "relayout/verify/Prover.h"

namespace relayout::fuzz {

/// With a short timeout: arbitrary arithmetic can be too hard for Z3, which is
/// no fault.
ProofOptions briefProof(SolverPool &solvers);

/// An error becomes a verdict of `status`, with the error's message.
Verdict orElse(Verdict::Status status, Expected<Verdict> verdict);

/// Whether both proved. Either checker may refuse, and the prover may give up;
/// it is an error for one alone to prove.
Expected<bool> bothProve(Expected<Verdict> simulated, Expected<Verdict> proved,
                         const llvm::Twine &howToReproduce);

} // namespace relayout::fuzz

#endif
