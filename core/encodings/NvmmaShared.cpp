#include "relayout/core/encodings/NvmmaShared.h"

#include "relayout/core/Limits.h"
#include "relayout/core/encodings/AttributeReader.h"
#include "relayout/core/encodings/AttributeWriter.h"
#include "relayout/core/encodings/EncodingRules.h"
#include "relayout/core/encodings/Tiler.h"

#include "llvm/Support/MathExtras.h"

namespace relayout {

namespace {

constexpr int64_t maxBoxSide = 256;
constexpr int64_t patternRows = 8;

/// Lays out one box, whose elements `steps` numbers in storage order: the first
/// `columnBits` along a row, and the others from row to row.
void swizzleBox(Tiler &tile, const NvmmaSharedEncoding &shared, Columns steps,
                unsigned columnBits) {
  // What each bit of an offset within one swizzled row leads to.
  unsigned unitBits = llvm::Log2_64(128 / shared.elementBitWidth);
  unsigned phaseBits = llvm::Log2_64(shared.swizzlingByteWidth / 16);
  unsigned dataBits = unitBits + phaseBits - shared.fp4Padded;
  BitMatrix inRow(steps.take_front(dataBits));
  if (shared.fp4Padded)
    inRow.insert(inRow.begin() + unitBits - 1, 0);
  for (Bits basis : inRow)
    tile.append(Dim::Offset, basis);

  // Rows narrower than 128 bytes share a phase with their neighbours.
  unsigned firstPhaseRow = 3 - phaseBits;
  for (auto [bit, basis] : llvm::enumerate(steps.drop_front(columnBits))) {
    bool swizzles = bit >= firstPhaseRow && bit < 3;
    tile.append(Dim::Offset,
                basis ^ (swizzles ? inRow[unitBits + bit - firstPhaseRow] : 0));
  }
  for (Bits basis : steps.slice(dataBits, columnBits - dataBits))
    tile.append(Dim::Offset, basis);
}

} // namespace

unsigned NvmmaSharedEncoding::tensorRank() const {
  if (rank)
    return rank;
  return cgaLayout.empty() ? 2 : cgaLayout.front().size();
}

void NvmmaSharedEncoding::check(EncodingRules &rules) const {
  rules.oneOf("swizzlingByteWidth", swizzlingByteWidth, {0, 32, 64, 128});
  rules.oneOf("elementBitWidth", elementBitWidth, {8, 16, 32, 64});
  rules.require(!fp4Padded || elementBitWidth == 8, "fp4Padded",
                "fp4Padded needs elementBitWidth = 8");
  rules.require(rank >= 0 && rank <= limits::rank, "rank",
                "rank {0} is beyond the limit of {1}", rank, limits::rank);
  rules.cluster(cgaLayout, tensorRank());
}

Expected<Layout> NvmmaSharedEncoding::layout(Shape shape) const {
  Tiler tile(shape, cgaLayout);
  Sizes order = rowMajorOrder(shape.size());
  if (transposed)
    std::rotate(order.begin(), order.end() - 1, order.end());
  unsigned contiguous = order.front();

  Sizes box;
  for (unsigned axis = 0; axis < shape.size(); ++axis)
    box.push_back(std::min(tile.ctaSize(axis), maxBoxSide));
  if (swizzlingByteWidth == 0) {
    box[contiguous] = std::min(box[contiguous], maxBoxSide >> fp4Padded);
    tile.spread(Dim::Offset, order, box);
    return tile.finishShared(rowMajorOrder(shape.size()));
  }

  Rules rules;
  int64_t width = 8 * swizzlingByteWidth / elementBitWidth >> fp4Padded;
  if (!rules.require(box[contiguous] >= width, subject::allocation,
                     "a {0}-byte swizzle needs at least {1} elements a CTA "
                     "along dimension {2}, but there are {3}",
                     swizzlingByteWidth, width, contiguous, box[contiguous]))
    return rules.takeError();
  box[contiguous] = width;

  BitMatrix steps;
  for (int64_t axis : order)
    for (int64_t size = 1; size < box[axis]; size *= 2)
      steps.push_back(tile.grow(axis));
  // The other dimensions all count as rows; if transposed, only the last does.
  unsigned columnBits = transposed ? steps.size() - llvm::Log2_64(box.back())
                                   : llvm::Log2_64(width);
  int64_t rows = shape.size() > 1 ? unitVector(steps.size() - columnBits) : 1;
  if (!rules.require(rows >= patternRows, subject::allocation,
                     "a swizzled nvmma_shared needs at least {0} rows a CTA, "
                     "but there are {1}",
                     patternRows, rows))
    return rules.takeError();
  swizzleBox(tile, *this, steps, columnBits);
  return tile.finishShared(
      llvm::to_vector<4>(llvm::reverse(rowMajorOrder(shape.size()))));
}

void NvmmaSharedEncoding::print(AttributeWriter &writer) const {
  writer.open("#ttg.nvmma_shared<{")
      .field("swizzlingByteWidth", swizzlingByteWidth)
      .field("transposed", transposed)
      .field("elementBitWidth", elementBitWidth)
      .fieldIf(fp4Padded, "fp4Padded", true)
      .fieldIf(tensorRank() != 2, "rank", int64_t(tensorRank()))
      .cluster(cgaLayout)
      .close("}>");
}

Encoding NvmmaSharedEncoding::read(AttributeReader &reader) {
  NvmmaSharedEncoding shared;
  reader.dictionary({{"swizzlingByteWidth", &shared.swizzlingByteWidth},
                     {"transposed", &shared.transposed, Key::Optional},
                     {"elementBitWidth", &shared.elementBitWidth},
                     {"fp4Padded", &shared.fp4Padded, Key::Optional},
                     {"rank", &shared.rank, Key::Optional}},
                    shared.cgaLayout);
  if (!shared.rank)
    shared.rank = reader.clusterRank();
  return shared;
}

} // namespace relayout
