// Kernels that are right by construction, and then have a few things left out.
//
// Each access is followed by every wait, fence and barrier that could matter.
// Most of those are needless, so leaving some out gives kernels on both sides
// of the line between right and wrong.

#ifndef RELAYOUT_FUZZ_KERNELS_RANDOMKERNELS_H
#define RELAYOUT_FUZZ_KERNELS_RANDOMKERNELS_H

#include "relayout/fuzz/Choices.h"
#include "relayout/verify/ptx/Check.h"

namespace relayout::fuzz {

struct RandomKernel {
  std::string text;
  ptx::CheckOptions options;
  /// Nothing was left out or spoilt.
  bool isIntact = true;
};

RandomKernel randomKernel(Choices &choices);

/// Deletes or weakens one wait, fence or barrier of a kernel's text.
std::string mutateSynchronisation(StringRef text, Choices &choices);

} // namespace relayout::fuzz

#endif
