// The banks of shared memory, during one pass of one instruction.
//
// A bank serves one word a cycle, to any number of lanes. With 32 banks, lanes
// that ask for bytes 0, 0, 4 and 128 take two cycles: 0 and 128 are different
// words of bank 0.

#ifndef RELAYOUT_LOWERING_MEMORY_BANKS_H
#define RELAYOUT_LOWERING_MEMORY_BANKS_H

#include "relayout/lowering/memory/AccessForm.h"

namespace relayout {

/// Requests for distinct words of one bank: a lane, and its byte address.
using BankQueue = SmallVector<std::pair<unsigned, uint32_t>, 8>;

class Banks {
public:
  explicit Banks(const AccessForm &form)
      : form(form), queues(1U << (form.segmentBit - firstBankBit)) {}

  /// Returns for how many cycles the lane waits. Aligned chunks share all of
  /// their banks or none, so the first word stands for the chunk.
  unsigned request(unsigned lane, uint32_t address) {
    BankQueue &queue = queues[form.bankOf(address)];
    for (auto [wait, earlier] : llvm::enumerate(queue))
      if (earlier.second >> firstBankBit == address >> firstBankBit)
        return wait;
    queue.emplace_back(lane, address);
    return queue.size() - 1;
  }

  /// The pass takes a cycle for each of its requests.
  const BankQueue &longestQueue() const {
    return *std::ranges::max_element(queues, {}, std::ranges::size);
  }

private:
  const AccessForm &form;
  SmallVector<BankQueue, 64> queues;
};

} // namespace relayout

#endif
