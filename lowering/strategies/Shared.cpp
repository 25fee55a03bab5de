// Conversions through shared memory: try each pair of store and load forms.

#include "relayout/lowering/memory/ScratchDesigner.h"
#include "relayout/lowering/memory/ScratchExchange.h"
#include "relayout/lowering/strategies/Strategies.h"

namespace relayout {
namespace {

/// Whether thread bits `firstBit` to `endBit` repeat what lower bits hold.
bool hasReplicas(const RegisterLayout &layout, unsigned firstBit,
                 unsigned endBit) {
  Columns threads = layout.threads;
  return complement(concat({layout.slots, threads.take_front(firstBit)}),
                    threads.slice(firstBit, endBit - firstBit))
             .size() < endBit - firstBit;
}

/// A lower bound on moving 2^`byteBits` bytes a thread with `form`.
Work leastWork(const AccessForm &form, int byteBits, unsigned laneBits,
               bool canPairLanes) {
  unsigned slotBits =
      std::clamp<int>(byteBits, form.minSlotBits, form.maxSlotBits);
  unsigned passBits = laneBits - (form.maxSlotBits - slotBits) -
                      form.passBits() - (canPairLanes && form.pairsLanes);
  Work work;
  work.crossbarInstructions = unitVector(std::max(byteBits - int(slotBits), 0));
  work.crossbarCycles = work.crossbarInstructions * unitVector(passBits);
  if (slotBits == maxChunkBits)
    work.wideLoads = work.crossbarInstructions;
  work.indexValues = 1;
  return work;
}

void proposeInScope(const Conversion &conversion, Scope scope,
                    Shortlist &list) {
  Work oneRound = leastScratchWork(scope);
  if (!list.wants(oneRound))
    return;
  ScratchDesigner designer(conversion);
  ThreadBits bits = conversion.threadBits;
  bool canShare = hasReplicas(conversion.source, 0, bits.local());
  Span loaded(conversion.destination.slots);
  Columns lanes = conversion.destination.threads;
  bool canPair = loaded.contains(lanes[0]) || loaded.contains(lanes[1]);

  const Target &target = *conversion.target;
  AccessForms loads = accessForms(target, Direction::Load);
  SmallVector<Work, 8> loading;
  for (const AccessForm *load : loads)
    loading.push_back(oneRound +
                      leastWork(*load, loaded.dimension(), bits.lane, canPair));
  for (const AccessForm *store : accessForms(target, Direction::Store)) {
    Work storing =
        leastWork(*store, int(designer.addressBits()) - int(bits.local()),
                  bits.lane, false);
    std::swap(storing.wideLoads, storing.wideStores);
    for (auto [load, work] : llvm::zip_equal(loads, loading)) {
      if (!list.wants(storing + work))
        continue;
      std::optional<ScratchLayout> layout = designer.design(*store, *load);
      if (!layout)
        continue;
      offerScratchExchange({*layout, scope}, conversion, list);
      if (canShare && layout->store.shareAmongReplicas(bits))
        offerScratchExchange({*layout, scope}, conversion, list);
    }
  }
}

} // namespace

void proposeShared(const Conversion &conversion, Shortlist &list) {
  ThreadBits bits = conversion.threadBits;
  if (!conversion.staysInCta())
    return proposeInScope(conversion, Scope::Cluster, list);
  bool staysInWarp = conversion.staysInWarp();
  if (staysInWarp)
    proposeInScope(privateToWarps(conversion), Scope::Warp, list);
  // Warps that hold the same data may do better by sharing the stores.
  if (!staysInWarp || hasReplicas(conversion.source, bits.lane, bits.local()))
    proposeInScope(conversion, Scope::Cta, list);
}

} // namespace relayout
