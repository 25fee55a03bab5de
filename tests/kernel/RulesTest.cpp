// Each rule of the kernel checker, on a right and a wrong kernel.

#include "relayout/api/Check.h"
#include "relayout/api/report/Reports.h"
#include "relayout/core/syntax/TextFile.h"
#include "relayout/fuzz/kernels/KernelChecks.h"

#include "llvm/ADT/StringExtras.h"

#include <gmock/gmock.h>

namespace relayout::tests {
namespace {

using testing::HasSubstr;

std::string snippetFile(const std::string &name) {
  return llvm::cantFail(
      readTextFile(RELAYOUT_SOURCE_DIR "/tests/data/snippets/" + name));
}

std::string expanded(StringRef text,
                     const std::map<StringRef, std::string> &macros) {
  std::string result = text.split('$').first.str();
  for (StringRef piece : llvm::drop_begin(llvm::split(text, '$'))) {
    StringRef name = piece.take_while(llvm::isUpper);
    result += macros.at(name) + piece.drop_front(name.size()).str();
  }
  return result;
}

/// The first fault, or else the verdict.
StringRef summaryOf(const Judgement &judgement) {
  return judgement.findings.empty() ? judgement.verdict()
                                    : report::faultName(judgement.fault);
}

TEST(Rules, SnippetsHaveTheirOutcomes) {
  std::string frame = snippetFile("kernel.ptx"),
              cases = snippetFile("kernels.txt");
  std::map<StringRef, std::string> macros;
  SolverPool solvers;
  unsigned count = 0;
  for (StringRef line : llvm::split(cases, '\n')) {
    auto [body, expected] = line.split(" => ");
    if (auto [name, text] = line.split(" = ");
        !text.empty() && !line.starts_with("#"))
      macros[name] = expanded(text, macros);
    if (expected.empty())
      continue;
    ptx::CheckOptions options{.sharedBytes = 4096,
                              .boxes = {{"map", "2048"}},
                              .grid = {1000},
                              .cluster = {body.starts_with("$PEER") ? 2U : 1U},
                              .proof = {.solvers = &solvers}};
    Judgement judgement =
        check(std::string(frame).replace(frame.find("BODY"), 4,
                                         expanded(body, macros)),
              "", {}, options);
    auto [summary, message] = expected.split(": ");
    EXPECT_THAT(summaryOf(judgement).str() + ": " + judgement.message,
                testing::AllOf(testing::StartsWith(summary.str() + ":"),
                               HasSubstr(message.str())))
        << line.str();
    ++count;
  }
  EXPECT_GT(count, 140U);
}

/// Of the kernel with each line that has `cut` taken out.
Judgement checkCompiled(StringRef name, StringRef cut = "no line has this") {
  const auto &kernel =
      *llvm::find_if(fuzz::compiledKernels(),
                     [&](const auto &each) { return each.name == name; });
  std::string text;
  for (StringRef line : llvm::split(kernel.text, '\n'))
    text += line.contains(cut) ? "\n" : line.str() + "\n";
  return check(text, name, {}, kernel.options);
}

TEST(CompiledKernels, HaveTheirVerdicts) {
  for (const fuzz::CompiledKernel &kernel : fuzz::compiledKernels()) {
    // The pipeliner gives this one too few buffers. In the other, a copy
    // overwrites the word in which tensor memory's address was passed.
    StringRef expected = kernel.name == "dot_and_sum.sm_90"         ? "race"
                         : kernel.name == "specialised_gemm.sm_100" ? "proxy"
                                                                    : "proved";
    EXPECT_EQ(summaryOf(checkCompiled(kernel.name)).str(), expected.str())
        << kernel.name;
  }
}

TEST(CompiledKernels, NeedEachKindOfWait) {
  for (auto [name, cut, fault] :
       {std::tuple("gemm.sm_80", "cp.async.wait_group", "race"),
        {"gemm.sm_90", "wgmma.wait_group", "race"},
        {"gemm.sm_90", "fence.proxy", "proxy"},
        {"histogram.sm_90", "bar.sync", "race"},
        {"ragged.sm_90", "bar.sync", "race"},
        {"tma_gemm.sm_90", "cp.async.bulk.wait_group", "race"},
        {"tma_gemm.sm_90", "expect_tx", "deadlock"},
        {"tma_built_here.sm_90", "tensormap::generic.acquire", "proxy"},
        {"specialised_gemm.sm_100", "tcgen05.commit", "deadlock"}})
    EXPECT_EQ(summaryOf(checkCompiled(name, cut)).str(), fault)
        << name << " without " << cut;
}

TEST(CompiledKernels, AFenceThatIsMissingHidesNoRace) {
  Judgement judgement = checkCompiled("dot_and_sum.sm_90", "fence.proxy");
  EXPECT_EQ(judgement.fault, Fault::Race);
  EXPECT_EQ(judgement.findings.back().fault, Fault::Proxy);
  EXPECT_EQ(judgement.witness.lines.size(), 2U);
}

} // namespace
} // namespace relayout::tests
