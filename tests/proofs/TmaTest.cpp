#include "relayout/core/encodings/RankChange.h"
#include "relayout/core/text/EncodingText.h"
#include "relayout/core/tma/TileText.h"
#include "relayout/lowering/tma/Derivation.h"
#include "relayout/verify/TmaProver.h"

#include "llvm/Support/JSON.h"

#include <fstream>
#include <gtest/gtest.h>
#include <random>

namespace relayout::tma {
namespace {

using llvm::cantFail;

std::string nvmma(StringRef shape, int swizzle, int bits, StringRef more = "") {
  return formatted("!ttg.memdesc<{0}xi{1}, #ttg.nvmma_shared<{{"
                   "swizzlingByteWidth = {2}, elementBitWidth = {1}{3}}}>, "
                   "#ttg.shared_memory>",
                   shape, bits, swizzle, more);
}

Request requestFor(StringRef type) {
  return withDefaults({.tile = cantFail(parseTile(type)),
                       .target = &cantFail(findTarget("sm_100"))});
}

class Tma : public testing::Test {
protected:
  Verdict verdictOf(const Plan &plan, const Request &request) {
    return cantFail(prove(plan, request, {.solvers = &solvers}));
  }

  Plan provedPlan(const Request &request) {
    Plan plan = cantFail(derive(request));
    Verdict verdict = verdictOf(plan, request);
    EXPECT_TRUE(verdict.proved()) << verdict.message;
    return plan;
  }

  void expectFault(const Request &request, Fault fault,
                   llvm::function_ref<void(Plan &)> corrupt) {
    Plan plan = cantFail(derive(request));
    corrupt(plan);
    Verdict verdict = verdictOf(plan, request);
    EXPECT_EQ(verdict.status, Verdict::Status::Refuted);
    EXPECT_EQ(verdict.fault, fault) << verdict.message;
  }

