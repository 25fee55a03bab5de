// The PTX reader and both checkers, on any bytes at all.

#ifndef RELAYOUT_FUZZ_PTXCHECKS_H
#define RELAYOUT_FUZZ_PTXCHECKS_H

#include "relayout/verify/Prover.h"

namespace relayout::fuzz {

/// Whether the PTX is proved to do what it claims, on which the checkers must
/// agree. A comment `// claim NAME` picks a claim from PtxChecks.cpp; without
/// one, 64 threads copy 64 words.
Expected<bool> checkPtxText(StringRef text, SolverPool &solvers);

} // namespace relayout::fuzz

#endif
