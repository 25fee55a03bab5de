// Computes the addresses of a MemoryAccess in the Program.

#ifndef RELAYOUT_LOWERING_MEMORY_ADDRESSER_H
#define RELAYOUT_LOWERING_MEMORY_ADDRESSER_H

#include "relayout/lowering/memory/MemoryAccess.h"

namespace relayout {

/// The address of the byte at `offset` once `padding`, in bytes, is inserted.
uint32_t paddedAddress(uint32_t offset, ArrayRef<Padding> padding);

/// Makes the Access of each instruction, sharing address registers so that most
/// of an address is an immediate.
class Addresser {
public:
  /// Address bits outside `mask` are dropped, but for those that name a CTA.
  /// `padding` is in bytes.
  Addresser(ProgramBuilder &builder, const MemoryAccess &access, Bits mask,
            ArrayRef<Padding> padding = {});

  Access at(size_t instruction) const;

private:
  ProgramBuilder &builder;
  const MemoryAccess &access;
  Bits mask;
  ArrayRef<Padding> padding;
  ThreadFunction byThread;
  /// What each thread bit XORs into the number of the CTA that is accessed.
  BitMatrix ctaByThread;
};

} // namespace relayout

#endif
