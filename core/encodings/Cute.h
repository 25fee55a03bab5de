// #cute.tv and #cute.shared: layouts as CuTe prints them.
//
// `(4,(2,8)):(16,(1,2))` has two modes, of sizes 4 and 16. An index into a mode
// is split among the mode's sizes, first to last, and each part is multiplied
// by its stride: (1, 5) goes to 1 * 16 + (1 * 1 + 2 * 2) = 21. Where all sizes
// are powers of two, each bit of an index has a stride: 16, 32 and 1, 2, 4, 8.
// If those are distinct powers of two, or 0, the sum never carries, and so it
// is linear.

#ifndef RELAYOUT_CORE_ENCODINGS_CUTE_H
#define RELAYOUT_CORE_ENCODINGS_CUTE_H

#include "relayout/core/encodings/Encoding.h"

namespace relayout {

/// A layout from (thread, value) to the column-major position in the tensor, as
/// those of a TiledCopy or a TiledMMA are. A warp has 32 threads.
struct CuteThreadValueEncoding {
  /// The stride of each bit of the thread's number, and of the value's.
  Sizes threads;
  Sizes values;

  static constexpr bool isShared = false;
  static unsigned tensorRank() { return 0; }
  void check(EncodingRules &rules) const;
  Expected<Layout> layout(Shape shape) const;
  void print(AttributeWriter &writer) const;
  static Encoding read(AttributeReader &reader);
};

/// Reads a layout from coordinates to an offset, perhaps swizzled or padded, as
/// the equal `shared_linear` or `padded_shared`.
Encoding readCuteShared(AttributeReader &reader);

} // namespace relayout

#endif
