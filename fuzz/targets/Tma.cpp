#include "relayout/fuzz/TmaChecks.h"
#include "relayout/fuzz/targets/Target.h"

namespace relayout::fuzz {

Error check(ArrayRef<uint8_t> input, SolverPool &solvers) {
  Choices choices(input);
  return checkRandomTmaPlan(choices, solvers).takeError();
}

} // namespace relayout::fuzz
