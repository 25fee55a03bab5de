// The kernel checker against runs in many schedules.

#include "relayout/fuzz/kernels/KernelChecks.h"

#include <gtest/gtest.h>

namespace relayout::tests {
namespace {

struct Tally {
  unsigned proved = 0, refuted = 0, shown = 0, others = 0;
};

using Check = Expected<fuzz::KernelOutcome> (*)(fuzz::Choices &, SolverPool &);

Tally tallyOf(Check check, uint64_t first, unsigned count) {
  SolverPool solvers;
  Tally tally;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    fuzz::Choices choices(seed);
    Expected<fuzz::KernelOutcome> outcome = check(choices, solvers);
    if (!outcome) {
      ADD_FAILURE() << "seed " << seed << ": "
                    << llvm::toString(outcome.takeError());
      continue;
    }
    ++(!outcome->wasRun            ? tally.others
       : outcome->verdict.proved() ? tally.proved
                                   : tally.refuted);
    tally.shown += outcome->isShown;
    if (!outcome->verdict.proved() && !outcome->isShown && count > 200)
      std::cout << "seed " << seed
                << (outcome->wasRun ? ", not shown: " : ", not run: ")
                << outcome->verdict.message << "\n";
  }
  std::cout << formatted(
      "{} proved, {} refuted of which {} shown, {} unknown or not run\n",
      tally.proved, tally.refuted, tally.shown, tally.others);
  return tally;
}

void expectAgreement(Check check, uint64_t first, unsigned count) {
  Tally tally = tallyOf(check, first, count);
  EXPECT_GT(tally.proved, 0U);
  EXPECT_GT(tally.refuted, count / 10);
  // Not every race changes what is read, in the few schedules that are tried.
  EXPECT_GE(tally.shown, tally.refuted * 8 / 10);
}

TEST(Schedules, AgreeOnRandomKernels) {
  expectAgreement(fuzz::checkRandomKernel, 0, 80);
}
TEST(Schedules, AgreeOnMutants) {
  expectAgreement(fuzz::checkMutantKernel, 0, 40);
}
TEST(Schedules, DISABLED_AgreeOnManyRandomKernels) {
  expectAgreement(fuzz::checkRandomKernel, 1000, 1500);
}
TEST(Schedules, DISABLED_AgreeOnManyMutants) {
  expectAgreement(fuzz::checkMutantKernel, 1000, 300);
}

} // namespace
} // namespace relayout::tests
