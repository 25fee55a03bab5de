// A type as the text has it, with the places of its parts.

#ifndef RELAYOUT_CORE_TEXT_WRITTENTYPE_H
#define RELAYOUT_CORE_TEXT_WRITTENTYPE_H

#include "relayout/core/Transfer.h"
#include "relayout/core/encodings/AttributeReader.h"

namespace relayout {

/// Every error here is a Violation with a place.
struct WrittenType {
  Sizes shape;
  unsigned elementBits = 0;
  /// As in "bf16"; it points into the text.
  StringRef element;
  Encoding encoding;
  /// Empty if the text does not give it.
  Sizes allocation;
  /// Since Triton 3.3, a view's type gives the shape of its allocation.
  bool wouldStateAllocation = false;

  SMLoc shapePlace;
  SMLoc encodingPlace;
  SMLoc allocationPlace;

  /// `text` must be one whole type.
  static Expected<WrittenType> read(StringRef text, AliasLookup aliases = {});

  /// Whether the first dimension numbers the buffers of a pipeline.
  bool countsBuffers() const {
    return encoding.isShared() && encoding.rank() > 0 &&
           shape.size() == encoding.rank() + 1;
  }

  Expected<TensorType> resolve() const;

  /// Where the part is that a violation's subject names.
  SMLoc placeOf(StringRef about) const;
};

/// A violation's `side` says whose text its place is in. `warps` is the number
/// that the code around the transfer has, or 0 if that is not known.
Expected<Transfer> resolveTransfer(WrittenType source, WrittenType destination,
                                   const Target &target, int64_t warps = 0);

/// Reads two types that have no aliases, and resolves them.
Expected<Transfer> readTransfer(StringRef source, StringRef destination,
                                const Target &target);

} // namespace relayout

#endif
