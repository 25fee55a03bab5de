#include "relayout/core/TypeRules.h"
#include "relayout/lowering/emit/ProgramEmitter.h"
#include "relayout/lowering/emit/mlir/ModuleBuilder.h"

namespace relayout {
namespace {

namespace LLVM = mlir::LLVM;
using mlir::Block;
using mlir::Type;
using mlir::Value;
using mlir::ValueRange;
using Values = SmallVector<Value>;

constexpr unsigned globalAddressSpace = 1;

/// The threads of the test kernel that are not the Program's: the warps before
/// its group, and one after it if there is room.
unsigned otherThreads(const Program &program) {
  if (!program.group)
    return 0;
  const Target &target = *program.target;
  return std::min((program.group->firstWarp + 1) << target.laneBits,
                  (target.maxWarps << target.laneBits) - program.threads);
}

/// The scratch or the allocation.
uint32_t programSharedBytes(const Program &program, const Transfer &transfer) {
  if (transfer.kind() == Transfer::Kind::Convert)
    return program.scratchBytes;
  return llvm::alignTo(allocationBytes(transfer.shared()), 4);
}

class KernelBuilder : ModuleBuilder {
public:
  using ModuleBuilder::ModuleBuilder;

  Expected<OwnedModule> build() {
    start();
    if (otherThreads(program))
      sendOtherWarpsAway();
    if (Error error = buildBody())
      return error;
    create<LLVM::ReturnOp>(ValueRange());
    return std::move(module);
  }

private:
  /// From a round's incoming state and its output words, the next state.
  using Step = llvm::function_ref<Values(ValueRange, ValueRange)>;

  struct LastRound {
    Values outputs;
    Values state;
  };

  void start() {
    auto storage = create<LLVM::GlobalOp>(
        LLVM::LLVMArrayType::get(builder.getI8Type(), 0), /*isConstant=*/false,
        LLVM::Linkage::External, "shared_memory", mlir::Attribute(),
        std::max(program.sharedAlignment, 16U), sharedAddressSpace);

    Type global = pointerType(globalAddressSpace);
    kernel = startFunction(voidType(), {global, global, i32, i32});
    markAsKernel();
    in = kernel.getArgument(0);
    out = kernel.getArgument(1);
    rounds = kernel.getArgument(2);
    key = kernel.getArgument(3);
    shared = create<LLVM::AddressOfOp>(storage);
    thread = emitThreadId(builder, location, program);
  }

  void markAsKernel() {
    auto threads = int32_t(program.threads + otherThreads(program));
    if (program.target->isAmd()) {
      kernel->setAttr("rocdl.kernel", builder.getUnitAttr());
      kernel->setAttr("rocdl.flat_work_group_size",
                      builder.getStringAttr(formatted("{0},{0}", threads)));
      return;
    }
    kernel->setAttr("nvvm.kernel", builder.getUnitAttr());
    kernel->setAttr("nvvm.reqntid", builder.getDenseI32ArrayAttr(threads));
    if (program.ctas > 1)
      kernel->setAttr("nvvm.cluster_dim",
                      builder.getDenseI32ArrayAttr(int32_t(program.ctas)));
  }

  /// Goes on with the threads of the Program's group alone.
  void sendOtherWarpsAway() {
    Block *others = addBlock(0);
    Block *members = addBlock(0);
    create<LLVM::CondBrOp>(
        create<LLVM::ICmpOp>(LLVM::ICmpPredicate::ult, thread,
                             constant(int32_t(program.threads))),
        members, others);
    builder.setInsertionPointToEnd(others);
    keepBusy();
    builder.setInsertionPointToEnd(members);
  }

