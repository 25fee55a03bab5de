#include "relayout/lowering/memory/ScratchDesigner.h"

#include "relayout/lowering/search/Exchange.h"

namespace relayout {

ScratchDesigner::ScratchDesigner(const Conversion &conversion)
    : conversion(conversion), sourceSlots(conversion.source.slots) {
  const RegisterLayout &source = conversion.source;
  const RegisterLayout &destination = conversion.destination;
  ThreadBits bits = conversion.threadBits;
  sourceBasis = basisOf(concat({source.slots, bits.localOf(source)}));
  for (auto [position, choices] : llvm::enumerate(forBoth))
    choices = commonSlots(source, destination, position);

  // The narrow side fills the banks of a wide chunk only with its lanes.
  BitMatrix readersSlots =
      intersection(bits.lanesOf(destination), source.slots);
  forWideStore = concat({readersSlots, source.words(), source.bytes()});
  forWideLoad = concat({intersection(bits.lanesOf(source), destination.slots),
                        destination.words(), destination.bytes()});
  llvm::erase_if(forWideLoad,
                 [](Bits vector) { return ctaDistance.of(vector); });
  // Readers that differ in a low lane bit can share the fetch.
  wasteful = concat({readersSlots, source.slots});
}

std::optional<BitMatrix>
ScratchDesigner::chooseChunk(const AccessForm &store,
                             const AccessForm &load) const {
  const RegisterLayout &source = conversion.source;
  const RegisterLayout &destination = conversion.destination;
  // Bytes of one bank never conflict, so they are no business of the swizzle.
  unsigned bits = std::max({store.chunkBits(), load.chunkBits(),
                            std::min(firstBankBit, addressBits())});
  BitMatrix chunk(bits, 0);
  Span taken;

  // Lanes leave no choice, so they go first. A source lane of replicas can
  // stand for any slot.
  for (auto [position, vector] : llvm::enumerate(chunk)) {
    std::optional<unsigned> writer = store.laneAt(position);
    if (writer && !sourceSlots.contains(source.threads[*writer]))
      vector = source.threads[*writer];
    else if (std::optional<unsigned> reader = load.laneAt(position))
      vector = destination.threads[*reader];
    else
      continue;
    if (ctaDistance.of(vector) || !taken.extend(vector))
      return std::nullopt;
  }

  for (auto [index, chosen] : llvm::enumerate(chunk)) {
    unsigned position = index;
    Bits &vector = chosen;
    auto pick = [&](Columns choices) {
      if (!vector)
        vector = firstOutside(taken, choices).value_or(0);
    };
    bool isByte = position < RegisterLayout::maxByteBits;
    if (position < store.chunkBits() && position < load.chunkBits()) {
      pick(forBoth[std::min(position, RegisterLayout::maxByteBits - 1)]);
      pick(isByte ? Columns(wasteful) : Columns());
    } else if (position < store.chunkBits()) {
      pick(isByte ? source.bytes() : Columns());
      pick(forWideStore);
    } else if (position < load.chunkBits()) {
      pick(isByte && !crossesCtas(destination.bytes()) ? destination.bytes()
                                                       : Columns());
      pick(forWideLoad);
    } else {
      pick(sourceBasis);
    }
    if (!vector)
      return std::nullopt;
    taken.extend(vector);
  }
  return chunk;
}

std::optional<ScratchLayout>
ScratchDesigner::design(const AccessForm &storeForm,
                        const AccessForm &loadForm) const {
  std::optional<BitMatrix> chunk = chooseChunk(storeForm, loadForm);
  if (!chunk)
    return std::nullopt;

  // The side whose own vectors complete the basis finds its chunks aligned.
  // Unless the layouts are bit permutations, the other may need selects.
  Span coordinates(*chunk);
  const RegisterLayout &wider = storeForm.chunkBits() > loadForm.chunkBits()
                                    ? conversion.source
                                    : conversion.destination;
  for (Columns vectors :
       {Columns(wider.slots), conversion.threadBits.localOf(wider),
        Columns(sourceBasis)})
    for (Bits vector : vectors)
      coordinates.extend(ctaDistance.without(vector));
  auto toAddress = [&](Bits vector) { return inBasis(coordinates, vector); };

  RegisterLayout source = conversion.source.mapped(toAddress);
  std::optional<MemoryAccess> store = MemoryAccess::match(
      storeForm, Direction::Store, source, conversion.threadBits);
  if (!store)
    return std::nullopt;
  RegisterLayout destination = conversion.destination.mapped(toAddress);
  std::optional<MemoryAccess> load = MemoryAccess::match(
      loadForm, Direction::Load, destination, conversion.threadBits);
  if (!load)
    return std::nullopt;
  return ScratchLayout{std::move(source),       std::move(destination),
                       std::move(*store),       std::move(*load),
                       unsigned(chunk->size()), addressBits()};
}

} // namespace relayout
