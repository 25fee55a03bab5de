// Runs a kernel to count how it uses shared memory and shuffles. It proves
// nothing: where data decides, it follows one made-up filling of memory.

#ifndef RELAYOUT_VERIFY_KERNEL_USAGE_H
#define RELAYOUT_VERIFY_KERNEL_USAGE_H

#include "relayout/core/Program.h"

#include <array>
#include <chrono>
#include <map>
#include <string>

namespace relayout::ptx {

struct Code;
struct Launch;

/// The byte of shared memory at which each lane starts, if it takes part.
using LaneAddresses = std::array<std::optional<uint32_t>, 32>;

/// One instruction, over the whole grid.
struct InstructionUsage {
  enum Kind : uint8_t {
    Shuffle,
    Load,
    Store,
    Atomic,
    /// Tensor cores, bulk copies and mbarriers, which have no lanes' addresses.
    Other
  };
  unsigned line = 0;
  /// The file and line that it was compiled from, if the PTX says.
  std::string source;
  std::string opcode;
  Kind kind = Shuffle;
  Access access;
  std::string array;
  /// By one warp each.
  double executions = 0;
  /// How often a warp gave each set of addresses.
  std::map<LaneAddresses, double> patterns;
  bool addressesAreData = false;
};

struct KernelUsage {
  /// In the order of their lines.
  std::vector<InstructionUsage> instructions;
  /// Why the counts may not be exact.
  std::vector<std::string> caveats;
};

/// Fails if the kernel does not run to its end within `timeout`.
Expected<KernelUsage> measureUsage(const Code &code, const Launch &launch,
                                   std::chrono::milliseconds timeout);

} // namespace relayout::ptx

#endif
