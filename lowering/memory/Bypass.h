// Data that stays in its thread, or its warp, need not pass through memory.
//
// Two threads hold a 2x2 matrix by rows, and want it by columns:
//
//                has     wants    stores    loads    keeps
//     thread 0   a b     a c      b         c        a
//     thread 1   c d     b d      c         b        d
//
// Word i stays in thread t where i ^ t is 0. That is a Condition, and guards
// skip the accesses where it holds.

#ifndef RELAYOUT_LOWERING_MEMORY_BYPASS_H
#define RELAYOUT_LOWERING_MEMORY_BYPASS_H

#include "relayout/lowering/memory/ScratchLayout.h"
#include "relayout/lowering/registers/Condition.h"

namespace relayout {

/// Which accesses of a ScratchLayout can be left out, given that the threads
/// which differ only in their first `groupBits` bits pass data on directly.
/// Requires vector forms whose chunk both sides hold.
struct Bypass {
  /// Zero where the access is not needed. Absent if skipping gains nothing.
  std::optional<Condition> store;
  Condition load;
  /// Equal to the loaded layout wherever no load is needed, and within the
  /// group's reach everywhere.
  RegisterLayout kept;

  Bypass(const ScratchLayout &layout, ThreadBits threadBits,
         unsigned groupBits);
};

} // namespace relayout

#endif
