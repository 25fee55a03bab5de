// Each kind of Specification, and the ways in which a proof can end early.

#include "Judging.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/raw_ostream.h"

#include <future>

namespace relayout::test {
namespace {

using enum Fault;

/// 32 elements at a run-time origin among 128, with a pad after every 16.
class PaddedView : public testing::Test {
protected:
  TensorType registers = inRegisters(32, {{}, plainLanes});
  TensorType view = inShared(32, 32, identityMatrix(7), {{16, 1}});
  std::string addressing = R"(range 32 128
    alignment 4
    i0 = parameter 0
    i1 = add i0, $t
    i2 = lshr i1, $4
    i3 = add i1, i2
    i4 = shl i3, $2
  )";
};

TEST_F(PaddedView, Load) {
  auto load = transfer(view, registers);
  std::string text =
      addressing + "w0 = load shared vector 4 [i4 + 0]\n outputs w0";
  EXPECT_TRUE(proves(load, text));
  EXPECT_TRUE(refutes(load, replaced(text, "lshr i1", "lshr $t"), WrongValue,
                      R"(\(view at (32|64|96)\))"));
  EXPECT_TRUE(refutes(load, replaced(text, "shl i3", "shl i1"), WrongValue));
  EXPECT_TRUE(proves(load, text + "\n w1 = load shared vector 4 [$64 + 472]"));
  EXPECT_TRUE(refutes(load, text + "\n w1 = load shared vector 4 [$64 + 476]",
                      OutOfBounds, "outside the 540 bytes"));
  EXPECT_TRUE(refutes(load, text + "\n store shared vector 4 [i4 + 0] w0",
                      OutOfBounds, "read-only"));
}

TEST_F(PaddedView, Store) {
  auto store = transfer(registers, view);
  std::string text =
      addressing + "w0 = input 0\n store shared vector 4 [i4 + 0] w0";
  EXPECT_TRUE(proves(store, text));
  EXPECT_TRUE(refutes(store, text + " if $t", WrongValue,
                      R"(element \(0\), found no element: nothing stores it)"));
  EXPECT_TRUE(refutes(store, replaced(text, "add i0, $t", "add $0, $t"),
                      OutOfBounds, "no element of the view"));
  EXPECT_TRUE(refutes(store, text + "\n store shared vector 4 [$64 + 0] w0",
                      OutOfBounds,
                      "shared byte 6[4-7], which holds no element"));

  std::string junk =
      "w1 = undefined\n store shared vector 4 [i4 + 0] w1\n barrier cta\n";
  EXPECT_TRUE(proves(store, replaced(text, "w0 = ", junk + "w0 = ")));
  EXPECT_TRUE(
      refutes(store, text + "\n" + junk, WrongValue, "stored by thread"));
}

TEST(Allocation, AnOffsetWithAZeroBasisHoldsNothing) {
  TensorType registers = inRegisters(8, {{}, plainLanes});
  TensorType spaced = inShared(8, 32, {0, 1, 2, 4, 8, 16});
  StringRef load =
      "i0 = shl $t, $1\n w0 = load shared vector 1 [i0 + 0]\n outputs w0";
  StringRef store =
      "i0 = shl $t, $1\n w0 = input 0\n store shared vector 1 [i0 + 0] w0";
  EXPECT_TRUE(proves(transfer(spaced, registers), load));
  EXPECT_TRUE(proves(transfer(registers, spaced), store));
  EXPECT_TRUE(refutes(transfer(spaced, registers), replaced(load, "+ 0", "+ 1"),
                      WrongValue, "found no element"));
  EXPECT_TRUE(refutes(transfer(registers, spaced),
                      replaced(store, "+ 0", "+ 1"), OutOfBounds));
}

TEST(Kernel, TheTestKernelKeepsWordsThreadsApart) {
  Specification swap{Specification::Boundary::TestKernel,
                     inRegisters(32, {{32}, plainLanes}),
                     inRegisters(32, {{0, 32}, plainLanes})};
  StringRef text = R"(i0 = mul $t, $4
    w0 = load input vector 4 [i0 + 0]
    w1 = load input vector 4 [i0 + 128]
    store output vector 4 [i0 + 0] w0
    store output vector 4 [i0 + 128] w0
    store output vector 4 [i0 + 256] w1
    store output vector 4 [i0 + 384] w1)";
  EXPECT_TRUE(proves(swap, text));
  EXPECT_TRUE(refutes(swap, replaced(text, "256] w1", "256] w0"), WrongValue,
                      R"(register 2\): expected .* stored by .* \(line 6\))"));
  EXPECT_TRUE(refutes(swap, replaced(text, "384", "388"), OutOfBounds));
  EXPECT_TRUE(refutes(swap, replaced(text, "384", "380"), Race, "output byte"));
  EXPECT_TRUE(refutes(
      swap,
      replaced(text, "output vector 4 [i0 + 0]", "input vector 4 [i0 + 0]"),
      OutOfBounds, "read-only"));
}

