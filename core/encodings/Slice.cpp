#include "relayout/core/encodings/Slice.h"

#include "relayout/core/encodings/AttributeReader.h"
#include "relayout/core/encodings/AttributeWriter.h"
#include "relayout/core/encodings/EncodingRules.h"
#include "relayout/core/encodings/TensorMemory.h"
#include "relayout/core/encodings/Tiler.h"

namespace relayout {

void SliceEncoding::check(EncodingRules &rules) const {
  if (!rules.require(parent.verify()))
    return;
  rules.require(!parent.isShared() && !isTensorMemory(parent), "parent",
                "the parent of a slice must be a distributed encoding");
  rules.require(parent.rank() >= 2, "parent",
                "the parent of a slice must have rank 2 or more");
  rules.require(dim >= 0 && dim < parent.rank(), "dim",
                "dim must be below the parent's rank of {0}, but is {1}",
                parent.rank(), dim);
}

Expected<Layout> SliceEncoding::layout(Shape shape) const {
  Sizes parentShape(shape);
  parentShape.insert(parentShape.begin() + dim, 1);
  Expected<Layout> whole = parent.layout(parentShape);
  if (!whole)
    return whole;

  // An axis of size 1 takes no bits, so the packed bases stay as they are.
  // Registers that held replicas go.
  Tiler tile(shape, {});
  for (Extent input : whole->inputs())
    for (Bits basis : whole->bases(input.dim))
      if (basis || input.dim != Dim::Register)
        tile.append(input.dim, basis);
  return tile.finishDistributed({});
}

void SliceEncoding::print(AttributeWriter &writer) const {
  writer.open("#ttg.slice<{")
      .field("dim", dim)
      .field("parent", parent)
      .close("}>");
}

Encoding SliceEncoding::read(AttributeReader &reader) {
  SliceEncoding slice;
  reader.dictionary({{"dim", &slice.dim}, {"parent", &slice.parent}});
  return slice;
}

} // namespace relayout
