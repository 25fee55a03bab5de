// What a Program can be printed as.

#ifndef RELAYOUT_LOWERING_EMIT_LANGUAGE_H
#define RELAYOUT_LOWERING_EMIT_LANGUAGE_H

#include "relayout/core/Support.h"

#include <string>

namespace relayout {

enum class Language { Mlir, Llvm, Ptx, Amdgcn, Cuda, Hip };

struct EmitOptions {
  Language language = Language::Ptx;
  /// The test kernel rather than a device function; see docs/test-kernel.md.
  bool kernel = false;
  /// That of the function in CUDA and HIP.
  std::string name = "convert";
};

/// Whether it is CUDA or HIP, which need no MLIR.
constexpr bool isSource(Language language) {
  return language == Language::Cuda || language == Language::Hip;
}

} // namespace relayout

#endif
