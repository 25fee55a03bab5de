// What each PTX instruction that one thread computes alone does to integers.

#ifndef RELAYOUT_VERIFY_PTX_DECODE_OPERATIONS_H
#define RELAYOUT_VERIFY_PTX_DECODE_OPERATIONS_H

#include "relayout/verify/ptx/syntax/Syntax.h"

#include <array>
#include <functional>

namespace relayout::ptx {

using Integers = std::array<uint64_t, 4>;

/// The low bits of `value`, extended to 64 as `type` says.
inline uint64_t extend(uint64_t value, Type type) {
  unsigned unused = 64 - type.bits;
  return type.kind == Type::Signed ? int64_t(value << unused) >> unused
                                   : value << unused >> unused;
}

struct Operation {
  /// How the operation carries over from integers to data and pointers.
  enum class Family : uint8_t {
    /// Each result bit is zero, or a bit of the first `movedOperands`.
    Move,
    /// The same function of the operands at every bit.
    Logic,
    Add,
    Subtract,
    /// The low half of a product, or all of it.
    Multiply,
    Compare,
    Other,
  };

  /// What the solver knows it as. It takes any other for an unknown function,
  /// unless that is a Move by known amounts.
  enum class Meaning : uint8_t {
    Other,
    Add,
    Subtract,
    Multiply,
    MultiplyHigh,
    Divide,
    Remainder,
    Negate,
    Least,
    Greatest,
    And,
    Or,
    Xor,
    Not,
    ShiftLeft,
    ShiftRight,
    Convert,
    Compare,
    /// The second operand above the first, and the upper half of one.
    Join,
    UpperHalf,
  };

  Family family;
  Type result;
  SmallVector<Type, 4> operands;
  /// On operands that are extended to 64 bits as their types say.
  std::function<uint64_t(const Integers &)> function;
  unsigned movedOperands = 1;
  Meaning meaning = Meaning::Other;
  /// Equal for operations that are the same function.
  uint64_t identity = 0;

  /// A value of the last operand for which a GPU gives no certain result.
  struct Undefined {
    uint64_t value;
    StringRef why;
  };
  std::optional<Undefined> undefined;
  /// Whether the last two operands must be under 256.
  bool limitsFields = false;

  /// Ignores the bits of each operand beyond its type.
  uint64_t evaluate(Integers values) const {
    for (size_t i = 0; i < operands.size(); ++i)
      values[i] = extend(values[i], operands[i]);
    return extend(function(values), {Type::Untyped, result.bits});
  }

  /// For a Move, given its other operands: where each result bit comes from, as
  /// 1 + 64 * operand + bit, or 0 if it is zero.
  std::array<uint8_t, 64> sourcesOfBits(Integers controls) const;
  /// For a comparison, its results for less, equal and greater, as bits 0 to 2.
  unsigned outcomes() const {
    return evaluate({0, 1}) | evaluate({1, 1}) << 1 | evaluate({1, 0}) << 2;
  }
};

/// Null unless the whole spelling is a known operation on integers. The result
/// lives as long as the process, and equal spellings give the same one.
const Operation *findOperation(StringRef spelling);

/// The operation with this spelling, such as "add.u32", which must be known.
/// Three more are known here: "join.b64" of two halves, "upper.b64" for one,
/// and "cvt" between any two integer types.
const Operation &operationNamed(StringRef spelling);

/// The same for a mnemonic and a width, unsigned.
inline const Operation &operationNamed(StringRef mnemonic, unsigned bits) {
  return operationNamed(bits == 1 ? formatted("{}.pred", mnemonic)
                                  : formatted("{}.u{}", mnemonic, bits));
}
const Operation &conversion(Type from, unsigned toBits);

/// What `shfl.sync` does in one lane.
struct ShuffleSource {
  unsigned lane;
  bool inRange;
};
enum class ShuffleMode : uint8_t { Up, Down, Butterfly, Indexed };
ShuffleSource shuffleSource(ShuffleMode mode, unsigned lane, uint32_t operand,
                            uint32_t clampAndSegment);

} // namespace relayout::ptx

#endif
