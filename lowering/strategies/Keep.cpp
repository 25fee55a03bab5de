// Shared memory for the data that must travel far, and nothing else.
//
// Which words stay depends on the thread. Either guards skip their accesses, or
// selects first make them the same words in every thread.

#include "relayout/lowering/memory/ScratchDesigner.h"
#include "relayout/lowering/memory/ScratchExchange.h"
#include "relayout/lowering/strategies/Strategies.h"

namespace relayout {
namespace {

/// `conversion` after selects that give both sides the same vectors for the
/// thread bits from `firstBit` up, if they can and have anything to do.
std::optional<Conversion> align(Conversion conversion, unsigned firstBit) {
  Aligner aligner(conversion.source, conversion.destination);
  bool differs = false;
  for (unsigned bit = firstBit; bit < conversion.source.threads.size(); ++bit) {
    Bits &from = conversion.source.threads[bit];
    Bits &to = conversion.destination.threads[bit];
    std::optional<Bits> common = aligner.meet(from, to);
    if (!common)
      return std::nullopt;
    differs |= from != to;
    from = to = *common;
  }
  return differs ? std::optional(conversion) : std::nullopt;
}

/// Takes `addressed`, which is `used` in address coordinates, back to `real`.
void undoAlignment(RegisterLayout &addressed, const RegisterLayout &used,
                   const RegisterLayout &real) {
  Span slots(real.slots);
  for (auto [bit, vector] : llvm::enumerate(addressed.threads))
    vector ^= multiply(addressed.slots, slots.coordinatesOf(used.threads[bit] ^
                                                            real.threads[bit]));
}

void proposeWithinWarp(const Conversion &conversion, Shortlist &list) {
  if (conversion.staysInThread())
    return proposeRegisters(conversion, list);
  proposeShip(conversion, list);
  proposeSwap(conversion, list);
}

const AccessForm &vectorForm(const Target &target, Direction direction,
                             unsigned chunkBits) {
  AccessForms forms = accessForms(target, direction);
  return **llvm::find_if(forms, [&](const AccessForm *form) {
    return !form->isCollective() && form->chunkBits() == chunkBits;
  });
}

} // namespace

void proposeKeep(const Conversion &given, Shortlist &list) {
  if (given.staysInThread() || !given.staysInCta())
    return;
  Scope scope = given.staysInWarp() ? Scope::Warp : Scope::Cta;
  if (!list.wants(leastScratchWork(scope)))
    return;
  Conversion conversion = scope == Scope::Warp ? privateToWarps(given) : given;

  unsigned commonBits =
      intersection(given.source.slots, given.destination.slots).size();
  auto offer = [&](const Conversion &used, unsigned groupBits) {
    ScratchDesigner designer(used);
    // Narrower forms than these save too little when they are skipped.
    for (unsigned bits = std::min(commonBits, maxChunkBits) + 1;
         bits-- > std::min(commonBits, maxChunkBits - 1);) {
      std::optional<ScratchLayout> layout =
          designer.design(vectorForm(*given.target, Direction::Store, bits),
                          vectorForm(*given.target, Direction::Load, bits));
      if (!layout)
        continue;
      undoAlignment(layout->source, used.source, conversion.source);
      undoAlignment(layout->destination, used.destination,
                    conversion.destination);
      offerScratchExchange(
          {std::move(*layout), scope, groupBits, proposeWithinWarp}, conversion,
          list);
    }
  };

  offer(conversion, 0);
  if (std::optional<Conversion> aligned = align(conversion, 0))
    return offer(*aligned, 0);
  unsigned laneBits = given.threadBits.lane;
  if (std::optional<Conversion> aligned = align(conversion, laneBits);
      aligned && scope == Scope::Cta)
    offer(*aligned, laneBits);
}

} // namespace relayout
