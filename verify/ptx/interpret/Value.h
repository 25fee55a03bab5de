// What a register holds, in every thread at once.
//
// A Value is a term, which is not known, plus an offset that is known in each
// thread. With `p` a pointer parameter and four threads:
//
//     %tid.x                  no term      + (0, 1, 2, 3)
//     p + 4 * %tid.x          p            + (0, 4, 8, 12)
//     p[%tid.x] + 1           load(that)   + (1, 1, 1, 1)

#ifndef RELAYOUT_VERIFY_PTX_INTERPRET_VALUE_H
#define RELAYOUT_VERIFY_PTX_INTERPRET_VALUE_H

#include "relayout/core/GF2.h"
#include "relayout/verify/ptx/decode/Code.h"
#include "relayout/verify/ptx/interpret/Launch.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/Support/KnownBits.h"

#include <memory>

namespace relayout::ptx {

/// A set of threads. They are numbered through one CTA, then through the CTAs
/// of the cluster, and then through the values of a device function's
/// parameters.
using Threads = llvm::BitVector;

/// An integer that is known in every thread.
class PerThread {
public:
  PerThread(uint64_t value = 0) : common(value) {}

  /// `valueIn(thread)` for each of `count` threads.
  template <typename Function>
  static PerThread tabulate(unsigned count, const Function &valueIn) {
    auto values = std::make_shared_for_overwrite<uint64_t[]>(count);
    PerThread table(values[0] = valueIn(0));
    uint64_t differences = 0;
    for (unsigned thread = 1; thread < count; ++thread)
      differences |= (values[thread] = valueIn(thread)) ^ table.common;
    if (differences)
      table.values = std::move(values);
    return table;
  }

  bool isUniform() const { return !values; }
  bool isZero() const { return !values && !common; }
  /// Tables that were made apart may be equal, and yet not the same.
  bool operator==(const PerThread &) const = default;
  uint64_t operator[](unsigned thread) const {
    return values ? values[thread] : common;
  }

  /// Whether `test` holds of the value in all `threads`, which are not none.
  template <typename Test> bool allOf(const Threads &threads, Test test) const {
    if (isUniform())
      return test(common);
    return llvm::all_of(threads.set_bits(),
                        [&](unsigned thread) { return test(values[thread]); });
  }
  bool isUniformIn(const Threads &threads) const {
    return allOf(threads, [first = (*this)[threads.find_first()]](
                              uint64_t each) { return each == first; });
  }

private:
  uint64_t common;
  std::shared_ptr<const uint64_t[]> values;
};

/// A piece of memory that addresses are relative to.
struct Region {
  enum Kind : uint8_t {
    Shared,
    /// Behind a pointer parameter, or a variable.
    Global,
    /// A thread's own: local memory, and the parameters of calls.
    Private,
    /// One of the entry's parameters.
    Parameter,
    /// Tensor memory. A "byte" of it is one column of 16 lanes.
    Tensor,
  };
  Kind kind;
  std::string name;
  std::optional<uint64_t> bytes;
  uint64_t alignment = 1;
  /// Its place in the CTA's shared memory, or its first register if private.
  uint32_t start = 0;
  /// The entry's parameter that it is, or that points to it, and where in that.
  std::optional<unsigned> parameter;
  uint32_t field = 0;
  /// A parameter of 64 bits may be an integer, until it is used as an address.
  bool isSurelyPointer = true;
  bool isDynamic = false;
};

struct Term;

/// Its width is that of the register, and it wraps there.
struct Value {
  const Term *term = nullptr;
  PerThread offset;