TEST(Kernel, APaddedTransposeNeedsNoPowersOfTwo) {
  Specification transpose =
      llvm::cantFail(Specification::ofPermutedCopy({7, 12}, 8, {1, 0}));
  StringRef text = R"(threads 96
    scratch 91
    i0 = ult $t, $84
    w0 = load input vector 1 [$t + 0] if i0
    i1 = udiv $t, $12
    i2 = add $t, i1
    store shared vector 1 [i2 + 0] w0 if i0
    barrier cta
    i3 = urem $t, $7
    i4 = mul i3, $13
    i5 = udiv $t, $7
    i6 = add i4, i5
    w1 = load shared vector 1 [i6 + 0] if i0
    store output vector 1 [$t + 0] w1 if i0)";
  EXPECT_TRUE(proves(transpose, text));
  EXPECT_TRUE(refutes(Specification::ofCopy({7, 12}, 8), text, WrongValue));
  EXPECT_TRUE(refutes(transpose, replaced(text, "barrier cta", ""), Race));
  EXPECT_TRUE(refutes(transpose, replaced(text, "add $t, i1", "sub $t, i1"),
                      Race, "stores it and .* stores it"));
  EXPECT_TRUE(refutes(transpose, replaced(text, "$84", "$85"), OutOfBounds));
}

class Identity : public testing::Test {
protected:
  TensorType type = inRegisters(32, {{}, plainLanes});
  Specification same = transfer(type, type);
  Program program = programOf(R"(w0 = input 0
    w1 = shuffle xor w0, $3
    w2 = shuffle xor w1, $3
    outputs w2)");
};

TEST_F(Identity, NothingIsProvedVacuously) {
  EXPECT_TRUE(refuses(Specification::ofCopy({0, 4}, 8), Program(), "vacuous"));
  EXPECT_TRUE(refutes(Specification::ofCopy({4}, 8), Program(), WrongValue));
  EXPECT_TRUE(refuses(same, Program(), "0 outputs"));
  program.threads = 0;
  EXPECT_TRUE(refuses(same, program, "threads"));
}

TEST_F(Identity, TheProgramMustFitTheSpecification) {
  auto with = [](StringRef line) {
    return programOf(line.str() + "\n w0 = input 0\n outputs w0");
  };
  EXPECT_TRUE(refuses(same, with("threads 64"), "64 threads"));
  EXPECT_TRUE(refuses(same, with("ctas 2"), "CTAs"));
  EXPECT_TRUE(refuses(same, with("range 1 1"), "parameters"));
  EXPECT_TRUE(refuses(same, with("w1 = input 1"), "reads input 1"));
  EXPECT_TRUE(
      refuses(same, with("w1 = load input vector 4 [$0 + 0]"), "global"));
  EXPECT_TRUE(refuses(transfer(type, inShared(32, 32, plainLanes)),
                      programOf("scratch 4"), "no scratch"));
  EXPECT_TRUE(
      refuses(Specification::ofCopy({1 << 20, 8}, 8), Program(), "MiB"));
  same.destination.layout = {};
  EXPECT_TRUE(refuses(same, program, "layout"));
}

TEST_F(Identity, ATimeoutIsUnknown) {
  Verdict verdict = llvm::cantFail(prove(program, same, {.timeout = {}}));
  EXPECT_EQ(verdict.status, Verdict::Status::Unknown);
  EXPECT_EQ(verdict.message, "no answer within 0 ms");
}

TEST_F(Identity, QueriesCanBeSaved) {
  std::string queries;
  llvm::raw_string_ostream stream(queries);
  EXPECT_TRUE(
      llvm::cantFail(prove(program, same, {.queries = &stream})).proved());
  EXPECT_TRUE(
      StringRef(queries).starts_with("(set-logic QF_BV)\n(declare-fun"));
  EXPECT_TRUE(StringRef(queries).ends_with("(check-sat)\n(reset)\n"));
}

TEST_F(Identity, ThreadsMayShareAPool) {
  std::vector<std::future<bool>> results(4);
  for (std::future<bool> &result : results)
    result = std::async(std::launch::async, [&] {
      return llvm::all_of(llvm::seq(20),
                          [&](int) { return bool(proves(same, program)); });
    });
  for (std::future<bool> &result : results)
    EXPECT_TRUE(result.get());
}

} // namespace
} // namespace relayout::test
