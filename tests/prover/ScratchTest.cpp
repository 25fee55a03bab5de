// Conversions through shared memory: every obligation, met and broken.

#include "Judging.h"

namespace relayout::test {
namespace {

using enum Fault;

/// Lane bit 4 and the warp bit change places.
class AcrossWarps : public testing::Test {
protected:
  std::string with(StringRef from, StringRef to) {
    return replaced(text, from, to);
  }

  Specification exchange =
      transfer(inRegisters(32, {{}, plainLanes, {32}}),
               inRegisters(32, {{}, {1, 2, 4, 8, 32}, {16}}));
  StringRef text = R"(threads 64
    scratch 256
    alignment 16
    entry cta
    exit cta
    w0 = input 0
    w9 = undefined
    i0 = mul $t, $4
    i1 = lshr $t, $1
    i2 = xor i1, $t
    i3 = and i2, $16
    i4 = mul i3, $12
    i5 = xor i0, i4
    store shared vector 4 [i0 + 0] w0
    barrier cta
    w1 = load shared vector 4 [i5 + 0]
    outputs w1)";
};

TEST_F(AcrossWarps, NeedsABarrierThatJoinsBoth) {
  EXPECT_TRUE(proves(exchange, text));
  StringRef race =
      R"(^race on shared byte [0-9]+: thread [0-9]+ at instruction [0-9]+ )"
      R"(\(line 14\) stores it and thread [0-9]+ at .* \(line 16\) loads it)";
  for (StringRef weaker :
       {"", "barrier warp", "barrier cta if $0", "w2 = shuffle xor w0, $1"})
    EXPECT_TRUE(refutes(exchange, with("barrier cta", weaker), Race, race));
  EXPECT_TRUE(refutes(exchange, with("barrier cta", "barrier cta if i3"),
                      Divergence, "every thread of the CTA"));
}

TEST_F(AcrossWarps, ALoadBeforeItsStoreRacesOrReadsNothing) {
  StringRef store = "store shared vector 4 [i0 + 0] w0";
  std::string early = "w2 = load shared vector 4 [i5 + 0]\n";
  EXPECT_TRUE(refutes(exchange, with(store, early + store.str()), Race));
  EXPECT_TRUE(refutes(exchange,
                      with(store, early + "barrier cta\n" + store.str()),
                      UnwrittenRead));
  EXPECT_TRUE(refutes(exchange, with(store, store.str() + " if $t"),
                      UnwrittenRead,
                      "^thread 0 at .* loads shared byte [0-3],"));
}

TEST_F(AcrossWarps, OverwritingWhatAnotherLoadsRaces) {
  std::string again = "store shared vector 4 [i0 + 0] w0\n outputs";
  EXPECT_TRUE(refutes(exchange, with("outputs", again), Race,
                      "loads it and .* stores it"));
  EXPECT_TRUE(proves(exchange, with("outputs", "barrier cta\n" + again)));
}

TEST_F(AcrossWarps, TheLastStoreWins) {
  StringRef store = "store shared vector 4 [i0 + 0] w0";
  std::string junk = "store shared vector 4 [i0 + 0] w9\n";
  EXPECT_TRUE(proves(exchange, with(store, junk + store.str())));
  for (StringRef between : {"\n", "\n barrier cta\n"})
    EXPECT_TRUE(refutes(exchange, with(store, (store + between + junk).str()),
                        WrongValue, "found no element"));
  EXPECT_TRUE(
      refutes(exchange,
              with(store, "store shared vector 4 [i5 + 0] w9\n" + store.str()),
              Race, "stores it and .* stores it"));
}

TEST_F(AcrossWarps, ALoadMayGatherBytesOfSeveralPhases) {
  StringRef patch = R"(store shared vector 4 [i0 + 0] w0
    store shared vector 1 [i0 + 0] w9
    barrier cta
    store shared vector 1 [i0 + 0] w0)";
  std::string patched = with("store shared vector 4 [i0 + 0] w0", patch);
  EXPECT_TRUE(proves(exchange, patched));
  EXPECT_TRUE(refutes(exchange,
                      replaced(patched, "1 [i0 + 0] w0", "1 [i0 + 0] w0 if $t"),
                      WrongValue, "^thread 0, register 0: expected byte 0"));
}

TEST_F(AcrossWarps, GuardedAccessesMaySkipWhatStays) {
  std::string skipping = replaced(with("] w0", "] w0 if i3"), "[i5 + 0]",
                                  "[i5 + 0] else w0 if i3");
  EXPECT_TRUE(proves(exchange, skipping));
  EXPECT_TRUE(refutes(exchange, replaced(skipping, "else w0", ""), WrongValue,
                      "found no element"));
}

TEST_F(AcrossWarps, AccessesAreAlignedAndInBounds) {
  EXPECT_TRUE(
      refutes(exchange, with("scratch 256", "scratch 255"), OutOfBounds,
              "^thread 63 at .* stores shared byte 255, outside the 255"));
  EXPECT_TRUE(refutes(exchange, with("[i5 + 0]", "[i5 + 4294967292]"),
                      OutOfBounds, "^thread 0 at .* loads"));
  EXPECT_TRUE(refutes(exchange, with("[i0 + 0]", "[i0 + 2]"), Misaligned));
  EXPECT_TRUE(
      refutes(exchange, with("alignment 16", "alignment 2"), Misaligned));
  EXPECT_TRUE(proves(
      exchange,
      with("outputs", "store shared vector 4 [$999 + 0] w9 if $0\n outputs")));
}