  bool isKnown() const { return !term; }
  bool isAlways(uint64_t wanted) const {
    return !term && offset == PerThread(wanted);
  }
};

inline Value known(PerThread table) { return {nullptr, std::move(table)}; }

/// What a term is not known without.
enum Dependence : uint8_t {
  /// The cluster's number along x. The next two bits are for y and z.
  OnGridX = 1,
  OnGrid = 7,
  /// What global memory holds at the launch, or an argument that may be
  /// anything.
  OnInput = 8,
  /// A parameter that was given no value.
  OnMissing = 16,
  /// Something that is not followed exactly, so that the term may seem to take
  /// values that it never does.
  OnGuess = 32,
  /// A load or an atomic of what others may write at any time.
  OnFlag = 64,
  /// Of the guesses, one at the later iterations of a loop.
  OnLoop = 128,
};

/// A byte that a load took from shared memory: byte `byte` of `value` in
/// `thread`.
struct StoredByte {
  const Value *value;
  uint16_t thread;
  uint8_t byte;
  uint8_t valueBytes;
};

struct Term {
  enum Kind : uint8_t {
    /// Data that nobody has asked about, so that it is not worth following.
    Anonymous,
    /// Where `region` starts.
    Base,
    /// The same in every thread, and below `tag` if that is not 0.
    Input,
    /// A device function's source word `tag`.
    InputWord,
    /// Anything, but equal in threads where the operand is.
    Unknown,
    /// A register that nothing has written.
    Unset,
    Apply,
    /// The third operand ? the first : the second.
    Choice,
    /// The first operand, in the thread that the second names.
    Shuffle,
    /// movmatrix of the operand.
    Transpose,
    /// From the address that is the first operand, as memory was at the time
    /// that
    /// is the second. If that is as at the launch, it has its `region`. It is
    /// the part at byte `part` of the Touch `tag`.
    Load,
    /// A Load whose `bytes` are known, for one thread after another.
    Forwarded,
    /// Of all the operands of an action::Opaque, and then one of its results.
    Opaque,
    Result,
  };
  /// How a Base is spelled.
  enum View : uint8_t { Generic = 1, Mapped = 2 };

  Kind kind;
  uint8_t bits = 64;
  uint8_t dependsOn = 0;
  uint8_t view = 0;
  uint32_t id = 0;
  uint32_t tag = 0;
  uint32_t part = 0;
  const Step *step = nullptr;
  const Operation *operation = nullptr;
  Region *region = nullptr;
  /// The Base, or the loaded pointer, that this is an offset from.
  const Term *root = nullptr;
  SmallVector<Value, 0> operands;
  std::vector<StoredByte> bytes;
  /// What holds in every thread.
  llvm::KnownBits knownBits{0};
  /// For a predicate: 0 or 1 where that is certain, and otherwise 2.
  PerThread truth = 2;
  /// See `Terms::nameOf` and `looseNameOf`.
  mutable std::array<std::optional<PerThread>, 2> names;
};

inline unsigned dependenceOf(const Value &value) {
  return value.term ? value.term->dependsOn : 0;
}
inline bool isKind(const Value &value, Term::Kind kind) {
  return value.term && value.term->kind == kind;
}

/// A term that `value` is made of, and that brings in `dependence` by itself.
const Term *blame(const Value &value, unsigned dependence);
/// The parameter without a value that `value` depends on.
std::optional<Field> missingFrom(const Value &value);

/// Whether the solver knows what an Apply of these operands gives.
inline bool isFollowedExactly(const Operation &operation,
                              ArrayRef<Value> operands) {
  return operation.meaning != Operation::Meaning::Other ||
         (operation.family == Operation::Family::Move &&
          llvm::all_of(operands.drop_front(operation.movedOperands),
                       std::mem_fn(&Value::isKnown)));
}

/// Calls `visit` with the terms that `term` is computed from.
void forEachOperand(const Term &term,
                    llvm::function_ref<void(const Term &)> visit);

/// Calls `visit` with `root` and all that it needs, operands first, and skips
/// those that are done. Chains of terms are too long for recursion.
void visitInOrder(const Term &root,
                  llvm::function_ref<bool(const Term &)> isDone,
                  llvm::function_ref<void(const Term &)> visit);

} // namespace relayout::ptx

#endif
