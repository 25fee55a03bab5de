#include "relayout/core/encodings/NvidiaMma.h"

#include "relayout/core/encodings/AttributeReader.h"
#include "relayout/core/encodings/AttributeWriter.h"
#include "relayout/core/encodings/EncodingRules.h"
#include "relayout/core/encodings/Tiler.h"
#include "relayout/core/encodings/VoltaMma.h"

namespace relayout {

namespace {

/// Every fragment starts from this: a thread holds `width` neighbours, a quad
/// of threads one line, and the eight quads eight lines.
void spreadQuads(Tiler &tile, unsigned along, unsigned across, int64_t width) {
  tile.spread(Dim::Register, along, width);
  tile.spread(Dim::Lane, along, 4);
  tile.spread(Dim::Lane, across, 8);
}

/// The instruction's M and N.
ArrayRef<int64_t> resultShape(const NvidiaMmaEncoding &mma) {
  ArrayRef<int64_t> sizes = mma.instrShape;
  return mma.versionMajor == 2 ? sizes.take_back(2) : sizes.take_front(2);
}

/// The four warps of a wgmma warpgroup lie along M.
Sizes warpOrder(const NvidiaMmaEncoding &mma) {
  Sizes order = rowMajorOrder(mma.tensorRank());
  if (mma.versionMajor == 3)
    std::swap(order[0], order[1]);
  return order;
}

} // namespace

void NvidiaMmaEncoding::check(EncodingRules &rules) const {
  rules.require(
      versionMajor >= 1 && versionMajor <= 3, "versionMajor",
      "MMA version {0} is unsupported; versionMajor must be 1, 2 or 3",
      versionMajor);
  rules.matrixWarps(warpsPerCTA);
  rules.cluster(cgaLayout, tensorRank());
  if (versionMajor == 1) {
    checkVoltaMma(rules, *this);
  } else if (versionMajor == 3) {
    rules.require(instrShape.size() == 3 && instrShape[0] == 16 &&
                      instrShape[1] >= 8 && instrShape[1] <= 256,
                  "instrShape",
                  "instrShape must be [16, N, K] with N from 8 to 256 in MMA "
                  "version 3");
    rules.sizes("instrShape", instrShape, 3);
  } else if (rules.ok()) {
    bool batched = tensorRank() == 3;
    rules.require(instrShape.size() == tensorRank() &&
                      (!batched || instrShape[0] == 1) &&
                      llvm::is_contained({8, 16}, instrShape[batched]) &&
                      (instrShape.back() == 8 ||
                       (instrShape.back() == 16 && instrShape[batched] == 16)),
                  "instrShape",
                  "instrShape must be [{0}16, 8] or [{0}8, 8] in MMA version 2 "
                  "at this rank, or else [{0}16, 16]",
                  batched ? "1, " : "");
  }
}

Expected<Layout> NvidiaMmaEncoding::layout(Shape shape) const {
  if (versionMajor == 1)
    return voltaResultLayout(*this, shape);
  if (Rules rules;
      !rules.require(versionMajor == 2 || shape.size() == 2, subject::encoding,
                     "a result of MMA version 3 has rank 2, and no batch"))
    return rules.takeError();
  unsigned m = shape.size() - 2;
  unsigned n = m + 1;
  Tiler tile(shape, cgaLayout);
  spreadQuads(tile, n, m, 2);
  tile.spreadTo(Dim::Register, m, resultShape(*this)[0]);
  tile.spreadTo(Dim::Register, n, resultShape(*this)[1]);
  tile.spread(Dim::Warp, warpOrder(*this), warpsPerCTA);
  return tile.finishDistributed(rowMajorOrder(shape.size()));
}

void NvidiaMmaEncoding::checkOperand(EncodingRules &rules, unsigned opIdx,
                                     int64_t kWidth) const {
  if (versionMajor == 1) {
    rules.require(kWidth == 0, "kWidth", "MMA version 1 takes no kWidth");
    return;
  }
  rules.require(versionMajor == 2 || opIdx == 0, "opIdx",
                "opIdx must be 0 under MMA version 3, which reads B from "
                "shared memory");
  rules.require(kWidth != 0, "kWidth", "kWidth is needed under nvidia_mma");
  rules.powerOfTwo("kWidth", kWidth);
}

Expected<Layout> NvidiaMmaEncoding::operandLayout(Shape shape, unsigned opIdx,
                                                  int64_t kWidth) const {
  if (versionMajor == 1)
    return voltaOperandLayout(*this, shape, opIdx);
  OperandAxes axes(opIdx, shape.size());
  // In version 3 at rank 3 this is the instruction's N, as it is in Triton.
  int64_t rows = instrShape[shape.size() - 2];
  Tiler tile(shape, axes.withoutK(cgaLayout));
  spreadQuads(tile, axes.k, axes.nonK, kWidth);
  if (opIdx == 0)
    tile.spreadTo(Dim::Register, axes.nonK, rows);
  // The m16 instructions take two such steps along K; m8n8k4 takes one.
  tile.spread(Dim::Register, axes.k, rows == 8 ? 1 : 2);
  tile.spreadExcept(Dim::Warp, warpOrder(*this), warpsPerCTA, axes.k);
  return tile.finishDistributed(axes.order());
}

void NvidiaMmaEncoding::print(AttributeWriter &writer) const {
  writer.open("#ttg.nvidia_mma<{")
      .field("versionMajor", versionMajor)
      .field("versionMinor", versionMinor)
      .field("warpsPerCTA", warpsPerCTA)
      .cluster(cgaLayout)
      .field("instrShape", instrShape)
      .close("}>");
}

Encoding NvidiaMmaEncoding::read(AttributeReader &reader) {
  NvidiaMmaEncoding mma;
  Key shapeKey = reader.mnemonic() == "mma" ? Key::Optional : Key::Required;
  reader.dictionary({{"versionMajor", &mma.versionMajor},
                     {"versionMinor", &mma.versionMinor, Key::Optional},
                     {"warpsPerCTA", &mma.warpsPerCTA},
                     {"instrShape", &mma.instrShape, shapeKey}},
                    mma.cgaLayout);
  if (mma.versionMajor == 1 && !reader.has("instrShape"))
    mma.instrShape = {16, 16};
  return mma;
}

} // namespace relayout
