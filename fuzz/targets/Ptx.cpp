#include "relayout/fuzz/PtxChecks.h"
#include "relayout/fuzz/targets/Target.h"

#include "llvm/ADT/StringExtras.h"

namespace relayout::fuzz {

Error check(ArrayRef<uint8_t> input, SolverPool &solvers) {
  return checkPtxText(llvm::toStringRef(input), solvers).takeError();
}

} // namespace relayout::fuzz
