// Short ways to check PTX with both checkers.

#ifndef RELAYOUT_TESTS_PTX_CHECKING_H
#define RELAYOUT_TESTS_PTX_CHECKING_H

#include "relayout/verify/ptx/Check.h"

namespace relayout::tests {

std::string readFile(const std::string &path);
/// A file under tests/data.
std::string readData(const std::string &path);

/// "proved", "refuted: WITNESS", "unknown: REASON" or "invalid: REASON".
std::string describe(Expected<Verdict> verdict);

SolverPool &solvers();

/// The prover's outcome. The test fails unless the simulator's is of that kind.
std::string outcomeOf(
    llvm::function_ref<Expected<Verdict>(const ptx::CheckOptions &)> check,
    ptx::CheckOptions options = {});

std::string copyOutcome(const std::string &text, const Specification &copy,
                        ptx::CheckOptions options = {});

/// Whether `text` has `part`, as an assertion that shows `text` if not.
#define EXPECT_HAS(text, part)                                                 \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

} // namespace relayout::tests

#endif