  SolverPool solvers;
};

TEST_F(Tma, EverySwizzleAndWidth) {
  for (int swizzle : {0, 32, 64, 128})
    for (int bits : {8, 16, 32, 64})
      for (bool transposed : {false, true}) {
        std::string type =
            transposed ? nvmma("128x32", swizzle, bits, ", transposed = true")
                       : nvmma("32x128", swizzle, bits);
        SCOPED_TRACE(type);
        Plan plan = provedPlan(requestFor(type));
        int64_t row = swizzle ? swizzle * 8 / bits : 128;
        EXPECT_EQ(plan.descriptor.box, (Coordinates{row, 32}));
        EXPECT_EQ(plan.descriptor.swizzleBytes, swizzle);
        EXPECT_EQ(int64_t(plan.copies.size()), 128 / row);
      }
}

TEST_F(Tma, AStoreTakesOneReplica) {
  Request request =
      requestFor(nvmma("128x64", 128, 16, ", CGALayout = [[0, 0], [1, 0]]"));
  EXPECT_EQ(provedPlan(request).copies.size(), 4U);
  expectFault(request, Fault::WrongValue,
              [](Plan &plan) { plan.copies.pop_back(); });

  request.isStore = true;
  Plan plan = provedPlan(request);
  ASSERT_EQ(plan.copies.size(), 2U);
  EXPECT_EQ(plan.copies[1].cta, 2U);
  EXPECT_EQ(plan.copies[1].start, (Coordinates{0, 64}));
  expectFault(request, Fault::WrongValue,
              [](Plan &plan) { plan.copies.pop_back(); });
}

TEST_F(Tma, RefutesCorruptedDescriptors) {
  Request request = requestFor(nvmma("512x128", 128, 16));
  auto expectWrong = [&](llvm::function_ref<void(Descriptor &)> corrupt) {
    expectFault(request, Fault::WrongValue,
                [&](Plan &plan) { corrupt(plan.descriptor); });
  };
  expectWrong([](Descriptor &wrong) { wrong.swizzleBytes = 0; });
  expectWrong([](Descriptor &wrong) { wrong.box[1] = 128; });
  expectWrong([](Descriptor &wrong) { wrong.box[1] = 255; });
  expectWrong([](Descriptor &wrong) { wrong.element = Element::BF16; });
  expectWrong([](Descriptor &wrong) { wrong.strides[0] += 16; });
  expectWrong([](Descriptor &wrong) { wrong.sizes[1] += 1; });
  expectWrong([](Descriptor &wrong) { wrong.elementStrides[1] = 2; });
  expectWrong([](Descriptor &wrong) {
    wrong.swizzleBytes = 64;
    wrong.box[0] = 32;
  });
}

TEST_F(Tma, RefutesCorruptedMulticast) {
  Request request =
      requestFor(nvmma("128x64", 128, 16, ", CGALayout = [[0, 0], [1, 0]]"));
  request.multicasts = true;
  ASSERT_EQ(provedPlan(request).copies.size(), 2U);
  expectFault(request, Fault::WrongValue,
              [](Plan &plan) { plan.copies[0].ctaMask = 0b0001; });
  expectFault(request, Fault::WrongValue,
              [](Plan &plan) { plan.copies[0].ctaMask = 0b0111; });
  expectFault(request, Fault::OutOfBounds,
              [](Plan &plan) { plan.copies[0].ctaMask |= 0b10000; });
  expectFault(request, Fault::Contract,
              [](Plan &plan) { plan.copies[0].cta = 4; });
}

TEST_F(Tma, RefutesCorruptedViews) {
  std::string buffer = nvmma("64x64", 128, 16);
  Request request = requestFor(buffer.insert(buffer.size() - 1, ", 128x64"));
  ASSERT_EQ(provedPlan(request).copies.size(), 2U);
  expectFault(request, Fault::WrongValue, [](Plan &plan) {
    std::swap(plan.copies[0].view, plan.copies[1].view);
  });
  // This still fills the buffer rightly, but from the wrong view.
  expectFault(request, Fault::OutOfBounds, [](Plan &plan) {
    std::swap(plan.copies[1].view, plan.copies[1].start);
  });
}

TEST_F(Tma, RefutesCorruptedCopies) {
  Request request = requestFor(nvmma("512x128", 128, 16));
  expectFault(request, Fault::WrongValue, [](Plan &plan) {
    std::swap(plan.copies[1].offset, plan.copies[2].offset);
  });
  expectFault(request, Fault::WrongValue,
              [](Plan &plan) { plan.copies[3].start[1] += 1; });
  expectFault(request, Fault::Race,
              [](Plan &plan) { plan.copies.push_back(plan.copies[2]); });
  expectFault(request, Fault::Misaligned,
              [](Plan &plan) { plan.copies[1].offset += 64; });
  expectFault(request, Fault::Misaligned,
              [](Plan &plan) { plan.copies[1].start[0] += 4; });
  expectFault(request, Fault::OutOfBounds,
              [](Plan &plan) { plan.copies[3].offset += 1024; });
  expectFault(request, Fault::OutOfBounds,
              [](Plan &plan) { plan.copies[3].cta = 1; });
  // The swizzle's phase comes from the address.
  expectFault(request, Fault::WrongValue,
              [](Plan &plan) { plan.sharedAlignment = 512; });
}

TEST_F(Tma, RefutesAMisalignedStage) {
  Request request = requestFor(nvmma("1x16", 0, 32));
  Plan plan = provedPlan(request);
  request.tile.stages = 3;
  EXPECT_EQ(verdictOf(plan, request).fault, Fault::Misaligned);
}

TEST_F(Tma, PaddedFp4LeavesItsGaps) {
  Request request = requestFor(nvmma("16x128", 128, 8, ", fp4Padded = true"));
  Plan plan = provedPlan(request);
  EXPECT_EQ(plan.descriptor.box, (Coordinates{128, 16}));
  EXPECT_EQ(plan.descriptor.sizes, (Coordinates{256, 16}));
  EXPECT_EQ(plan.descriptor.copyBytes(), 64 * 16);
  expectFault(request, Fault::WrongValue,
              [](Plan &plan) { plan.descriptor.swizzleBytes = 0; });

  Request dense = requestFor(nvmma("16x256", 128, 8));
  dense.tile.element = Element::PaddedFp4;
  dense.shape = request.shape;
  dense.strides = request.strides;
  EXPECT_EQ(verdictOf(plan, dense).fault, Fault::WrongValue);
}

TEST_F(Tma, WhateverIsDerivedFromADisturbedLayoutIsProved) {
  std::mt19937 random(1);
  unsigned derived = 0;
  unsigned refuted = 0;
  for (int round = 0; round < 60; ++round) {
    Request request =
        requestFor(nvmma("64x128", 32 << random() % 3, 8 << random() % 4,
                         ", CGALayout = [[1, 0]]"));
    Plan intact = cantFail(derive(request));
    Layout &layout = request.tile.type.layout;
    BitMatrix columns(layout.columns());
    size_t first = columns.size() - 1 - random() % 6;
    size_t second = random() % first;
    if (random() % 2)
      std::swap(columns[first], columns[second]);
    else
      columns[first] ^= columns[second];
    layout = {Extents(layout.inputs()), Extents(layout.outputs()), columns};

    refuted += verdictOf(intact, request).fault == Fault::WrongValue;
    if (llvm::expectedToOptional(derive(request))) {
      provedPlan(request);
      ++derived;
    }
  }
  EXPECT_EQ(refuted, 60U);
  EXPECT_GE(derived, 10U);
}

TEST(RankChange, AddsAndDropsLeadingDimensions) {
  auto swizzled = [](StringRef order, StringRef cluster) {
    return cantFail(parseEncoding(
        formatted("#ttg.swizzled_shared<{{vec = 1, perPhase = 1, maxPhase "
                  "= 1, order = {0}, CGALayout = {1}}}>",
                  order, cluster),
        16));
  };
  Encoding matrix = swizzled("[0, 1]", "[[1, 0], [0, 1]]");
  Encoding batch = swizzled("[2, 3, 1, 0]", "[[0, 0, 1, 0], [0, 0, 0, 1]]");
  EXPECT_EQ(cantFail(withRank(matrix, 4)).str(), batch.str());
  EXPECT_EQ(cantFail(withRank(batch, 2)).str(), matrix.str());
  EXPECT_EQ(cantFail(withRank(matrix, 1)).str(),
            swizzled("[0]", "[[0], [1]]").str());
}

TEST(TmaRules, AgreeWithTheRecordOfTheDriver) {
  std::ifstream record(RELAYOUT_SOURCE_DIR "/tests/data/tma_driver.jsonl");
  unsigned count = 0;
  for (std::string line; std::getline(record, line); ++count) {
    llvm::json::Value value = cantFail(llvm::json::parse(line));
    const llvm::json::Object &entry = *value.getAsObject();
    auto list = [&](StringRef key) {
      Coordinates values;
      if (const llvm::json::Array *array = entry.getArray(key))
        for (const llvm::json::Value &item : *array)
          values.push_back(*item.getAsInteger());
      return values;
    };
    std::string refusal = llvm::toString(
        validate(Descriptor{.element = Element(*entry.getInteger("element")),
                            .address = uint64_t(*entry.getInteger("address")),
                            .sizes = list("sizes"),
                            .strides = list("strides"),
                            .box = list("box"),
                            .elementStrides = list("steps"),
                            .swizzleBytes = *entry.getInteger("swizzle"),
                            .fill = Fill(*entry.getInteger("fill")),
                            .isIm2col = entry.get("lower") != nullptr,
                            .lowerCorner = list("lower"),
                            .upperCorner = list("upper")}));
    EXPECT_EQ(refusal.empty(), *entry.getBoolean("accepted")) << line << "\n"
                                                              << refusal;
  }
  EXPECT_GE(count, 100U);
}

} // namespace
} // namespace relayout::tma
