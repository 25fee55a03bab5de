// Runs a Program for every thread, CTA and parameter value.
//
// The simulator is the cross-check of the prover, and shares no semantics with
// it. In place of data, each byte carries a tag that says which byte of which
// element it is. Threads run in lockstep; every byte of memory remembers who
// touched it and when, so a race is found whatever the order of the threads.
// The run is exhaustive, and so its verdict is never Unknown.

#ifndef RELAYOUT_VERIFY_SIMULATOR_SIMULATOR_H
#define RELAYOUT_VERIFY_SIMULATOR_SIMULATOR_H

#include "relayout/core/Program.h"
#include "relayout/verify/Specification.h"
#include "relayout/verify/Verdict.h"

namespace relayout {

/// Fails if the Program or the Specification is malformed, or the Program's
/// threads, CTAs, parameters, inputs, outputs or address spaces are not those
/// of the Specification. Of several faults it may name another than the prover
/// does.
Expected<Verdict> simulate(const Program &program,
                           const Specification &specification);

} // namespace relayout

#endif
