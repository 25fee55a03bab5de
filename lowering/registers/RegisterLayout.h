// The planner's view of data in registers: bytes in 32-bit words.

#ifndef RELAYOUT_LOWERING_REGISTERS_REGISTERLAYOUT_H
#define RELAYOUT_LOWERING_REGISTERS_REGISTERLAYOUT_H

#include "relayout/core/TensorType.h"

namespace relayout {

inline bool isZero(Columns matrix) {
  return llvm::all_of(matrix, [](Bits column) { return !column; });
}

/// Which byte of the tensor each thread holds in each of its slots. A slot is a
/// byte of a thread's registers: slot 6 is byte 2 of word 1.
///
/// Every bit of a slot's number and of a thread's has a vector, and the byte
/// held is the XOR of the vectors of the bits that are set. With slot vectors
/// (1, 2, 64) and lane vectors (4, 8, 16, 32, 128), slot 6 of lane 3 holds byte
/// 2 ^ 64 ^ 4 ^ 8 = 78.
///
/// Working on bytes makes all element widths one problem. The vectors may be in
/// any coordinates, addresses included, as long as layouts that meet share
/// them.
struct RegisterLayout {
  static constexpr unsigned maxByteBits = 2;

  /// The vectors of a byte's place in its word, then of the word's number.
  BitMatrix slots;
  /// Under 2 if only the low end of each word is in use.
  unsigned byteBits = 0;
  /// The vectors of the lane bits, the warp bits, and then the uniform bits:
  /// the CTA id and a view's origin.
  BitMatrix threads;

  RegisterLayout() = default;
  RegisterLayout(Columns bytes, Columns words, Columns threads)
      : slots(concat({bytes, words})), byteBits(bytes.size()),
        threads(threads) {}

  /// A vector's low bits name a byte of an element, and the rest the element.
  static RegisterLayout of(const TensorType &distributed);

  Columns bytes() const { return Columns(slots).take_front(byteBits); }
  Columns words() const { return Columns(slots).drop_front(byteBits); }
  size_t numWords() const { return unitVector(words().size()); }

  /// The same layout in other coordinates; `map` must be linear.
  template <typename Map> RegisterLayout mapped(const Map &map) const {
    RegisterLayout result = *this;
    for (Bits &vector : llvm::concat<Bits>(result.slots, result.threads))
      vector = map(vector);
    return result;
  }
};

/// Some consecutive coordinates of a vector.
struct VectorField {
  unsigned first;
  unsigned count;

  constexpr Bits mask() const { return lowMask(count) << first; }
  constexpr Bits of(Bits vector) const { return (vector & mask()) >> first; }
  constexpr Bits without(Bits vector) const { return vector & ~mask(); }
  /// The vector that has `value` here, and nothing elsewhere.
  constexpr Bits holding(Bits value) const { return value << first; }
};

// No tensor needs more than 52 coordinates (core/Limits.h). Two fields use the
// rest, so that every linear step carries them along at no cost.

/// The XOR of two CTAs' numbers: the one that wants a byte, and the one that
/// has it. Zero for a byte in the CTA's own memory.
constexpr VectorField ctaDistance{52, 4};
/// Whose copy a byte is, when each warp has a copy of its own.
constexpr VectorField warpCopy{56, 8};

inline bool crossesCtas(Columns vectors) {
  return llvm::any_of(vectors,
                      [](Bits vector) { return ctaDistance.of(vector); });
}

/// `vector` in other coordinates. Each CTA lays out its own memory alike, so
/// the distance to it stays as it is.
inline Bits inBasis(const Span &basis, Bits vector) {
  return basis.coordinatesOf(ctaDistance.without(vector)) |
         (vector & ctaDistance.mask());
}

inline std::optional<Bits> firstOutside(const Span &span, Columns vectors) {
  for (Bits vector : vectors)
    if (!span.contains(vector))
      return vector;
  return std::nullopt;
}

/// Where the lane and warp bits end among a RegisterLayout's thread bits.
struct ThreadBits {
  unsigned lane = 0;
  unsigned warp = 0;

  /// The bits that tell the threads of one CTA apart.
  unsigned local() const { return lane + warp; }

  Columns lanesOf(const RegisterLayout &layout) const {
    return Columns(layout.threads).take_front(lane);
  }
  Columns localOf(const RegisterLayout &layout) const {
    return Columns(layout.threads).take_front(local());
  }
};

/// Whether groups of threads that differ only in their first `groupBits` thread
/// bits already hold in `source` all that they hold in `destination`.
bool staysInGroup(const RegisterLayout &source,
                  const RegisterLayout &destination, unsigned groupBits);

/// Finds thread vectors that selects alone can give to both of two layouts.
class Aligner {
public:
  Aligner(const RegisterLayout &source, const RegisterLayout &destination);

  /// A vector that differs from `ofSource` by source slots, and from
  /// `ofDestination` by destination slots.
  std::optional<Bits> meet(Bits ofSource, Bits ofDestination) const;

  /// Where all pairs of thread vectors meet. With these on both sides, what
  /// stays in its thread is the same words in every thread.
  std::optional<BitMatrix> meetAll() const;

private:
  const RegisterLayout &source;
  const RegisterLayout &destination;
  Span slots;
};

} // namespace relayout

#endif