  /// The other warps pass words among themselves through shared memory, under
  /// barrier 0, and trap if one arrives changed.
  void keepBusy() {
    constexpr int32_t passesPerRound = 16;
    Program others{.target = program.target,
                   .threads = otherThreads(program),
                   .group = WarpGroup{0, 0}};
    auto count = int32_t(others.threads);
    Value inCta = emitThreadId(builder, location, others);
    Value isBefore =
        create<LLVM::ICmpOp>(LLVM::ICmpPredicate::slt, thread, constant(0));
    Value own = create<LLVM::SelectOp>(
        isBefore, inCta, add(inCta, constant(-int32_t(program.threads))));
    Value partner = create<LLVM::SubOp>(constant(count - 1), own);
    Value words = at(shared, int32_t(allocationWords()));

    Block *loop = addBlock(2);
    Value passes = create<LLVM::MulOp>(rounds, constant(passesPerRound));
    create<LLVM::BrOp>(ValueRange{passes, constant(0)}, loop);
    builder.setInsertionPointToEnd(loop);
    Value pass = loop->getArgument(0);
    create<LLVM::StoreOp>(add(own, pass), at(words, own));
    emitBarrier(builder, location, others, Scope::Cta);
    Value difference =
        create<LLVM::XOrOp>(load(at(words, partner)), add(partner, pass));
    Value damage = create<LLVM::OrOp>(loop->getArgument(1), difference);
    emitBarrier(builder, location, others, Scope::Cta);
    Value left = add(pass, constant(-1));
    closeLoop(loop, ValueRange{left, damage}, isNotZero(left));

    Block *damaged = addBlock(0);
    Block *done = addBlock(0);
    create<LLVM::CondBrOp>(isNotZero(damage), damaged, done);
    builder.setInsertionPointToEnd(damaged);
    create<LLVM::Trap>();
    create<LLVM::BrOp>(ValueRange(), done);
    builder.setInsertionPointToEnd(done);
    create<LLVM::ReturnOp>(ValueRange());
  }

  /// The threads that touch one CTA's allocation.
  Scope allocationScope() const {
    return anyAccess(
               program,
               [](const Access &access) { return access.cta.has_value(); })
               ? Scope::Cluster
               : Scope::Cta;
  }

  Error buildBody() {
    switch (transfer.kind()) {
    case Transfer::Kind::Convert:
      return buildConversion();
    case Transfer::Kind::Load:
      return buildLoad();
    case Transfer::Kind::Store:
      return buildStore();
    }
    llvm_unreachable("every kind is handled");
  }

  Error buildConversion() {
    auto feedBack = [&](ValueRange sources, ValueRange outputs) {
      Values next;
      for (size_t i = 0; i < sources.size(); ++i)
        next.push_back(add(outputs[i % outputs.size()], key));
      for (size_t i = sources.size(); i < outputs.size(); ++i)
        next[i % sources.size()] = add(next[i % sources.size()], outputs[i]);
      return next;
    };
    Expected<LastRound> last =
        repeat(readRegisters(), program.entryBarrier, feedBack);
    if (!last)
      return last.takeError();
    writeRegisters(last->outputs);
    return Error::success();
  }

  // Without the barrier in each round, ptxas would hoist the loads; without the
  // sum, it would sink them.
  Error buildLoad() {
    Value image = ctaPart(in, allocationWords());
    fillAllocation(shared, [&](Value word) { return load(at(image, word)); });
    auto addUp = [&](ValueRange state, ValueRange outputs) {
      Value sum = state.front();
      for (Value output : outputs)
        sum = add(sum, output);
      return Values{sum};
    };
    Expected<LastRound> last = repeat({constant(0)}, allocationScope(), addUp);
    if (!last)
      return last.takeError();
    // No CTA may exit while another reads it.
    if (allocationScope() == Scope::Cluster)
      emitBarrier(builder, location, program, Scope::Cluster);
    last->outputs.push_back(last->state.front());
    writeRegisters(last->outputs);
    return Error::success();
  }

  Error buildStore() {
    fillAllocation(shared, [&](Value) { return key; });
    auto change = [&](ValueRange sources, ValueRange) {
      return llvm::map_to_vector(sources,
                                 [&](Value word) { return add(word, key); });
    };
    Expected<LastRound> last =
        repeat(readRegisters(), allocationScope(), change);
    if (!last)
      return last.takeError();
    emitBarrier(builder, location, program, allocationScope());
    fillAllocation(ctaPart(out, allocationWords()),
                   [&](Value word) { return load(at(shared, word)); });
    return Error::success();
  }

  /// The loop of rounds, whose state holds the Program's input words.
  Expected<LastRound> repeat(Values state, Scope entryBarrier, Step step) {
    state.push_back(rounds);
    Block *loop = addBlock(state.size());
    mlir::OpBuilder beforeLoop(create<LLVM::BrOp>(state, loop));

    builder.setInsertionPointToEnd(loop);
    ValueRange incoming = loop->getArguments().drop_back();
    emitBarrier(builder, location, program, entryBarrier);
    Expected<Values> outputs =
        emitProgram(builder, location, program, {incoming, shared, parameters},
                    &beforeLoop);
    if (!outputs)
      return outputs.takeError();

    LastRound last{*outputs, step(incoming, *outputs)};
    state = last.state;
    state.push_back(add(loop->getArguments().back(), constant(-1)));
    closeLoop(loop, state, isNotZero(state.back()));
    return last;
  }

