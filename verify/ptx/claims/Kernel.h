// A kernel with its launch, from what a user has given.

#ifndef RELAYOUT_VERIFY_PTX_CLAIMS_KERNEL_H
#define RELAYOUT_VERIFY_PTX_CLAIMS_KERNEL_H

#include "relayout/verify/ptx/Check.h"
#include "relayout/verify/ptx/decode/Code.h"
#include "relayout/verify/ptx/interpret/Launch.h"

namespace relayout::ptx {

struct Kernel {
  std::unique_ptr<Module> module;
  Code code;
  Launch launch;

  /// Parses and decodes the entry, and leaves the launch to `prepareLaunch`.
  static Expected<Kernel> parse(StringRef text, StringRef name);

  /// Fails unless a GPU could make this launch; shared memory is left to
  /// `excessOfSharedMemory`. `pointers` take none of `options.integers`.
  /// Without any, each parameter of 64 bits is taken for one.
  Error prepareLaunch(StringRef text, const CheckOptions &options,
                      ArrayRef<unsigned> pointers);
  /// If the GPU has no room for this much dynamic shared memory, says so.
  std::optional<std::string> excessOfSharedMemory(uint64_t dynamicBytes) const;
  /// From a position or a name.
  Expected<unsigned> findParameter(StringRef name) const;
  /// One sentence.
  std::string describeLaunch(const CheckOptions &options,
                             uint32_t sharedBytes) const;

private:
  Error setShape(const CheckOptions &options);
  Error setArguments(const CheckOptions &options, ArrayRef<unsigned> pointers);
  Expected<Field> findField(StringRef name) const;
  Error setArgument(const Setting &setting);
};

} // namespace relayout::ptx

#endif
