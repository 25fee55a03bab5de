#include "relayout/lowering/memory/Addresser.h"

namespace relayout {

uint32_t paddedAddress(uint32_t offset, ArrayRef<Padding> padding) {
  uint32_t address = offset;
  for (Padding gap : padding)
    address += offset / gap.interval * gap.pad;
  return address;
}

Addresser::Addresser(ProgramBuilder &builder, const MemoryAccess &access,
                     Bits mask, ArrayRef<Padding> padding)
    : builder(builder), access(access), mask(mask), padding(padding) {
  BitMatrix vectors = access.addressVectors();
  for (Bits &vector : vectors) {
    ctaByThread.push_back(ctaDistance.of(vector));
    vector &= mask;
  }
  byThread = builder.linear(vectors);
  builder.requireAlignment(1U << access.form->chunkBits());
}

Access Addresser::at(size_t instruction) const {
  using Operator = ProgramBuilder::Operator;
  // On bits that no thread sets, XOR is addition, and padding distributes.
  Bits whole = multiply(access.instructionVectors(), instruction);
  uint32_t offset = whole & mask;
  Index unpadded = builder.affine(byThread, offset & byThread.support);
  Index address = unpadded;
  for (Padding gap : padding) {
    if (byThread.support < gap.interval)
      continue;
    Index gaps = builder.arithmetic(Operator::LShr, unpadded,
                                    std::countr_zero(gap.interval));
    address = builder.arithmetic(
        Operator::Add, address,
        builder.arithmetic(Operator::Shl, gaps, std::countr_zero(gap.pad)));
  }
  std::optional<Index> cta;
  if (ctaDistance.of(whole) || !isZero(ctaByThread))
    cta = builder.arithmetic(
        Operator::Xor, builder.ctaId(),
        builder.affine(builder.linear(ctaByThread), ctaDistance.of(whole)));
  uint8_t bytes = 1 << (access.registers.byteBits + access.innerBits);
  return {Space::Shared,
          access.form->kind,
          bytes,
          address,
          paddedAddress(offset & ~byThread.support, padding),
          cta};
}

} // namespace relayout
