// Follows bits of data through integer instructions.

#ifndef RELAYOUT_VERIFY_PTX_PROGRAM_DATAFLOW_H
#define RELAYOUT_VERIFY_PTX_PROGRAM_DATAFLOW_H

#include "relayout/verify/ptx/decode/Operations.h"
#include "relayout/verify/ptx/program/Data.h"

namespace relayout::ptx {

/// Where each bit of the result comes from; `unknown` for a bit that is neither
/// a constant nor a copy. It is worked out from what `operation` does to chosen
/// integers, so that each instruction's meaning is written down once.
Data applyToData(const Operation &operation, ArrayRef<Data> operands,
                 Bit unknown);

} // namespace relayout::ptx

#endif
