// Whole MLIR modules around one Program, each with a function `convert`.

#ifndef RELAYOUT_LOWERING_EMIT_MLIR_MODULES_H
#define RELAYOUT_LOWERING_EMIT_MLIR_MODULES_H

#include "relayout/core/Program.h"
#include "relayout/core/Transfer.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace relayout {

using OwnedModule = mlir::OwningOpRef<mlir::ModuleOp>;

/// A device function that takes the source words, a shared pointer and the
/// parameters, and returns an array of the destination words (nothing for a
/// store). `context` must have been through `loadEmittedDialects`.
Expected<OwnedModule> buildFunction(mlir::MLIRContext &context,
                                    const Program &program,
                                    const Transfer &transfer);

/// The kernel that tests and times `program`; see docs/test-kernel.md.
Expected<OwnedModule> buildTestKernel(mlir::MLIRContext &context,
                                      const Program &program,
                                      const Transfer &transfer);

/// The dynamic shared memory that the test kernel must be launched with.
uint32_t testKernelSharedBytes(const Program &program,
                               const Transfer &transfer);

} // namespace relayout

#endif
