// Decodes one statement at a time; see Code.h.

#ifndef RELAYOUT_VERIFY_PTX_DECODE_DECODER_H
#define RELAYOUT_VERIFY_PTX_DECODE_DECODER_H

#include "relayout/verify/ptx/decode/Code.h"

namespace relayout::ptx {

class Decoder {
public:
  explicit Decoder(Module &module) : module(module) {}
  Expected<Code> run(Function &entry);

private:
  /// Thrown for a statement that is not modelled.
  struct Unmodelled {
    std::string why;
  };
  using Handler = void (Decoder::*)();
  static Handler findHandler(StringRef mnemonic);

  /// One inlined call, or the entry.
  struct Frame {
    const Function *function;
    Frame *caller = nullptr;
    unsigned firstRegister = 0;
    std::map<const Variable *, unsigned> variables;
    Slot carry;
    /// Its Branch steps, whose targets are still numbers of statements.
    std::vector<unsigned> branches;
  };

  // Functions and operands, in Decoder.cpp.
  void decodeFunction(Function &function, Frame &callee);
  void decodeStatement(const Statement &next);
  void branch();
  void indirectBranch();
  void call();
  void leave();
  void trap();
  void ignore();
  void jump(SmallVector<unsigned, 1> statements, ArrayRef<Slot> sources = {});

  [[noreturn]] static void reject(std::string why = "is not modelled") {
    throw Unmodelled{std::move(why)};
  }
  static void require(bool holds) {
    if (!holds)
      reject();
  }
  void expectOperands(size_t least, size_t most = 0) const;
  const Operand &operand(size_t number) const;
  size_t countOperands() const { return statement->operands.size(); }
  unsigned immediate(size_t number) const;
  Type takeType();
  void take(std::initializer_list<StringRef> required);
  static ArrayRef<Operand> partsOf(const Operand &operand);
  static Slot constant(uint64_t value, unsigned bits = 32) {
    return {Slot::noRegister, bits, value};
  }

  /// `mayBeWider` is the relaxed rule of ld, st and cvt (9.4.1).
  Slot source(const Operand &given, Type type, bool mayBeWider = false);
  Slot source(size_t number, Type type = u32Type) {
    return source(operand(number), type);
  }
  Slot result(const Operand &given, Type type, bool mayBeWider = false);
  Slot registerOf(const Operand &given, Type type, bool mayBeWider) const;
  /// For operands of any type, whose values are not followed.
  SmallVector<Slot> anySources(ArrayRef<Operand> operands);
  SmallVector<Slot> anyResults(ArrayRef<Operand> operands);
  Address address(size_t number, StateSpace space);
  Slot addressOf(const Operand &given, unsigned bits);
  unsigned numberOf(const Variable &variable);
  Slot temporary(unsigned bits);
  Slot computed(const Operation &operation, ArrayRef<Slot> sources);
  Step &emit(Action action, ArrayRef<Slot> results = {},
             ArrayRef<Slot> sources = {}, ArrayRef<Address> addresses = {});

  // What a thread or a warp computes, in DecodeValues.cpp.
  void arithmetic();
  void opaque();
  void matrixMultiply();
  void multiplyAdd();
  void compare();
  void select();
  void move();
  void convertAddress();
  void testSpace();
  void mapAddress();
  void shuffle();
  void moveMatrix();
  void vote();
  void reduce();
  void match();
  void elect();
  void activeMask();
  Slot pack(ArrayRef<Operand> parts, unsigned bits);
  void unpack(Slot whole, ArrayRef<Operand> parts);

  // Memory and barriers, in DecodeMemory.cpp.
  StateSpace takeSpace();
  /// Returns whether there was a `.relaxed`.
  bool takeOrdering();
  bool releases() const;
  bool takeCacheHints();
  void loadOrStore();
  void loadOrStoreMatrix();
  void loadOrStoreTile();
  void atomic();
  void remoteStore();
  void barrier();
  void clusterBarrier();
  void fence();
  void mbarrier();

  // Asynchronous copies and tensor cores, in DecodeAsync.cpp.
  void copy();
  void bulkCopy(bool reduces);
  void tensorMap();
  void wgmma();
  void tensorCore();
  Slot tensorAddress(size_t number);
  void tensorTransfer(bool isLoad);
  void tensorMma(bool inPair);

  Module &module;
  Code code;
  std::map<const Variable *, unsigned> commonVariables;
  /// The Branch steps that stand for `exit`.
  std::vector<unsigned> exits;
  std::string failure;

  Frame *frame = nullptr;
  const Statement *statement = nullptr;
  std::optional<Modifiers> modifiers;
  Slot guard;
  /// Results that are widened once the statement's own steps are done.
  struct Widening {
    const Operation *operation;
    Slot from, to;
  };
  SmallVector<Widening, 4> widenings;
};

} // namespace relayout::ptx

#endif
