// Stores, barriers and loads that pass data through a ScratchLayout.

#ifndef RELAYOUT_LOWERING_MEMORY_SCRATCHEXCHANGE_H
#define RELAYOUT_LOWERING_MEMORY_SCRATCHEXCHANGE_H

#include "relayout/lowering/memory/ScratchLayout.h"

namespace relayout {

struct ScratchExchange {
  ScratchLayout layout;
  /// Warp if each warp reads only what it wrote; Cluster if CTAs read each
  /// other's.
  Scope scope;
  /// If set, the `groupBits` of a Bypass.
  std::optional<unsigned> bypassBits;
  /// What then moves the data that skips memory.
  Strategy *bypassStrategy = nullptr;
};

/// What any exchange in `scope` costs besides its accesses.
Work leastScratchWork(Scope scope);

/// Offers `exchange`, designed for `conversion`, if it can fit the budget.
void offerScratchExchange(ScratchExchange exchange,
                          const Conversion &conversion, Shortlist &list);

/// `conversion` with a private copy of the data for each warp, so that a warp
/// never depends on another's stores. Requires that it stays in its warp.
Conversion privateToWarps(Conversion conversion);

} // namespace relayout

#endif
