// Proves PTX, from any compiler.
//
// Each function fails if the PTX is malformed or uses what is not modelled. A
// refutation cites PTX lines.

#ifndef RELAYOUT_VERIFY_PTX_CHECK_H
#define RELAYOUT_VERIFY_PTX_CHECK_H

#include "relayout/verify/Prover.h"
#include "relayout/verify/kernel/Usage.h"

namespace relayout::ptx {

/// Something that is said of one parameter.
struct Setting {
  /// Its position from 0, or its name. "2+16" is the field at byte 16 of a
  /// structure, which has 4 bytes unless it is written "2+16:8".
  std::string parameter;
  /// An integer or a float. For a whole structure, "bytes:" and then two hex
  /// digits for each byte.
  std::string value;
};

struct CheckOptions {
  /// Needed if the module has several kernels.
  std::string kernel;
  /// Along x, y and z. Needed for a kernel that has no `.reqntid`.
  std::vector<unsigned> threads;
  /// The dynamic shared memory. If absent, the N of a first line
  /// `// scratch N`, or else as much as the kernel touches.
  std::optional<uint32_t> sharedBytes;
  /// The values of the parameters that are no pointers, in order.
  std::vector<int64_t> integers;
  std::vector<Setting> arguments;
  /// The bytes of one copy through a tensor map, and of a global buffer.
  std::vector<Setting> boxes, sizes;
  /// In CTAs. A kernel that reads its CTA's number needs the grid, and one that
  /// has no `.reqnctapercluster` may be given a cluster.
  std::vector<unsigned> grid, cluster;
  /// The pointers of a copy.
  std::string input = "0", output = "1";
  /// The warps of a test kernel that convert. The others are not read.
  std::optional<WarpGroup> group;
  ProofOptions proof;
  /// Judge with the simulator, in place of the prover.
  bool simulate = false;
  /// Is shown each Program that is judged.
  std::function<void(const Program &, const Specification &)> observer;
};

/// Any kernel: no race, missing proxy fence, access out of bounds or
/// misaligned, divergence or deadlock.
Expected<Verdict> checkKernel(StringRef text, const CheckOptions &options = {});

/// How that launch uses shared memory and shuffles.
Expected<KernelUsage> measureKernel(StringRef text,
                                    const CheckOptions &options = {});

/// A kernel `convert(in, out, rounds, key)` as in docs/test-kernel.md, around a
/// conversion. One round gives the right values, in each of three clusters
/// unless there is a grid, and no number of rounds has a fault.
Expected<Verdict> checkTestKernel(StringRef text, const Transfer &transfer,
                                  const CheckOptions &options = {});

/// A kernel whose CTAs together copy from its input to its output, as
/// `Specification::ofCopy` gave `specification`.
Expected<Verdict> checkCopy(StringRef text, const Specification &specification,
                            const CheckOptions &options = {});

/// A device function of the source words, a shared pointer and a view's origin,
/// that returns the destination words. Of `contract`, only the target, launch,
/// scratch, alignment and the entry and exit barriers count.
Expected<Verdict> checkFunction(StringRef text, const Transfer &transfer,
                                const Program &contract,
                                const CheckOptions &options = {});

} // namespace relayout::ptx

#endif
