// What is asked of TMA, and the plan that answers it.
//
// A tile is a window on a global tensor. Its origin, the place in the tensor of
// its element (0, ..., 0), is chosen at run time. The tile's contiguous axis
// runs along the tensor's innermost dimension, and its other axes, from the
// last to the first, along the next ones outwards. So ranks may differ: either
// side is taken to have further leading dimensions of size 1.

#ifndef RELAYOUT_CORE_TMA_REQUEST_H
#define RELAYOUT_CORE_TMA_REQUEST_H

#include "relayout/core/Target.h"
#include "relayout/core/TensorType.h"
#include "relayout/core/tma/Descriptor.h"

#include <vector>

namespace relayout::tma {

struct Tile {
  /// In shared memory. With padded fp4, an element is a byte of two values.
  TensorType type;
  Element element = Element::U8;
  unsigned contiguousAxis = 0;
  /// How many such tiles lie end to end, as the buffers of a pipeline.
  int64_t stages = 1;

  /// The axes, in the order of the descriptor's dimensions.
  SmallVector<unsigned, maxRank> axes() const;
  /// How many of the descriptor's values make an element.
  int64_t valuesPerElement() const {
    return element == Element::PaddedFp4 ? 2 : 1;
  }
};

/// How im2col walks a batch of images, such as NHWC. Along a spatial dimension
/// of size n it visits `lower`, `lower + stride` and so on below `n + upper`.
/// The tile's rows are consecutive pixels of that walk, and its columns are
/// channels. Each list has the spatial dimensions alone, outermost first.
struct Window {
  Coordinates lower;
  Coordinates upper;
  Coordinates strides;
};

struct Request {
  Tile tile;
  const Target *target = nullptr;
  /// Of the global tensor, in the tile's elements, outermost first.
  Coordinates shape;
  /// In bytes, outermost first, without the innermost.
  Coordinates strides;
  /// Only its alignment matters.
  uint64_t address = 0;
  Fill fill = Fill::Zero;
  /// From shared memory to the tensor, rather than the other way.
  bool isStore = false;
  std::optional<Window> im2col;
  /// One copy fills all the CTAs that hold the same part of the tile.
  bool multicasts = false;
  /// If not empty, an origin to check, in the tensor's elements, outermost
  /// first.
  Coordinates origin;

  /// The number of sides of a box.
  size_t boxRank() const { return im2col ? 2 : shape.size(); }
};

/// Fills in what is empty: a tensor of the tile's own shape, dense strides, and
/// a window on whole images.
Request withDefaults(Request request);

/// Checks the rules that do not depend on the descriptor. Safe on any value.
Error validate(const Request &request);

/// One cp.async.bulk.tensor instruction.
struct Copy {
  /// The CTA of the cluster that issues it, on its own shared memory.
  unsigned cta = 0;
  /// In bytes from the start of the stage.
  uint32_t offset = 0;
  /// What to add to the origin: one for each side of the box, in its units.
  Coordinates start;
  /// With multicast, a bit for each CTA that receives it, at the same offset.
  uint16_t ctaMask = 0;
  /// If the tile is a view, the copy is for the one that starts here in the
  /// buffer, in the same terms as `start`.
  Coordinates view;
};

struct Plan {
  Descriptor descriptor;
  /// What the address of the first stage must be a multiple of.
  uint32_t sharedAlignment = copyAlignment;
  std::vector<Copy> copies;
};

} // namespace relayout::tma

#endif
