// What a Program must do, stated by evaluating layouts forwards.

#ifndef RELAYOUT_VERIFY_SPECIFICATION_H
#define RELAYOUT_VERIFY_SPECIFICATION_H

#include "relayout/core/Transfer.h"

namespace relayout {

struct Specification {
  /// Where a Program finds the source and leaves the destination.
  enum class Boundary {
    /// In its input and output Words, or the user's shared allocation.
    Transfer,
    /// In global memory, as the test kernel keeps registers there: word i of
    /// thread t is word i * threads + t of Space::Input or Space::Output.
    TestKernel,
    /// In global memory, dense and row-major on both sides. Only the types'
    /// shape and element width count, and sizes need not be powers of two.
    Copy,
  };

  Boundary boundary;
  TensorType source;
  TensorType destination;
  /// If not empty, a Copy stores the source with its axes in this order, the
  /// outermost first. Both types still have the source's shape.
  SmallVector<unsigned, 4> axisOrder;
  /// If set, the Program must be for this target.
  const Target *target = nullptr;

  static Specification ofTransfer(const Transfer &transfer);
  static Specification ofTestKernel(const Transfer &transfer);
  static Specification ofCopy(ArrayRef<int64_t> shape, unsigned elementBits);
  /// Fails unless `axisOrder` is empty or names each axis once.
  static Expected<Specification> ofPermutedCopy(ArrayRef<int64_t> shape,
                                                unsigned elementBits,
                                                ArrayRef<unsigned> axisOrder);
};

/// Fails unless it states a task, whatever the Program: two well-formed sides
/// of one tensor, which is not empty. Safe on any value.
Error validate(const Specification &specification);

} // namespace relayout

#endif
