// Appends instructions to a Program, sharing and folding as it goes.

#ifndef RELAYOUT_LOWERING_BUILDER_PROGRAMBUILDER_H
#define RELAYOUT_LOWERING_BUILDER_PROGRAMBUILDER_H

#include "relayout/core/Program.h"
#include "relayout/core/Transfer.h"

#include "llvm/ADT/DenseMap.h"

namespace relayout {

using Words = std::vector<Word>;

/// A linear function of the thread bits, as RegisterLayout orders them.
struct ThreadFunction {
  /// Absent if the function is zero.
  std::optional<Index> value;
  /// The bits that some thread sets.
  uint32_t support = 0;
};

/// The part of a byte selector that depends on the thread.
struct SelectorVariation {
  /// For each thread bit, what it XORs into the selector.
  BitMatrix columns;
  /// If all columns that are not zero are equal: their value, and which they
  /// are. There are then two selectors, and a parity chooses between them.
  bool isBinary = true;
  uint16_t flip = 0;
  Bits parityMask = 0;

  explicit SelectorVariation(BitMatrix columns = {});
};

class ProgramBuilder {
public:
  using Operator = op::Arithmetic::Operator;
  static constexpr uint16_t takeLow = 0x3210;
  static constexpr uint16_t takeHigh = 0x7654;

  ProgramBuilder(const Transfer &transfer, ArrayRef<ParameterRange> parameters);

  Index ctaId() const { return fields[1].source; }
  Index constant(uint32_t value);
  Index arithmetic(Operator kind, Index left, Index right);
  Index arithmetic(Operator kind, Index left, uint32_t right) {
    return arithmetic(kind, left, constant(right));
  }
  /// Column i, of at most 32 bits, is the value at thread bit i.
  ThreadFunction linear(Columns columns);
  /// `function` XOR `offset`.
  Index affine(const ThreadFunction &function, uint32_t offset);

  Words inputs(unsigned count);

  /// The cheapest of a copy, a select and a permute that picks bytes as
  /// op::Permute does, with a selector that varies from `selector` at thread 0.
  Word gather(Word low, Word high, uint16_t selector,
              const SelectorVariation &variation);

  Word shuffle(op::Shuffle::Mode mode, Word value, Index lane);
  Word moveLanes(op::MoveLanes::Kind kind, Word value, uint64_t control);
  std::pair<Word, Word> swapLanes(unsigned laneBit, Word first, Word second);
  Word moveMatrix(Word value);
  AccessWords load(const Access &access, std::optional<Index> guard = {},
                   ArrayRef<Word> otherwise = {});
  void store(const Access &access, ArrayRef<Word> values,
             std::optional<Index> guard = {});
  void barrier(Scope scope);

  /// Declares that shared address 0 must be aligned to `bytes`.
  void requireAlignment(uint32_t bytes);
  /// Declares that the Program uses `bytes` bytes of scratch.
  void useScratch(uint32_t bytes);

  Program finish(Words outputs) &&;

private:
  /// A gather with at most two selectors: for even and for odd parity.
  struct Recipe {
    std::array<Word, 2> operands;
    std::array<uint16_t, 2> selectors;
    Bits parityMask;
  };

  /// Some of the thread bits: `count` bits of `source`, from bit `shift` up.
  struct Field {
    Index source;
    unsigned shift;
    unsigned count;
  };

  Index newIndex() { return Index(program.numIndices++); }
  Word newWord();
  template <typename Result, typename... Operands>
  Word appendWord(Operands... operands);
  void append(Op op, std::optional<Index> guard = {});

  void appendTerms(const Field &field, Columns columns,
                   SmallVector<Index, 8> &terms);
  Index parityOf(Bits mask);
  /// A selector of four nibbles, as the target spells it.
  uint32_t spell(uint16_t selector) const;
  std::optional<Recipe> bypass(const Recipe &recipe, unsigned operands) const;
  Word emit(const Recipe &recipe);

  Program program;
  SmallVector<Field, 4> fields;
  llvm::DenseMap<uint64_t, Index> constants;
  llvm::DenseMap<std::tuple<Operator, Index, Index>, Index> expressions;
  llvm::DenseMap<Bits, Index> parities;
  llvm::DenseMap<std::pair<Bits, uint32_t>, Index> binarySelectors;
  std::vector<std::optional<Recipe>> recipes;
};

} // namespace relayout

#endif
