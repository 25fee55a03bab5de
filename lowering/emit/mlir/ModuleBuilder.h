// What the builders of a device function and of a test kernel share.

#ifndef RELAYOUT_LOWERING_EMIT_MLIR_MODULEBUILDER_H
#define RELAYOUT_LOWERING_EMIT_MLIR_MODULEBUILDER_H

#include "relayout/lowering/emit/mlir/Modules.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace relayout {

/// A module under construction, with shorthands for its ops.
class ModuleBuilder {
public:
  ModuleBuilder(mlir::MLIRContext &context, const Program &program,
                const Transfer &transfer)
      : program(program), transfer(transfer), builder(&context),
        location(builder.getUnknownLoc()), i32(builder.getI32Type()),
        module(mlir::ModuleOp::create(location)) {
    builder.setInsertionPointToEnd(module->getBody());
  }

protected:
  template <typename OpType, typename... Arguments>
  OpType create(Arguments &&...arguments) {
    return OpType::create(builder, location,
                          std::forward<Arguments>(arguments)...);
  }

  mlir::Type pointerType(unsigned addressSpace) {
    return mlir::LLVM::LLVMPointerType::get(builder.getContext(), addressSpace);
  }
  mlir::Type voidType() {
    return mlir::LLVM::LLVMVoidType::get(builder.getContext());
  }

  /// Starts `convert`, whose last arguments are the Program's parameters.
  mlir::LLVM::LLVMFuncOp startFunction(mlir::Type result,
                                       SmallVector<mlir::Type> arguments) {
    arguments.append(program.parameters.size(), i32);
    auto function = create<mlir::LLVM::LLVMFuncOp>(
        "convert", mlir::LLVM::LLVMFunctionType::get(result, arguments));
    function.setConvergent(true);
    builder.setInsertionPointToEnd(function.addEntryBlock(builder));
    parameters = function.getArguments().take_back(program.parameters.size());
    return function;
  }

  const Program &program;
  const Transfer &transfer;
  mlir::OpBuilder builder;
  mlir::Location location;
  mlir::Type i32;
  OwnedModule module;
  mlir::ValueRange parameters;
};

} // namespace relayout

#endif
