// Where each bit of a register comes from.

#ifndef RELAYOUT_VERIFY_PTX_PROGRAM_DATA_H
#define RELAYOUT_VERIFY_PTX_PROGRAM_DATA_H

#include "relayout/core/Program.h"

#include <array>

namespace relayout::ptx {

/// Where one bit of data comes from.
struct Bit {
  enum Kind : uint32_t {
    Zero,
    One,
    /// Undefined, or otherwise no part of the tensor.
    Junk,
    /// The result of arithmetic on data; `source` is the step.
    Computed,
    /// Bit `source` % 32 of Word `source` / 32.
    OfWord,
  };
  Kind kind : 3 = Zero;
  uint32_t source : 29 = 0;

  bool isConstant() const { return kind <= One; }
  bool operator==(const Bit &) const = default;
};

/// A register that depends on the tensor's contents.
using Data = std::array<Bit, 64>;

/// `width` copies of `bit`, and then zeros.
Data filledWith(Bit bit, unsigned width);
Data dataOf(Word word);
Data dataOf(uint64_t constant);

/// Copies `count` bits.
void copyBits(const Data &from, unsigned fromBit, Data &to, unsigned toBit,
              unsigned count);

} // namespace relayout::ptx

#endif