  /// Has the CTA set each word of an image of the allocation, given its number.
  void fillAllocation(Value image, llvm::function_ref<Value(Value)> content) {
    auto inside = [&](Value word) {
      return create<LLVM::ICmpOp>(LLVM::ICmpPredicate::ult, word,
                                  constant(allocationWords()));
    };
    Block *before = builder.getInsertionBlock();
    Value hasWork = inside(thread);

    Block *loop = addBlock(1);
    builder.setInsertionPointToEnd(loop);
    Value word = loop->getArgument(0);
    Value value = content(word);
    create<LLVM::StoreOp>(value, at(image, word));
    Value next = add(word, constant(program.threads));
    Block *after = closeLoop(loop, next, inside(next));

    mlir::OpBuilder::InsertionGuard resumeAfter(builder);
    builder.setInsertionPointToEnd(before);
    create<LLVM::CondBrOp>(hasWork, loop, thread, after, ValueRange());
  }

  /// Ends a loop that is not to be unrolled, and goes on in a new block.
  Block *closeLoop(Block *loop, ValueRange state, Value again) {
    mlir::MLIRContext *context = builder.getContext();
    auto noUnroll = LLVM::LoopUnrollAttr::get(
        context, builder.getBoolAttr(true), {}, {}, {}, {}, {}, {});
    Block *after = addBlock(0);
    create<LLVM::CondBrOp>(again, loop, state, after, ValueRange())
        .setLoopAnnotationAttr(
            LLVM::LoopAnnotationAttr::get(context, {}, {}, {}, noUnroll, {}, {},
                                          {}, {}, {}, {}, {}, {}, {}, {}, {}));
    builder.setInsertionPointToEnd(after);
    return after;
  }

  Block *addBlock(size_t numArguments) {
    Block *block = &kernel.getBody().emplaceBlock();
    for (size_t i = 0; i < numArguments; ++i)
      block->addArgument(i32, location);
    return block;
  }

  Values readRegisters() {
    unsigned count = transfer.source().wordsPerThread();
    Value first = at(ctaPart(in, count * program.threads), thread);
    Values words;
    for (unsigned i = 0; i < count; ++i)
      words.push_back(load(at(first, int32_t(i * program.threads))));
    return words;
  }

  void writeRegisters(ValueRange words) {
    Value first = at(ctaPart(out, words.size() * program.threads), thread);
    for (auto [i, word] : llvm::enumerate(words))
      create<LLVM::StoreOp>(word, at(first, int32_t(i * program.threads)));
  }

  /// This CTA's part of a global buffer.
  Value ctaPart(Value buffer, uint32_t wordsPerCta) {
    Value cta = emitBlockId(builder, location, program);
    return at(buffer, Value(create<LLVM::MulOp>(cta, constant(wordsPerCta))));
  }

  uint32_t allocationWords() const {
    return llvm::divideCeil(programSharedBytes(program, transfer), 4);
  }

  Value at(Value pointer, LLVM::GEPArg word) {
    return create<LLVM::GEPOp>(pointer.getType(), i32, pointer,
                               ArrayRef<LLVM::GEPArg>(word));
  }
  Value load(Value pointer) { return create<LLVM::LoadOp>(i32, pointer); }
  Value add(Value left, Value right) {
    return create<LLVM::AddOp>(left, right);
  }
  Value isNotZero(Value value) {
    return create<LLVM::ICmpOp>(LLVM::ICmpPredicate::ne, value, constant(0));
  }
  Value constant(int32_t value) {
    return create<LLVM::ConstantOp>(i32, builder.getI32IntegerAttr(value));
  }

  LLVM::LLVMFuncOp kernel;
  Value in, out, rounds, key, shared, thread;
};

} // namespace

Expected<OwnedModule> buildTestKernel(mlir::MLIRContext &context,
                                      const Program &program,
                                      const Transfer &transfer) {
  return KernelBuilder(context, program, transfer).build();
}

uint32_t testKernelSharedBytes(const Program &program,
                               const Transfer &transfer) {
  uint32_t bytes = programSharedBytes(program, transfer);
  unsigned others = otherThreads(program);
  return others ? llvm::alignTo(bytes, 4) + 4 * others : bytes;
}

} // namespace relayout
