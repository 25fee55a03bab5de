// Counts the bank conflicts of a load or a store from its real addresses.

#ifndef RELAYOUT_LOWERING_BANKCONFLICTS_H
#define RELAYOUT_LOWERING_BANKCONFLICTS_H

#include "relayout/core/Transfer.h"

namespace relayout {

/// Lanes that ask one bank for different words in one pass of one instruction.
struct Collision {
  unsigned warp;
  unsigned instruction;
  unsigned bank;
  /// One for each distinct word, and the byte address that it asks for.
  SmallVector<std::pair<unsigned, uint32_t>, 8> lanesAndAddresses;
};

struct BankConflicts {
  /// The access, as "4 ld.shared.b128".
  std::string instructions;
  /// Summed over the warps of one CTA: the cycles that shared memory needs, and
  /// what it would need without conflicts.
  uint64_t cycles = 0;
  uint64_t idealCycles = 0;
  /// The first of the largest, if there is any.
  std::optional<Collision> worst;
};

/// The conflicts of a load or a store done plainly: by its cheapest
/// instruction, with registers in their given order and a view at origin 0. A
/// plan may have fewer, since it can reorder registers lane by lane.
Expected<BankConflicts> countBankConflicts(const Transfer &transfer);

} // namespace relayout

#endif
