// What is the same for every vendor in translating a Program to MLIR: its
// values, and its index arithmetic. Private to this folder.

#ifndef RELAYOUT_LOWERING_EMIT_MLIR_TRANSLATOR_H
#define RELAYOUT_LOWERING_EMIT_MLIR_TRANSLATOR_H

#include "relayout/lowering/emit/ProgramEmitter.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace relayout {

class Translator {
public:
  using Value = mlir::Value;

  /// What a translation works on; see `emitProgram`.
  struct Site {
    mlir::OpBuilder &builder;
    mlir::OpBuilder &indexBuilder;
    mlir::Location location;
    const Program &program;
    ProgramOperands operands;
  };

  explicit Translator(const Site &site);
  virtual ~Translator() = default;

  /// Emits the instructions, and returns the output words.
  SmallVector<Value> run();

  /// The thread's number among the Program's threads.
  Value threadId();
  virtual Value blockId() = 0;
  virtual void barrier(Scope scope) = 0;

protected:
  virtual Value threadIdInCta() = 0;
  virtual Value ctaIdInCluster() = 0;
  /// Emits an op that moves data or waits, which is the vendor's part.
  virtual void translate(const Instruction &instruction) = 0;
  /// Called before the outputs are read.
  virtual void finish() {}

  template <typename OpType, typename... Arguments>
  OpType create(Arguments... arguments) {
    return OpType::create(builder, location, arguments...);
  }
  template <typename OpType, typename... Arguments>
  Value indexOp(Arguments... arguments) {
    return OpType::create(indexBuilder, location, arguments...);
  }

  Value constant(uint32_t value);
  Value integer(Index index);
  /// An `i1`.
  Value condition(Index index);
  Value &word(Word value) { return words[uint32_t(value)]; }
  void select(const op::Select &op);

  mlir::OpBuilder &builder;
  mlir::OpBuilder &indexBuilder;
  mlir::Location location;
  mlir::Type i32;
  const Program &program;
  ProgramOperands operands;

private:
  /// The forms of one Index, each made when it is first needed.
  struct IndexForms {
    std::optional<uint32_t> constant;
    Value integer;
    Value condition;
  };

  IndexForms &forms(Index index) { return indices[uint32_t(index)]; }
  Value compare(mlir::LLVM::ICmpPredicate predicate, Value left, Value right);
  IndexForms compute(const op::Arithmetic &op);
  void emit(const Instruction &instruction);

  std::vector<IndexForms> indices;
  std::vector<Value> words;
  /// The key is wide because DenseMap reserves the two highest.
  llvm::DenseMap<uint64_t, Value> constants;
};

void loadNvvm(mlir::MLIRContext &context);
std::unique_ptr<Translator> makeNvvmTranslator(const Translator::Site &site);

void loadRocdl(mlir::MLIRContext &context);
/// The site's two builders must differ if any instruction has a guard.
std::unique_ptr<Translator> makeRocdlTranslator(const Translator::Site &site);

} // namespace relayout

#endif
