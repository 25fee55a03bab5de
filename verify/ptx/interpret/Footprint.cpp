#include "relayout/verify/ptx/interpret/Footprint.h"

namespace relayout::ptx {

static MatrixDescriptor commonFields(uint64_t bits, unsigned rowBytes) {
  auto bytesAt = [&](unsigned first) {
    return uint32_t(bits >> first & 0x3FFF) << 4;
  };
  return {bytesAt(0), bytesAt(16), bytesAt(32), unsigned(bits >> 49 & 7),
          rowBytes};
}

MatrixDescriptor MatrixDescriptor::ofWgmma(uint64_t bits) {
  return commonFields(bits, std::array{16, 128, 64, 32}[bits >> 62]);
}

std::optional<MatrixDescriptor> MatrixDescriptor::ofTensorCore(uint64_t bits) {
  // A swizzle in units of 32 bytes, and an absolute leading address.
  if ((bits >> 61 & 1) || (bits >> 52 & 1))
    return std::nullopt;
  return ofWgmma(bits);
}

// A matrix is made of atoms: 8 lines of `rowBytes`, one after another. Take a B
// of 16 rows and 32 bytes of K, with the 128-byte swizzle and a stride of 1024.
// Row 9 is line 1 of the second atom, so its two pieces of 16 bytes start at
// 1024 + 128 and 1024 + 144. The swizzle then XORs the line's number into the
// piece's, which swaps those two. Transposed, a line is one k and runs along
// rows.
SmallVector<Extent, 0> footprintOf(const MatrixDescriptor &descriptor,
                                   const MatrixShape &shape) {
  auto [start, leading, stride, baseOffset, rowBytes] = descriptor;
  unsigned piecesInLine = rowBytes / 16;
  unsigned lines =
      shape.isTransposed ? shape.depthBytes / shape.elementBytes : shape.rows;
  unsigned pieces = llvm::divideCeil(
      shape.isTransposed ? shape.rows * shape.elementBytes : shape.depthBytes,
      16);
  if (shape.isTransposed && piecesInLine == 1)
    std::swap(leading, stride);

  SmallVector<Extent, 0> extents;
  extents.reserve(lines * pieces);
  for (unsigned line = 0; line < lines; ++line)
    for (unsigned piece = 0; piece < pieces; ++piece) {
      uint32_t address = start + line / 8 * stride + line % 8 * rowBytes +
                         piece / piecesInLine * leading +
                         piece % piecesInLine * 16;
      extents.push_back(
          {address ^ ((address >> 7) - baseOffset) % piecesInLine * 16, 16});
    }
  return extents;
}

} // namespace relayout::ptx
