// Chooses the low address bits of scratch, so that a given store instruction
// and a given load instruction both find their chunks there.
//
// Say the writer's slot vectors are (1, 2, 4, 64), and the reader's (1, 2, 64,
// 128). For st.shared.b64 and ld.shared.b64, three address bits must lie in
// slots on both sides. Only 1, 2 and 64 do, so these become address bits 0, 1
// and 2. For 128 bits on both sides there is no fourth, and no design.

#ifndef RELAYOUT_LOWERING_MEMORY_SCRATCHDESIGNER_H
#define RELAYOUT_LOWERING_MEMORY_SCRATCHDESIGNER_H

#include "relayout/lowering/memory/ScratchLayout.h"

namespace relayout {

/// Chooses the chunk for any pair of forms.
class ScratchDesigner {
public:
  explicit ScratchDesigner(const Conversion &conversion);

  /// How many bytes, as a power of two, a CTA stores.
  unsigned addressBits() const { return sourceBasis.size(); }

  /// A layout of one round, not yet swizzled, if the forms can work together.
  std::optional<ScratchLayout> design(const AccessForm &store,
                                      const AccessForm &load) const;

private:
  std::optional<BitMatrix> chooseChunk(const AccessForm &store,
                                       const AccessForm &load) const;

  const Conversion &conversion;
  Span sourceSlots;
  BitMatrix sourceBasis;
  /// Chunk vectors, best first, for when both sides need them in registers (one
  /// list for each byte place), and for when only one side does.
  std::array<BitMatrix, RegisterLayout::maxByteBits> forBoth;
  BitMatrix forWideStore;
  BitMatrix forWideLoad;
  /// Source slots that a load can fetch in vain, cheapest first.
  BitMatrix wasteful;
};

} // namespace relayout

#endif
