// The launch, operands and buffers that a Specification gives a Program.

#ifndef RELAYOUT_VERIFY_PROVER_INTERFACE_H
#define RELAYOUT_VERIFY_PROVER_INTERFACE_H

#include "relayout/core/Program.h"
#include "relayout/verify/Specification.h"

namespace relayout::smt {

/// Fails unless `program` has the threads, CTAs, parameters, inputs and outputs
/// that `specification` implies, and there is something to prove.
Error checkInterface(const Program &program,
                     const Specification &specification);

/// The user's allocation, if the Specification is of a load or a store.
const TensorType *allocation(const Specification &specification);

/// The bytes that one CTA's buffer for `type` takes.
uint64_t bufferBytes(const TensorType &type, Specification::Boundary boundary,
                     unsigned threads);

} // namespace relayout::smt

#endif
