#include "relayout/lowering/memory/Bypass.h"

namespace relayout {
namespace {

Span heldByGroup(const RegisterLayout &layout, unsigned groupBits) {
  return Span(
      concat({layout.slots, Columns(layout.threads).take_front(groupBits)}));
}

/// Zero where the thread's data in `access` is also its group's in `other`.
Condition absenceFrom(const MemoryAccess &access, const RegisterLayout &other,
                      unsigned groupBits) {
  Span held = heldByGroup(other, groupBits);
  Condition condition;
  for (Bits vector : access.instructionVectors())
    condition.byInstruction.push_back(held.reduce(vector));
  for (auto [mine, theirs] :
       llvm::zip_equal(access.registers.threads, other.threads))
    condition.byThread.push_back(held.reduce(mine ^ theirs));
  return condition;
}

/// A guarded store is cheaper only if it is wide and its whole warp skips it.
bool skippingPays(const Condition &leaving, const MemoryAccess &store,
                  ThreadBits threadBits) {
  return !leaving.dependsOnThread() ||
         (store.innerBits > 0 && !leaving.dependsOnLane(threadBits));
}

/// Whether groups that want the same byte all have it if one does. Otherwise
/// what one group keeps must still be stored, for the others.
bool replicasKeepTheirOwn(const ScratchLayout &layout, ThreadBits threadBits,
                          unsigned groupBits) {
  const RegisterLayout &stored = layout.store.registers;
  const RegisterLayout &loaded = layout.load.registers;
  Span held = heldByGroup(stored, groupBits);
  BitMatrix replicas =
      kernel(concat({loaded.slots, threadBits.localOf(loaded)}));
  return llvm::all_of(replicas, [&](Bits replica) {
    return held.contains(
        multiply(stored.threads, replica >> loaded.slots.size()));
  });
}

/// `wanted` under a linear projection P onto what a group holds in `stored`.
///
/// P leaves alone each byte that the group has, so the result is right wherever
/// the load is skipped. It sends any other byte to one that the group has, and
/// there the load overwrites it. Above, thread 0 would make (a, a) or (a, b).
RegisterLayout projectOntoGroup(RegisterLayout wanted,
                                const RegisterLayout &stored,
                                unsigned groupBits) {
  Span held = heldByGroup(stored, groupBits);
  // P cancels the foreign part of a vector with these. Thread vectors come
  // first: that leaves the stored words as they are, without selects.
  BitMatrix cancellers = wanted.threads;
  for (auto [vector, own] : llvm::zip_equal(cancellers, stored.threads))
    vector ^= own;
  cancellers.append(wanted.slots);
  Span foreignParts;
  for (Bits vector : cancellers)
    foreignParts.add(held.reduce(vector));
  auto project = [&](Bits vector) {
    return vector ^ multiply(cancellers,
                             foreignParts.coordinatesOf(held.reduce(vector)));
  };

  for (Bits &vector : wanted.slots)
    vector = project(vector);
  for (auto [vector, own] : llvm::zip_equal(wanted.threads, stored.threads))
    vector = own ^ project(vector ^ own);
  return wanted;
}

} // namespace

Bypass::Bypass(const ScratchLayout &layout, ThreadBits threadBits,
               unsigned groupBits)
    : load(absenceFrom(layout.load, layout.store.registers, groupBits)),
      kept(projectOntoGroup(layout.load.registers, layout.store.registers,
                            groupBits)) {
  Condition leaving =
      absenceFrom(layout.store, layout.load.registers, groupBits);
  if (skippingPays(leaving, layout.store, threadBits) &&
      replicasKeepTheirOwn(layout, threadBits, groupBits))
    store = leaving;
}

} // namespace relayout
