// What each PTX instruction that one thread computes alone does to integers.

#ifndef RELAYOUT_VERIFY_PTX_OPERATIONS_H
#define RELAYOUT_VERIFY_PTX_OPERATIONS_H

#include "relayout/verify/ptx/Syntax.h"

#include <array>
#include <functional>

namespace relayout::ptx {

using Integers = std::array<uint64_t, 4>;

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

  Family family;
  Type result;
  SmallVector<Type, 4> operands;
  /// On operands that are extended to 64 bits as their types say.
  std::function<uint64_t(const Integers &)> function;
  unsigned movedOperands = 1;

  /// A value of the last operand for which a GPU gives no certain result.
  struct Undefined {
    uint64_t value;
    StringRef why;
  };
  std::optional<Undefined> undefined;

  /// Ignores the bits of each operand beyond its type.
  uint64_t evaluate(Integers values) const;
};

/// The low bits of `value`, extended to 64 as `type` says.
uint64_t extend(uint64_t value, Type type);

bool isOperation(StringRef mnemonic);

/// Takes the modifiers that it understands. Nothing if the form is unknown.
std::optional<Operation> decodeOperation(StringRef mnemonic,
                                         Modifiers &modifiers);

Operation addition(Type type);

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
