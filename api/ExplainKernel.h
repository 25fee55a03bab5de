// What a compiled kernel spends on shared memory and shuffles, and what would
// spend less.

#ifndef RELAYOUT_API_EXPLAINKERNEL_H
#define RELAYOUT_API_EXPLAINKERNEL_H

#include "relayout/lowering/BankConflicts.h"
#include "relayout/verify/ptx/Check.h"

namespace relayout {

/// Its cycles are those of the pipe that shared memory and shuffles share, over
/// the whole grid.
struct PricedInstruction : ptx::InstructionUsage {
  double cycles = 0;
  double conflictCycles = 0;
  std::optional<Collision> worst;
};

/// Another place for each byte of one array.
struct Relocation {
  /// `pad` unused bytes follow every `interval`.
  uint32_t interval = 0, pad = 0;
  /// Or the bits of `mask` are XORed with those `shift` above them.
  uint32_t mask = 0, shift = 0;

  uint32_t operator()(uint32_t byte) const {
    return pad ? byte + byte / interval * pad : byte ^ (byte >> shift & mask);
  }
};

struct ArrayAdvice {
  std::string array;
  Relocation change;
  /// Of all accesses to the array.
  double conflictCycles, conflictCyclesAfter;
};

struct KernelExplanation {
  std::vector<PricedInstruction> instructions;
  /// For each array, the best padding and the best swizzle, where they help.
  std::vector<ArrayAdvice> advice;
  std::vector<std::string> caveats;
};

/// `name` stands for the text in errors.
Expected<KernelExplanation>
explainKernel(StringRef ptx, StringRef name,
              const ptx::CheckOptions &options = {});

} // namespace relayout

#endif
