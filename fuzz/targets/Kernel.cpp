#include "relayout/fuzz/kernels/KernelChecks.h"
#include "relayout/fuzz/targets/Target.h"

namespace relayout::fuzz {

Error check(ArrayRef<uint8_t> input, SolverPool &solvers) {
  Choices choices(input);
  return (choices.oneIn(32) ? checkMutantKernel : checkRandomKernel)(choices,
                                                                     solvers)
      .takeError();
}

} // namespace relayout::fuzz