TEST_F(AcrossWarps, TheContractCoversBothEnds) {
  std::string weakEntry = with("entry cta", "entry warp");
  EXPECT_TRUE(
      refutes(exchange, weakEntry, Contract, "line 14.* entry barrier"));
  EXPECT_TRUE(
      proves(exchange, replaced(weakEntry, "store", "barrier cta\n store")));
  EXPECT_TRUE(refutes(exchange,
                      replaced(weakEntry, "store", "barrier warp\n store"),
                      Contract));

  std::string weakExit = with("exit cta", "exit none");
  EXPECT_TRUE(refutes(exchange, weakExit, Contract, "line 16.* exit barrier"));
  EXPECT_TRUE(
      proves(exchange, replaced(weakExit, "outputs", "barrier cta\n outputs")));
}

TEST(Scratch, ReplicasMayStoreOneElementButNothingElse) {
  TensorType type = inRegisters(32, {{}, {0, 0, 0, 0, 0}});
  StringRef text = R"(scratch 8
    alignment 4
    entry warp
    exit warp
    w0 = input 0
    w1 = undefined
    store shared vector 4 [$0 + 0] w0
    store shared vector 4 [$0 + 4] w0
    barrier warp
    w2 = load shared vector 4 [$0 + 0]
    outputs w2)";
  auto same = transfer(type, type);
  EXPECT_TRUE(proves(same, text));
  EXPECT_TRUE(refutes(same, replaced(text, "4] w0", "4] w1"), Race));
  EXPECT_TRUE(refutes(same, replaced(text, "entry warp", "entry none"),
                      Contract, "must join the warp"));
}

TEST(Scratch, AWarpBarrierServesAWarpsOwnRegionInEveryRound) {
  auto inWarp = transfer(inRegisters(32, {{64}, plainLanes, {32}}),
                         inRegisters(32, {{64 ^ 1}, plainLanes, {32}}));
  StringRef text = R"(threads 64
    scratch 256
    alignment 4
    entry cta
    exit cta
    w0 = input 0
    w1 = input 1
    i0 = mul $t, $4
    i1 = xor i0, $4
    i2 = xor i0, $128
    i3 = xor i1, $128
    store shared vector 4 [i0 + 0] w0
    w2 = load shared vector 4 [i0 + 0]
    barrier warp
    store shared vector 4 [i1 + 0] w1
    barrier warp if $1
    w3 = load shared vector 4 [i0 + 0]
    outputs w2, w3)";
  EXPECT_TRUE(proves(inWarp, text));
  EXPECT_TRUE(refutes(inWarp, replaced(text, "barrier warp\n", "\n"), Race));
  std::string swappedRegions =
      replaced(replaced(text, "[i1", "[i3"), "w3 = load shared vector 4 [i0",
               "w3 = load shared vector 4 [i2");
  EXPECT_TRUE(refutes(inWarp, swappedRegions, Race));
  EXPECT_TRUE(refutes(inWarp,
                      replaced(text, "barrier warp if $1",
                               "i4 = and $t, $32\n barrier warp if i4"),
                      Race, "thread ([12]?[0-9]|3[01]) at .* loads it"));
}

TEST(Scratch, MatrixAccessesFollowTheManual) {
  TensorType rows = inRegisters(16, {{1, 64}, {2, 4, 8, 16, 32}});
  TensorType columns = inRegisters(16, {{8, 64}, {16, 32, 1, 2, 4}});
  // Lanes from 16 give addresses past the end, which two matrices ignore.
  StringRef text = R"(scratch 256
    alignment 16
    entry warp
    exit warp
    w0 = input 0
    w1 = input 1
    i0 = mul $t, $4
    i1 = mul $t, $16
    store shared vector 4 [i0 + 0] w0
    store shared vector 4 [i0 + 128] w1
    barrier warp
    w2, w3 = load shared matrix 8 [i1 + 0]
    outputs w2, w3)";
  EXPECT_TRUE(proves(transfer(rows, rows), text));
  EXPECT_TRUE(refutes(transfer(rows, columns), text, WrongValue));
  EXPECT_TRUE(
      proves(transfer(rows, columns), replaced(text, "matrix", "transposed")));
  EXPECT_TRUE(proves(
      transfer(rows, columns),
      replaced(replaced(text, "store shared vector 4 [i0 + 0] w0", ""),
               "vector 4 [i0 + 128] w1", "transposed 8 [i1 + 0] w0, w1")));
  EXPECT_TRUE(refutes(transfer(rows, rows),
                      replaced(text, "[i1 + 0]", "[i1 + 8]"), Misaligned));
  EXPECT_TRUE(refutes(transfer(rows, rows),
                      replaced(text, "[i1 + 0]", "[i1 + 0] if $t"),
                      Divergence));
}

TEST(Scratch, EachCtaHasItsOwn) {
  TensorType type = inRegisters(32, {{}, plainLanes, {}, {0}});
  StringRef text = R"(ctas 2
    scratch 128
    alignment 4
    entry warp
    exit warp
    w0 = input 0
    i0 = mul $t, $4
    i1 = cta_id
    store shared vector 4 [i0 + 0] w0 if $1
    barrier cta
    w1 = load shared vector 4 [i0 + 0]
    outputs w1)";
  EXPECT_TRUE(proves(transfer(type, type), text));
  EXPECT_TRUE(refutes(transfer(type, type), replaced(text, "if $1", "if i1"),
                      UnwrittenRead, "of CTA 0"));
}

} // namespace
} // namespace relayout::test
