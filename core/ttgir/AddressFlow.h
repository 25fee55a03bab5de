// Finds the integers of a module that may end up in an address or a mask.
//
// Triton makes a global access as wide as it can show the addresses to be
// contiguous and the mask constant, and it cannot follow those facts through
// code that is not its own. In
//
//   %a = ttg.convert_layout %i ...     %b = ttg.convert_layout %j ...
//   %p = tt.addptr %base, %a ...       tt.store %p, %b ...
//
// %a matters and %b does not. A wrong answer costs speed, and nothing else.

#ifndef RELAYOUT_CORE_TTGIR_ADDRESSFLOW_H
#define RELAYOUT_CORE_TTGIR_ADDRESSFLOW_H

#include "relayout/core/Support.h"

#include "llvm/ADT/StringSet.h"

namespace relayout {

/// The names of such values in a module as Triton prints it, an op to a line.
/// A value that is passed to another block or function counts as one.
llvm::StringSet<> findAddressInputs(StringRef module);

} // namespace relayout

#endif
