#include "relayout/core/encodings/AmdWmma.h"

#include "relayout/core/encodings/AttributeReader.h"
#include "relayout/core/encodings/AttributeWriter.h"
#include "relayout/core/encodings/EncodingRules.h"
#include "relayout/core/encodings/Tiler.h"
#include "relayout/core/encodings/WarpTiles.h"

namespace relayout {

namespace {

bool isInstruction(int64_t version, Shape shape) {
  if (shape.size() != 3 || shape[1] != 16)
    return false;
  int64_t k = shape[2];
  if (version == 3)
    return (shape[0] == 16 && llvm::is_contained({4, 32, 64, 128}, k)) ||
           (shape[0] == 32 && llvm::is_contained({64, 128}, k));
  return shape[0] == 16 && (k == 16 || (version == 2 && k == 32));
}

void checkCtaLayout(EncodingRules &rules, const AmdWmmaEncoding &wmma) {
  const auto &[registers, warps] = wmma.ctaLayout;
  unsigned rank = wmma.tensorRank();
  rules.oneOf("rank", rank, {2, 3});
  rules.bases("ctaLayout", registers, Dim::Register, rank);
  rules.bases("ctaLayout", warps, Dim::Warp, rank);
  rules.require(wmma.tilesPerWarp.empty(), "tilesPerWarp",
                "tilesPerWarp goes with warpsPerCTA, not with ctaLayout");
}

} // namespace

unsigned AmdWmmaEncoding::tensorRank() const {
  if (!warpsPerCTA.empty())
    return warpsPerCTA.size();
  for (const Bases *bases :
       {&ctaLayout.registers, &ctaLayout.warps, &cgaLayout})
    if (!bases->empty())
      return bases->front().size();
  return rank;
}

void AmdWmmaEncoding::check(EncodingRules &rules) const {
  rules.oneOf("version", version, {1, 2, 3});
  rules.require(isInstruction(version, instrShape), "instrShape",
                "instrShape must be {0} in WMMA version {1}",
                version == 1   ? "16x16x16"
                : version == 2 ? "16x16x16 or 16x16x32"
                               : "16x16x(4, 32, 64, 128) or 32x16x(64, 128)",
                version);
  if (warpsPerCTA.empty()) {
    checkCtaLayout(rules, *this);
  } else {
    checkWarpTiles(rules, warpsPerCTA, tilesPerWarp);
    rules.require(ctaLayout.registers.empty() && ctaLayout.warps.empty(),
                  "ctaLayout", "give warpsPerCTA or ctaLayout, not both");
  }
  rules.cluster(cgaLayout, tensorRank());
}

Expected<Layout> AmdWmmaEncoding::layout(Shape shape) const {
  unsigned m = shape.size() - 2;
  unsigned down = m + isTranspose;
  unsigned across = m + !isTranspose;

  // The two halves of a wave take alternate rows in version 1, and runs of
  // eight rows later.
  Tiler tile(shape, cgaLayout);
  tile.spread(Dim::Lane, across, 16);
  tile.spread(Dim::Register, down, version == 1 ? 1 : 8);
  tile.spread(Dim::Lane, down, 2);
  tile.spreadTo(Dim::Register, down, instrShape[0]);
  if (!warpsPerCTA.empty())
    return finishWarpTiles(tile, shape, warpsPerCTA, tilesPerWarp);
  tile.arrange(ctaLayout.registers, ctaLayout.warps);
  return tile.finishDistributed(rowMajorOrder(shape.size()));
}

void AmdWmmaEncoding::checkOperand(EncodingRules &rules, unsigned /*opIdx*/,
                                   int64_t kWidth) const {
  if (version == 1)
    rules.oneOf("kWidth", kWidth, {8, 16});
  else if (version == 2)
    rules.oneOf("kWidth", kWidth, {4, 8, 16});
  else
    rules.powerOfTwo("kWidth", kWidth);
}

Expected<Layout> AmdWmmaEncoding::operandLayout(Shape shape, unsigned opIdx,
                                                int64_t kWidth) const {
  OperandAxes axes(opIdx, shape.size());
  // With warpsPerCTA come the ways of Triton 3.6, whose clusters divide K too.
  bool hasCtaLayout = warpsPerCTA.empty();
  Tiler tile(shape, hasCtaLayout ? axes.withoutK(cgaLayout) : cgaLayout);
  tile.spread(Dim::Register, axes.k, kWidth);
  tile.spread(Dim::Lane, axes.nonK, 16);
  if (version == 1)
    tile.replicate(Dim::Lane, 2);
  else
    tile.spread(Dim::Lane, axes.k, 2);
  int64_t depth = instrShape[2];
  if (!tilesPerWarp.empty() && tilesPerWarp[axes.nonK] > 1)
    depth = std::max(depth, shape[axes.k]);
  tile.spread(Dim::Register, axes.k, depth / (2 * kWidth));
  tile.spreadTo(Dim::Register, axes.nonK, instrShape[opIdx ^ isTranspose]);

  if (!hasCtaLayout)
    return finishOperandTiles(tile, axes, warpsPerCTA, tilesPerWarp);
  Bases registers = axes.withoutK(ctaLayout.registers);
  llvm::erase(registers, Coordinates(shape.size()));
  tile.arrange(registers, axes.withoutK(ctaLayout.warps));
  return tile.finishDistributed(axes.order());
}

void AmdWmmaEncoding::print(AttributeWriter &writer) const {
  writer.open("#ttg.amd_wmma<{")
      .field("version", version)
      .field("isTranspose", isTranspose);
  if (warpsPerCTA.empty())
    writer.fieldIf(tensorRank() != 2, "rank", int64_t(tensorRank()))
        .key("ctaLayout")
        .open("{")
        .fieldIf(!ctaLayout.registers.empty(), "register", ctaLayout.registers)
        .field("warp", ctaLayout.warps)
        .close("}");
  else
    writer.field("warpsPerCTA", warpsPerCTA)
        .fieldIf(hasSeveralTiles(tilesPerWarp), "tilesPerWarp", tilesPerWarp);
  writer.cluster(cgaLayout)
      .fieldIf(instrShape != Sizes{16, 16, 16}, "instrShape", instrShape)
      .close("}>");
}

Encoding AmdWmmaEncoding::read(AttributeReader &reader) {
  using enum Key;
  AmdWmmaEncoding wmma;
  auto ctaLayout = [&] {
    reader.dictionary({{"register", &wmma.ctaLayout.registers, Optional},
                       {"warp", &wmma.ctaLayout.warps, Optional}});
  };
  reader.dictionary(
      {{"version", &wmma.version, reader.isOldDialect() ? Optional : Required},
       {"isTranspose", &wmma.isTranspose, Optional},
       {"warpsPerCTA", &wmma.warpsPerCTA, Optional},
       {"tilesPerWarp", &wmma.tilesPerWarp, Optional},
       {"ctaLayout", ctaLayout, Optional},
       {"instrShape", &wmma.instrShape, Optional},
       {"rank", &wmma.rank, Optional}},
      wmma.cgaLayout);
  reader.either("ctaLayout", "warpsPerCTA", Required);
  return wmma;
}

} // namespace relayout
