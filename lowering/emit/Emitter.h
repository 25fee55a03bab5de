// Prints a Program as MLIR, LLVM IR, PTX, AMDGCN, CUDA or HIP.

#ifndef RELAYOUT_LOWERING_EMIT_EMITTER_H
#define RELAYOUT_LOWERING_EMIT_EMITTER_H

#include "relayout/core/Program.h"
#include "relayout/core/Transfer.h"
#include "relayout/lowering/emit/Language.h"

#include <memory>
#include <string>

namespace mlir {
class MLIRContext;
} // namespace mlir

namespace relayout {

/// LLVM's code generator takes time quadratic in the words that a thread holds.
/// A GPU has 255 registers a thread.
constexpr unsigned maxPtxWordsPerThread = 2048;

/// Keeps what is slow to set up, so reuse one. Threads may share it.
class Emitter {
public:
  Emitter();
  ~Emitter();

  /// The first line is the comment "scratch BYTES". For a function, the second
  /// gives the alignment and the barriers that its caller must provide.
  /// `program` must be well formed, and made for `transfer`.
  Expected<std::string> emit(const Program &program, const Transfer &transfer,
                             const EmitOptions &options = {}) const;

  /// So that `std::ref(emitter)` serves as the Backend of `lower`.
  Expected<std::string> operator()(const Program &program,
                                   const Transfer &transfer,
                                   const EmitOptions &options) const {
    return emit(program, transfer, options);
  }

private:
  std::unique_ptr<mlir::MLIRContext> context;
};

} // namespace relayout

#endif
