#include "Checking.h"

#include "relayout/core/text/TypeText.h"
#include "relayout/fuzz/PtxChecks.h"

#include "llvm/ADT/StringExtras.h"

#include <filesystem>
#include <gtest/gtest.h>

namespace relayout::tests {
namespace {

std::string kernel(StringRef body) {
  std::string frame = readData("snippets/frame.ptx");
  return frame.replace(frame.find("BODY"), 4, body);
}

std::string outcomeOfText(const std::string &text) {
  return copyOutcome(text, Specification::ofCopy({64}, 32));
}

TEST(Reader, SnippetsHaveTheirOutcomes) {
  std::string cases = readData("snippets/cases.txt");
  unsigned count = 0;
  for (StringRef line : llvm::split(cases, '\n'))
    if (auto [body, expected] = line.split(" => "); !expected.empty()) {
      EXPECT_HAS(outcomeOfText(kernel(body)), expected.str()) << body.str();
      ++count;
    }
  EXPECT_GT(count, 100U);
}

// A seed that is refused would lead the fuzzer nowhere.
TEST(Reader, ProvesTheFuzzersSeeds) {
  unsigned count = 0;
  for (const auto &entry : std::filesystem::directory_iterator(
           RELAYOUT_SOURCE_DIR "/fuzz/seeds/ptx")) {
    Expected<bool> proved =
        fuzz::checkPtxText(readFile(entry.path()), solvers());
    ASSERT_EQ(llvm::toString(proved.takeError()), "");
    EXPECT_TRUE(*proved || entry.path().extension() != ".ptx") << entry.path();
    ++count;
  }
  EXPECT_GT(count, 0U);
}

TEST(Reader, TuringReadsTheAddressOfEveryLane) {
  std::string text =
      kernel("st.shared.b32 [%s], %x; bar.sync 0;"
             "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%y}, [tile];");
  EXPECT_EQ(outcomeOfText(".target sm_80 " + text), "proved");
  EXPECT_HAS(outcomeOfText(".target sm_75 " + text), "only as .x4");
}

TEST(Reader, TakesFilesAsTheyAreSaved) {
  std::string windows = "\xEF\xBB\xBF";
  for (char c :
       kernel("/* a\n comment */ .loc 1 2 3\n .loc 1 4 5, function_name "
              ".debug_str+16, inlined_at 1 2 3\n .pragma \"a;b\";"))
    windows += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(outcomeOfText(windows + '\0'), "proved");
  EXPECT_HAS(outcomeOfText(""), "defines no kernel");
  EXPECT_HAS(outcomeOfText("#include <cuda.h>"), "expected a PTX directive");
  EXPECT_HAS(outcomeOfText(kernel("").substr(0, 200)), "the end of the PTX");
}

TEST(TestKernel, StoresOfDifferentRoundsRace) {
  StringRef type = "tensor<32xi32, #ttg.blocked<{sizePerThread = [1], "
                   "threadsPerWarp = [32], warpsPerCTA = [1], order = [0]}>>";
  Transfer transfer = llvm::cantFail(parseTransfer(type, type, "sm_90"));
  // The last store of a round goes where the neighbour's first one does.
  auto outcome = [&](const std::string &entryBarrier) {
    std::string text = R"(.entry convert(.param .u64 in, .param .u64 out,
        .param .u32 rounds, .param .u32 key) {
      .reg .b32 t, g, s, d, n, k, own, other; .reg .b64 p; .reg .pred more;
      .shared .align 16 .b8 tile[128]; mov.u32 t, %tid.x; mov.u32 own, tile;
      mad.lo.u32 own, t, 4, own; xor.b32 other, own, 4;
      ld.param.u32 n, [rounds]; ld.param.u32 k, [key]; ld.param.u64 p, [in];
      mov.u32 g, %ctaid.x; mad.lo.u32 g, g, 32, t; mad.wide.u32 p, g, 4, p;
      ld.global.b32 s, [p];
      Round: )" + entryBarrier +
                       R"(
      st.shared.b32 [own], s; ld.shared.b32 d, [own]; bar.sync 0;
      shfl.sync.bfly.b32 s, d, 1, 31, -1; st.shared.b32 [other], s;
      add.u32 s, d, k; sub.u32 n, n, 1; setp.ne.u32 more, n, 0; @more bra Round;
      ld.param.u64 p, [out]; mad.wide.u32 p, g, 4, p; st.global.b32 [p], d; })";
    return outcomeOf([&](const ptx::CheckOptions &with) {
      return ptx::checkTestKernel(text, transfer, with);
    });
  };
  EXPECT_EQ(outcome("bar.sync 0;"), "proved");
  EXPECT_HAS(outcome(""), "refuted: with any number of rounds: race");
}

} // namespace
} // namespace relayout::tests
