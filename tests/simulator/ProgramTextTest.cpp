#include "relayout/core/program/ProgramText.h"
#include "relayout/core/program/ProgramValidation.h"

#include <gtest/gtest.h>

namespace relayout {
namespace {

constexpr StringRef everyOp = R"(target sm_90
threads 64
ctas 2
range 16 64
scratch 256
alignment 16
entry cta
exit warp
i0 = thread_id
i1 = cta_id
i2 = parameter 0
i3 = constant 4294967295
i4 = ashr i0, i1
i5 = select i2, i3, i4
w0 = input 1
w1 = undefined
w2 = filler 7
w3 = select i5, w0, w1
w4 = permute w2, w3, i3
w5 = shuffle xor w4, i0 if i1
w6 = move_matrix w5
store output vector 8 [i0 + 8] w5, w6
barrier warp if i1
w7, w8 = load shared transposed 8 [i4 + 16] else w0, w1 if i5
outputs w8, w7
)";

TEST(ProgramText, EveryOpReadsBack) {
  Program program = llvm::cantFail(parseProgram(everyOp));
  EXPECT_EQ(printProgram(program), everyOp.str());
  EXPECT_EQ(program.instructions.back().line, 24U);
  EXPECT_EQ(program.numWords, 9U);
}

TEST(ProgramText, AllowsCommentsHexadecimalAndWindowsLines) {
  Program program = llvm::cantFail(
      parseProgram("// top\r\n\r\n i0 = constant 0x10 // c\r\n"));
  EXPECT_EQ(printInstruction(program.instructions.at(0)), "i0 = constant 16");
}

TEST(ProgramText, NamesEachMistake) {
  const std::pair<StringRef, StringRef> mistakes[] = {
      {"i1 = nand i0, i0", "line 3: expected one of add, sub"},
      {"w1 = frobnicate", "expected an op that gives a word"},
      {"i1 = constant 4294967296", "expected a 32-bit number"},
      {"barrier cta now", "expected the end of the line, found 'now'"},
      {"w1, w2 = input 0", "expected 'load'"},
      {"threads 48", "threads must be whole warps"},
      {"ctas 0", "there must be a CTA"},
      {"range 3 9", "a parameter needs a power of two"},
      {"alignment 12", "alignment must be a power of two"},
      {"scratch 2000000", "at most 1 MiB"},
      {"i1 = add i1, i0", "line 3: i1 is used before it is defined"},
      {"w0 = undefined", "w0 is defined twice"},
      {"outputs w4", "outputs: w4 is used before"},
      {"i1 = parameter 0", "not declared"},
      {"w1 = input 0 if i0", "takes no guard"},
      {"barrier none", "needs a scope"},
      {"store shared vector 3 [i0 + 0] w0", "no access of this kind"},
      {"store shared vector 8 [i0 + 0] w0", "one word for every four bytes"},
      {"store shared matrix 2 [i0 + 0] w0", "no access of this kind"},
      {"store output matrix 4 [i0 + 0] w0", "only shared memory"},
      {"w1 = move_lanes dpp w0, 0x1b", "no such instruction"},
      {"w1, w2 = swap_lanes 4, w0, w0", "no such instruction"},
      {"barrier cluster", "several CTAs"},
      {"w1 = load shared vector 4 [i0 + 0] in i0", "in a cluster"},
      {"w1 = load output vector 4 [i0 + 0]", "cannot be loaded"},
      {"w1 = load input vector 4 [i0 + 0] else w0, w0", "a fallback for every"},
  };
  for (auto [line, expected] : mistakes) {
    std::string message = llvm::toString(
        parseProgram("i0 = thread_id\nw0 = input 0\n" + line.str())
            .takeError());
    EXPECT_TRUE(StringRef(message).contains(expected))
        << line.str() << ": " << message;
  }
}

TEST(ProgramValidation, RejectsValuesOutOfRange) {
  Program program;
  program.instructions.push_back({op::ThreadId{Index(0)}});
  EXPECT_EQ(llvm::toString(validate(program)),
            "malformed Program: instruction 0: i0 is out of range");
}

} // namespace
} // namespace relayout
