// The ways to convert a layout. Each offers what candidates it has, or none.

#ifndef RELAYOUT_LOWERING_STRATEGIES_STRATEGIES_H
#define RELAYOUT_LOWERING_STRATEGIES_STRATEGIES_H

#include "relayout/lowering/search/Candidate.h"

namespace relayout {

/// Every thread already has its data: rename, select and permute.
Strategy proposeRegisters;

/// Shuffle only the words that leave their thread.
Strategy proposeShip;

/// Shuffle every word once. Applies to anything that stays in its warp.
Strategy proposeSwap;

/// One movmatrix a word.
Strategy proposeMoveMatrix;

/// v_permlane16_swap and v_permlane32_swap, and then shuffles if need be.
Strategy proposeLaneSwap;

/// Store, wait and load. Applies to anything, given four bytes of scratch.
Strategy proposeShared;

/// Like `proposeShared`, but what stays in its thread or warp skips memory.
Strategy proposeKeep;

/// Some words by shuffle and the rest through memory, to load both the ALUs
/// and the crossbar.
Strategy proposeMixed;

/// A shuffle or movmatrix before or after another strategy, which it makes
/// cheaper.
Strategy proposeStaged;

} // namespace relayout

#endif
