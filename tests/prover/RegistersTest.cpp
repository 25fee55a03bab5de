// Each op that stays in registers, used rightly and wrongly.

#include "Judging.h"

namespace relayout::test {
namespace {

using enum Fault;

TEST(Registers, AWitnessNamesThreadRegisterAndBothElements) {
  TensorType type = inRegisters(32, {{32}, plainLanes, {64}});
  StringRef text = R"(threads 64
    w0 = input 0
    w1 = input 1
    i0 = eq $t, $37
    w2 = select i0, w0, w1
    outputs w0, w2)";
  EXPECT_TRUE(proves(transfer(type, type), replaced(text, "$37", "$64")));
  EXPECT_TRUE(refutes(transfer(type, type), text, WrongValue,
                      R"(^thread 37, register 1: expected byte 0 of element )"
                      R"(\(101\), found byte 0 of element \(69\)$)"));
}

TEST(Registers, SelectHoldsOnAnyNonZeroCondition) {
  auto swapped = transfer(inRegisters(32, {{32}, plainLanes}),
                          inRegisters(32, {{32}, {1, 2, 4 ^ 32, 8, 16}}));
  StringRef text = R"(w0 = input 0
    w1 = input 1
    i0 = and $t, $4
    w2 = select i0, w1, w0
    w3 = select i0, w0, w1
    outputs w2, w3)";
  EXPECT_TRUE(proves(swapped, text));
  EXPECT_TRUE(refutes(swapped, replaced(text, "$4", "$6"), WrongValue));
}

TEST(Registers, PermutePicksBytesByThread) {
  auto halves = transfer(inRegisters(16, {{32}, plainLanes}),
                         inRegisters(16, {{32}, {1 ^ 32, 2, 4, 8, 16}}));
  StringRef text = R"(w0 = input 0
    w1 = undefined
    i0 = and $t, $1
    i1 = select i0, $21622, $30292  // 0x5476, 0x7654
    w2 = permute w1, w0, i1
    outputs w2)";
  EXPECT_TRUE(proves(halves, text));
  EXPECT_TRUE(refutes(halves, replaced(text, "w1, w0", "w0, w1"), WrongValue,
                      "found no element"));
  // 0xf654 spreads the sign of the right byte.
  EXPECT_TRUE(refutes(halves, replaced(text, "$30292", "$63060"), WrongValue,
                      "register 1: expected byte 1 .* found no element"));
}

TEST(Registers, BytesPastTheLastRegisterAreFreeAndUndefined) {
  TensorType one = inRegisters(8, {{}, plainLanes});
  TensorType two = inRegisters(8, {{0}, plainLanes});
  StringRef text = R"(w0 = input 0
    w1 = filler 0
    w2 = permute w0, w1, $17408  // 0x4400
    outputs w2)";
  EXPECT_TRUE(proves(transfer(one, two), text));
  EXPECT_TRUE(refutes(transfer(one, two), replaced(text, "17408", "17424"),
                      WrongValue, "register 1: .* found no element"));
}

TEST(Registers, ShufflesUseFiveBitsAndStayInTheWarp) {
  auto mixed = transfer(inRegisters(32, {{}, plainLanes, {32}}),
                        inRegisters(32, {{}, {1, 3, 4, 8, 16}, {32}}));
  StringRef text = R"(threads 64
    w0 = input 0
    i0 = lshr $t, $1
    i1 = and i0, $1
    i2 = or i1, $96
    i3 = xor i2, $t
    w1 = shuffle xor w0, i2
    outputs w1)";
  EXPECT_TRUE(proves(mixed, text));
  EXPECT_TRUE(proves(mixed, replaced(text, "xor w0, i2", "indexed w0, i3")));
  EXPECT_TRUE(
      refutes(mixed, replaced(text, "xor w0", "indexed w0"), WrongValue));
}

TEST(Registers, StepsNeedNotBeAffine) {
  TensorType type = inRegisters(32, {{}, plainLanes});
  // 5 * 13 is 1 modulo 32.
  StringRef text = R"(w0 = input 0
    i0 = mul $t, $5
    i1 = mul $t, $13
    w1 = shuffle indexed w0, i0
    w2 = shuffle indexed w1, i1
    outputs w2)";
  EXPECT_TRUE(proves(transfer(type, type), text));
  EXPECT_TRUE(
      refutes(transfer(type, type), replaced(text, "$13", "$29"), WrongValue));
}

TEST(Registers, MoveMatrixTransposes) {
  TensorType rows = inRegisters(16, {{1}, {2, 4, 8, 16, 32}});
  TensorType columns = inRegisters(16, {{8}, {16, 32, 1, 2, 4}});
  StringRef text = "w0 = input 0\n w1 = move_matrix w0\n outputs w1";
  EXPECT_TRUE(proves(transfer(rows, columns), text));
  EXPECT_TRUE(refutes(transfer(rows, rows), text, WrongValue));
}

TEST(Registers, AGuardMustAgreeAcrossTheWarp) {
  TensorType type = inRegisters(16, {{0}, {0, 0, 0, 0, 0}, {1}});
  for (StringRef op : {"shuffle xor w0, $1", "move_matrix w0"}) {
    std::string text = replaced(R"(threads 64
      w0 = input 0
      i0 = and $t, $32
      w1 = OP if i0
      w2 = select i0, w1, w0
      outputs w2)",
                                "OP", op);
    auto same = transfer(type, type);
    EXPECT_TRUE(proves(same, text));
    EXPECT_TRUE(refutes(same, replaced(text, "outputs w2", "outputs w1"),
                        WrongValue, "found no element"));
    EXPECT_TRUE(refutes(same, replaced(text, "and $t, $32", "eq $t, $40"),
                        Divergence,
                        R"(\(line 4\) needs every thread of the warp, but )"
                        "thread 40 takes part and thread 32 does not"));
  }
}

TEST(Registers, EveryReplicaAndEveryCtaCounts) {
  auto byCta = transfer(inRegisters(32, {{32}, plainLanes, {}, {0}}),
                        inRegisters(32, {{0}, plainLanes, {}, {32}}));
  StringRef text = R"(ctas 2
    w0 = input 0
    w1 = input 1
    i0 = cta_id
    w2 = select i0, w1, w0
    outputs w2, w2)";
  EXPECT_TRUE(proves(byCta, text));
  EXPECT_TRUE(refutes(byCta, replaced(text, "w2, w2", "w2, w0"), WrongValue,
                      "of CTA 1, register 1"));
}

} // namespace
} // namespace relayout::test
