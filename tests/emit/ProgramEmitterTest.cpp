#include "relayout/lowering/emit/ProgramEmitter.h"

#include "relayout/core/program/ProgramText.h"
#include "relayout/core/text/TypeText.h"
#include "relayout/fuzz/RandomTransfers.h"
#include "relayout/lowering/emit/mlir/Modules.h"

#include "mlir/IR/Verifier.h"

#include <gtest/gtest.h>

namespace relayout {
namespace {

TEST(ProgramEmitter, RandomPlansGiveValidMlir) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  loadEmittedDialects(context);
  fuzz::Choices choices(1);
  for (int i = 0; i < 200; ++i) {
    Transfer transfer = fuzz::randomTransfer(choices);
    Program program = llvm::cantFail(plan(transfer)).program;
    for (auto build : {buildFunction, buildTestKernel}) {
      OwnedModule module = llvm::cantFail(build(context, program, transfer));
      ASSERT_TRUE(mlir::succeeded(mlir::verify(*module)))
          << printProgram(program);
    }
  }
}

TEST(ProgramEmitter, EmitsNothingForUnsuitableOperands) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  mlir::OpBuilder builder(&context);
  mlir::Location location = builder.getUnknownLoc();
  mlir::Block block;
  mlir::Value word = block.addArgument(builder.getI32Type(), location);
  mlir::Value real = block.addArgument(builder.getF32Type(), location);
  builder.setInsertionPointToEnd(&block);

  Program program = llvm::cantFail(
      parseProgram("range 4 16\ni0 = parameter 0\nw0 = input 0\n"
                   "store shared vector 4 [i0 + 0] w0\noutputs w0"));
  auto complaint = [&](const ProgramOperands &operands) {
    return llvm::toString(
        emitProgram(builder, location, program, operands).takeError());
  };
  EXPECT_EQ(complaint({word, {}, word}),
            "the NVVM dialect is not loaded; see loadEmittedDialects");
  loadEmittedDialects(context);
  EXPECT_EQ(complaint({real, {}, word}),
            "words and parameters must have the type i32");
  EXPECT_EQ(complaint({word, {}, {}}),
            "the program takes 1 parameters, but 0 were given");
  EXPECT_EQ(complaint({word, {}, word}),
            "the program needs a pointer of type !llvm.ptr<3>");
  EXPECT_EQ(complaint({word, word, word}),
            "the program needs a pointer of type !llvm.ptr<3>");
  EXPECT_TRUE(block.empty());
}

TEST(ProgramEmitter, BranchesOnAmdOnlyWhereARegionAllowsIt) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  loadEmittedDialects(context);
  Program program = llvm::cantFail(
      parseProgram("threads 64\nscratch 256\ni0 = thread_id\ni1 = constant 4\n"
                   "i2 = mul i0, i1\ni3 = ult i0, i1\nw0 = input 0\n"
                   "w1 = load shared vector 4 [i2 + 0] else w0 if i3\n"
                   "w2 = load shared vector 2 [i2 + 0] else w1 if i3\n"
                   "store shared vector 4 [i2 + 0] w2\noutputs w2"));
  program.target = &llvm::cantFail(findTarget("gfx942"));
  StringRef type = "tensor<64xi32, #ttg.blocked<{sizePerThread = [1], "
                   "threadsPerWarp = [64], warpsPerCTA = [1], order = [0]}>>";
  OwnedModule module = llvm::cantFail(buildFunction(
      context, program, llvm::cantFail(parseTransfer(type, type, "gfx942"))));
  EXPECT_TRUE(mlir::succeeded(mlir::verify(*module)));

  // The two loads share one branch.
  mlir::Region &body = module->getBody()->front().getRegion(0);
  EXPECT_EQ(body.getBlocks().size(), 3U);

  auto builder = mlir::OpBuilder::atBlockEnd(module->getBody());
  ProgramOperands operands{body.getArguments().take_front(),
                           body.getArgument(1)};
  EXPECT_EQ(llvm::toString(
                emitProgram(builder, builder.getUnknownLoc(), program, operands)
                    .takeError()),
            "on gfx942 the program needs branches, which this region cannot "
            "hold; lower structured control flow first");
}

} // namespace
} // namespace relayout
