#include "relayout/lowering/registers/RegisterLayout.h"

namespace relayout {

RegisterLayout RegisterLayout::of(const TensorType &distributed) {
  unsigned elementByteBits = std::countr_zero(distributed.elementBytes());
  RegisterLayout result;
  auto append = [&](BitMatrix &columns, Dim input) {
    for (Bits basis : distributed.layout.bases(input))
      columns.push_back(basis << elementByteBits);
  };
  result.slots = identityMatrix(elementByteBits);
  append(result.slots, Dim::Register);
  result.byteBits = std::min<unsigned>(result.slots.size(), maxByteBits);
  for (Dim input : {Dim::Lane, Dim::Warp, Dim::Block})
    append(result.threads, input);
  return result;
}

bool staysInGroup(const RegisterLayout &source,
                  const RegisterLayout &destination, unsigned groupBits) {
  Span held(source.slots);
  held.add(Columns(source.threads).take_front(groupBits));
  for (auto [from, to] : llvm::zip_equal(source.threads, destination.threads))
    if (!held.contains(from ^ to))
      return false;
  return held.contains(destination.slots);
}

Aligner::Aligner(const RegisterLayout &source,
                 const RegisterLayout &destination)
    : source(source), destination(destination), slots(source.slots) {
  slots.add(destination.slots);
}

std::optional<Bits> Aligner::meet(Bits ofSource, Bits ofDestination) const {
  std::optional<Bits> sum = slots.solve(ofSource ^ ofDestination);
  if (!sum)
    return std::nullopt;
  return ofSource ^ multiply(source.slots, *sum & lowMask(source.slots.size()));
}

std::optional<BitMatrix> Aligner::meetAll() const {
  BitMatrix threads;
  for (auto [from, to] : llvm::zip_equal(source.threads, destination.threads)) {
    std::optional<Bits> common = meet(from, to);
    if (!common)
      return std::nullopt;
    threads.push_back(*common);
  }
  return threads;
}

} // namespace relayout
