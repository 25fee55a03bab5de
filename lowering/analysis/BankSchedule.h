// How the banks serve one shared access of one warp, given its addresses.

#ifndef RELAYOUT_LOWERING_ANALYSIS_BANKSCHEDULE_H
#define RELAYOUT_LOWERING_ANALYSIS_BANKSCHEDULE_H

#include "relayout/lowering/BankConflicts.h"
#include "relayout/lowering/memory/MemoryAccess.h"

namespace relayout {

constexpr unsigned bankBytes = 1U << firstBankBit;

struct BankRequest {
  unsigned lane;
  uint32_t address;
  /// When it is served, counted from the instruction's first cycle.
  unsigned cycle = 0;
  /// The cycles for which it waits behind other words of its bank.
  unsigned wait = 0;
};

struct BankSchedule {
  /// The banks that the access is spread over, and the bytes that one lane's
  /// address stands for.
  unsigned banks = 0;
  unsigned chunkBytes = 0;
  SmallVector<BankRequest, 0> requests;
  unsigned cycles = 0;
  unsigned idealCycles = 0;
  /// The first of the largest. Its warp and instruction are left at 0.
  std::optional<Collision> worst;
};

/// `addresses` has an entry for each lane of the warp, empty if it gives none.
BankSchedule scheduleBanks(const Target &target, const Access &access,
                           Direction direction,
                           ArrayRef<std::optional<uint32_t>> addresses);

} // namespace relayout

#endif
