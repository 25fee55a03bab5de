// Runs a TMA plan byte by byte, as the cross-check of its prover.

#ifndef RELAYOUT_FUZZ_TMASIMULATOR_H
#define RELAYOUT_FUZZ_TMASIMULATOR_H

#include "relayout/core/tma/Request.h"

namespace relayout::fuzz {

/// Whether the copies are aligned, do not meet, and put each element of the
/// tile where its layout has it, in every stage and wherever the first may lie.
/// Only the box, the swizzle and the element of the descriptor count. The plan
/// and the request must be well formed.
bool movesTile(const tma::Plan &plan, const tma::Request &request);

} // namespace relayout::fuzz

#endif
