// The cross-check of the kernel checker against runs in many schedules.

#ifndef RELAYOUT_FUZZ_KERNELS_KERNELCHECKS_H
#define RELAYOUT_FUZZ_KERNELS_KERNELCHECKS_H

#include "relayout/fuzz/kernels/RandomKernels.h"

namespace relayout::fuzz {

struct KernelOutcome {
  Verdict verdict;
  /// Whether some schedule showed a fault, and whether all of them were run.
  bool isShown = false, wasRun = false;
};

/// It is an error for a kernel to be proved if some schedule shows a fault.
Expected<KernelOutcome> crossCheckKernel(StringRef text,
                                         ptx::CheckOptions options,
                                         SolverPool &solvers,
                                         unsigned fillings = 6);

/// It is also one for an intact kernel to be refuted.
Expected<KernelOutcome> checkRandomKernel(Choices &choices,
                                          SolverPool &solvers);

/// A kernel as a compiler wrote it, whose first line is "// check OPTIONS".
struct CompiledKernel {
  std::string name, text;
  ptx::CheckOptions options;
};
/// Those in tests/data/kernels.
ArrayRef<CompiledKernel> compiledKernels();

Expected<KernelOutcome> checkMutantKernel(Choices &choices,
                                          SolverPool &solvers);

} // namespace relayout::fuzz

#endif
