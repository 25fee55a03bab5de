// The shared memory that a matrix descriptor names.

#ifndef RELAYOUT_VERIFY_PTX_INTERPRET_FOOTPRINT_H
#define RELAYOUT_VERIFY_PTX_INTERPRET_FOOTPRINT_H

#include "relayout/verify/ptx/interpret/Sink.h"

namespace relayout::ptx {

/// A descriptor's fields, in bytes (9.7.15.5.1.2 and 9.7.16.4.1).
struct MatrixDescriptor {
  uint32_t start;
  uint32_t leading;
  uint32_t stride;
  unsigned baseOffset;
  /// The width of the swizzle, or 16 for none.
  unsigned rowBytes;

  static MatrixDescriptor ofWgmma(uint64_t bits);
  /// Nothing for the modes that are not modelled.
  static std::optional<MatrixDescriptor> ofTensorCore(uint64_t bits);
};

struct MatrixShape {
  /// M for A, and N for B.
  unsigned rows;
  /// K, in bytes.
  unsigned depthBytes;
  unsigned elementBytes;
  /// Whether rows lie side by side in memory, as opposed to K.
  bool isTransposed;
};

/// In shared addresses.
SmallVector<Extent, 0> footprintOf(const MatrixDescriptor &descriptor,
                                   const MatrixShape &shape);

} // namespace relayout::ptx

#endif
