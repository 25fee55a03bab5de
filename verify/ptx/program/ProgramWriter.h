// Turns the reader's tables and bits into the Indices and Words of a Program.

#ifndef RELAYOUT_VERIFY_PTX_PROGRAM_PROGRAMWRITER_H
#define RELAYOUT_VERIFY_PTX_PROGRAM_PROGRAMWRITER_H

#include "relayout/verify/ptx/interpret/Launch.h"
#include "relayout/verify/ptx/interpret/Value.h"
#include "relayout/verify/ptx/program/Data.h"

#include "llvm/ADT/DenseMap.h"

namespace relayout::ptx {

class ProgramWriter {
public:
  /// Appends to `program`, which has its threads, CTAs and parameters. Unless
  /// there is one CTA and no parameter, their counts are all powers of two.
  explicit ProgramWriter(Program &program);

  /// How many threads a PerThread covers.
  unsigned countThreads() const { return allThreads; }
  /// Says where further instructions come from.
  void setStep(unsigned number, unsigned lineNumber) {
    step = number;
    line = lineNumber;
  }

  /// The low 32 bits of `table`.
  Index index(const PerThread &table);
  /// The same as an Index, plus an offset.
  std::pair<Index, uint32_t> address(const PerThread &table);
  Index condition(const Threads &threads);

  /// The 32 bits from `firstBit` on. Only the bytes set in `bytes` count.
  Word word(const Data &data, unsigned firstBit = 0, unsigned bytes = 0xF);
  Word newWord() { return Word(program.numWords++); }

  /// `ifTrue` in `threads` and `other` in the others.
  Data select(const Threads &threads, const Data &ifTrue, const Data &other,
              unsigned width);

  void append(Op op) {
    program.instructions.push_back({std::move(op), {}, line});
  }
  void append(Op op, const Threads &threads);

  /// The Words that stand for arithmetic on data, each with its step.
  const llvm::DenseMap<uint32_t, unsigned> &computedWords() const {
    return computed;
  }

private:
  using Operator = op::Arithmetic::Operator;

  Index constant(uint32_t value);
  Index arithmetic(Operator kind, Index left, Index right);
  Index withConstant(Operator kind, Index left, uint32_t right);
  Index threadNumber();
  Index linear(ArrayRef<uint32_t> columns);
  std::optional<Index> sumOfParities(const PerThread &table);
  Index decisionTree(const PerThread &table, unsigned first, unsigned bits);
  std::pair<Word, unsigned> sourceOfByte(ArrayRef<Bit> bits);
  Word permute(Word low, Word high, uint32_t selector);

  /// The value that `key` was given before, or else the one that `make` gives.
  template <typename Id, typename Make>
  Id once(std::tuple<unsigned, uint32_t, uint32_t, uint32_t> key, Make make);

  Program &program;
  unsigned allThreads;
  unsigned line = 0;
  unsigned step = 0;
  llvm::DenseMap<std::tuple<unsigned, uint32_t, uint32_t, uint32_t>, uint32_t>
      known;
  llvm::DenseMap<uint32_t, unsigned> computed;
};

} // namespace relayout::ptx

#endif
