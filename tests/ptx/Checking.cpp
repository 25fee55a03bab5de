#include "Checking.h"

#include "llvm/Support/MemoryBuffer.h"

#include <gtest/gtest.h>

namespace relayout::tests {

std::string readFile(const std::string &path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  EXPECT_TRUE(file) << path;
  return file ? (*file)->getBuffer().str() : "";
}

std::string readData(const std::string &path) {
  return readFile(RELAYOUT_SOURCE_DIR "/tests/data/" + path);
}

std::string describe(Expected<Verdict> verdict) {
  if (!verdict)
    return "invalid: " + llvm::toString(verdict.takeError());
  if (verdict->proved())
    return "proved";
  bool refuted = verdict->status == Verdict::Status::Refuted;
  return (refuted ? "refuted: " : "unknown: ") + verdict->message;
}

SolverPool &solvers() {
  static SolverPool pool;
  return pool;
}

std::string outcomeOf(
    llvm::function_ref<Expected<Verdict>(const ptx::CheckOptions &)> check,
    ptx::CheckOptions options) {
  options.proof.solvers = &solvers();
  std::string proved = describe(check(options));
  options.simulate = true;
  std::string simulated = describe(check(options));
  EXPECT_EQ(proved.substr(0, 7), simulated.substr(0, 7)) << proved << "\n"
                                                         << simulated;
  return proved;
}

std::string copyOutcome(const std::string &text, const Specification &copy,
                        ptx::CheckOptions options) {
  return outcomeOf(
      [&](const ptx::CheckOptions &with) {
        return ptx::checkCopy(text, copy, with);
      },
      std::move(options));
}

} // namespace relayout::tests
