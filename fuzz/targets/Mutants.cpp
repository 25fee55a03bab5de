#include "relayout/fuzz/PlanChecks.h"
#include "relayout/fuzz/targets/Target.h"

namespace relayout::fuzz {

Error check(ArrayRef<uint8_t> input, SolverPool &solvers) {
  Choices choices(input);
  if (choices.oneIn(8))
    return checkWrongSpecification(choices, solvers).takeError();
  return checkRandomMutant(choices, solvers).takeError();
}

} // namespace relayout::fuzz
