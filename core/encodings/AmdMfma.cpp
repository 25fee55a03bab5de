#include "relayout/core/encodings/AmdMfma.h"

#include "relayout/core/encodings/AttributeReader.h"
#include "relayout/core/encodings/AttributeWriter.h"
#include "relayout/core/encodings/EncodingRules.h"
#include "relayout/core/encodings/Tiler.h"
#include "relayout/core/encodings/WarpTiles.h"

namespace relayout {

static constexpr int64_t waveSize = 64;

void AmdMfmaEncoding::check(EncodingRules &rules) const {
  rules.oneOf("version", version, {0, 1, 2, 3, 4});
  rules.oneOf("elementBitWidth", elementBitWidth, {32, 64});
  checkWarpTiles(rules, warpsPerCTA, tilesPerWarp);
  rules.cluster(cgaLayout, tensorRank());
  if (!rules.require(instrShape.size() == 3, "instrShape",
                     "instrShape must be [M, N, K]"))
    return;
  using Pair = std::pair<int64_t, int64_t>;
  rules.require(
      llvm::is_contained({Pair(32, 32), Pair(16, 16), Pair(64, 4), Pair(4, 64)},
                         Pair(instrShape[0], instrShape[1])),
      "instrShape", "an MFMA's M and N must be 32x32, 16x16, 64x4 or 4x64");
}

Expected<Layout> AmdMfmaEncoding::layout(Shape shape) const {
  // Lanes run across the result and registers down it: down M, unless the
  // result is transposed.
  unsigned m = shape.size() - 2;
  unsigned down = m + isTransposed;
  unsigned across = m + !isTransposed;
  int64_t width = instrShape[across - m];

  Tiler tile(shape, cgaLayout);
  tile.spread(Dim::Register, down, elementBitWidth == 64 ? 1 : 4);
  tile.spread(Dim::Lane, across, width);
  tile.spread(Dim::Lane, down, waveSize / width);
  tile.spreadTo(Dim::Register, down, instrShape[down - m]);
  return finishWarpTiles(tile, shape, warpsPerCTA, tilesPerWarp);
}

void AmdMfmaEncoding::checkOperand(EncodingRules &rules, unsigned /*opIdx*/,
                                   int64_t kWidth) const {
  rules.require(kWidth != 0, "kWidth", "kWidth is needed under amd_mfma");
  rules.powerOfTwo("kWidth", kWidth);
}

Expected<Layout> AmdMfmaEncoding::operandLayout(Shape shape, unsigned opIdx,
                                                int64_t kWidth) const {
  OperandAxes axes(opIdx, shape.size());
  int64_t width = instrShape[opIdx];
  Tiler tile(shape, cgaLayout);
  tile.spread(Dim::Register, axes.k, kWidth);
  tile.spread(Dim::Lane, axes.nonK, width);
  tile.spread(Dim::Lane, axes.k, waveSize / width);
  // The wide operand of a 4x64 product holds as much of K in one lane as the
  // narrow one does in sixteen.
  if (width == waveSize)
    tile.spread(Dim::Register, axes.k, 16);
  tile.spreadTo(Dim::Register, axes.k, shape[axes.k]);
  return finishOperandTiles(tile, axes, warpsPerCTA, tilesPerWarp);
}

void AmdMfmaEncoding::print(AttributeWriter &writer) const {
  writer.open("#ttg.amd_mfma<{")
      .field("version", version)
      .field("warpsPerCTA", warpsPerCTA)
      .field("instrShape", instrShape)
      .field("isTransposed", isTransposed)
      .cluster(cgaLayout)
      .fieldIf(hasSeveralTiles(tilesPerWarp), "tilesPerWarp", tilesPerWarp)
      .fieldIf(elementBitWidth != 32, "elementBitWidth", elementBitWidth)
      .close("}>");
}

Encoding AmdMfmaEncoding::read(AttributeReader &reader) {
  using enum Key;
  AmdMfmaEncoding mfma{.version = 2};
  int64_t versionMinor = 0;
  int64_t nonKDim = 0;
  auto elementType = [&] { mfma.elementBitWidth = reader.elementType(); };
  reader.dictionary({{"version", &mfma.version, Optional},
                     {"versionMajor", &mfma.version, Optional},
                     {"versionMinor", &versionMinor, Optional},
                     {"warpsPerCTA", &mfma.warpsPerCTA},
                     {"instrShape", &mfma.instrShape, Optional},
                     {"nonKDim", &nonKDim, Optional},
                     {"isTransposed", &mfma.isTransposed},
                     {"tilesPerWarp", &mfma.tilesPerWarp, Optional},
                     {"elementBitWidth", &mfma.elementBitWidth, Optional},
                     {"elementType", elementType, Optional}},
                    mfma.cgaLayout);
  reader.either("instrShape", "nonKDim", Required);
  reader.either("version", "versionMajor",
                reader.has("nonKDim") ? Optional : Required);
  reader.either("elementBitWidth", "elementType", Optional);
  if (reader.has("nonKDim"))
    mfma.instrShape = {nonKDim, nonKDim};
  // Before 3.6 there is no K; take that of the f16 instruction.
  if (mfma.instrShape.size() == 2)
    mfma.instrShape.push_back(
        256 / std::max<int64_t>(*llvm::min_element(mfma.instrShape), 1));
  return mfma;
}

} // namespace relayout
