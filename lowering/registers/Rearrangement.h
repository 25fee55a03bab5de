// Moves bytes within each thread, by selects and byte permutes.
//
// A select or a permute, here called a gather, reads two words. Each result of
// a 4x4 byte transpose reads four, so it takes two levels of gathers:
//
//     source          bottom level     top level
//     a0 a1 a2 a3     a0 a1 c0 c1      a0 b0 c0 d0
//     b0 b1 b2 b3     b0 b1 d0 d1      a1 b1 c1 d1
//     c0 c1 c2 c3     a2 a3 c2 c3      a2 b2 c2 d2
//     d0 d1 d2 d3     b2 b3 d2 d3      a3 b3 c3 d3
//
// Each word in the middle serves two results, so that is 8 permutes, not 12.

#ifndef RELAYOUT_LOWERING_REGISTERS_REARRANGEMENT_H
#define RELAYOUT_LOWERING_REGISTERS_REARRANGEMENT_H

#include "relayout/lowering/Cost.h"
#include "relayout/lowering/builder/ProgramBuilder.h"
#include "relayout/lowering/registers/RegisterLayout.h"

namespace relayout {

/// A network that takes one layout to another whose data each thread holds.
///
/// Over its four bytes and all threads, a result word reads from 2^n source
/// words. A gather reads two, so the network has n levels, each of which halves
/// that number. Levels are packed so that neighbouring words share them, as in
/// a butterfly. Renaming words is free, so n = 0 costs at most one permute.
class Rearrangement {
public:
  /// Requires `staysInGroup(from, to, 0)`.
  Rearrangement(const RegisterLayout &from, const RegisterLayout &to);

  Work work() const;

  /// The number of levels that emit anything.
  unsigned depth() const;

  /// If this is one level that depends on one parity of thread bits, those
  /// bits; otherwise zero.
  Bits soleParity() const;

  Words build(ProgramBuilder &builder, Words source) const;

private:
  /// Makes each word of a level from two words of the level below.
  struct Level {
    /// For each bit of a word's number: what it XORs into the number of the
    /// low operand (shifted left by 2) and into the place of every byte.
    BitMatrix operands;
    /// The XOR of the two operands' numbers.
    Bits partner = 0;
    uint16_t selector = 0;
    /// What each thread bit XORs into the selector.
    BitMatrix variation;

    size_t numGathers() const;
    bool keepsWordsWhole() const;
  };

  class LevelFinder;

  /// From the result down to the source.
  SmallVector<Level, 3> levels;
  /// From a result word's number to that of a distinct word of the top level.
  BitMatrix resultWords;
};

} // namespace relayout

#endif
