// Linear algebra over GF(2), on machine words. Addition is XOR.

#ifndef RELAYOUT_CORE_GF2_H
#define RELAYOUT_CORE_GF2_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <array>
#include <bit>
#include <cstdint>
#include <optional>

namespace relayout {

/// A vector of up to 64 dimensions: bit i is coordinate i.
using Bits = uint64_t;

/// A matrix, as its columns: column i is the image of input bit i. The inline
/// capacity covers real layouts, so the algebra stays off the heap.
using BitMatrix = llvm::SmallVector<Bits, 24>;
using Columns = llvm::ArrayRef<Bits>;

constexpr Bits unitVector(unsigned index) { return Bits(1) << index; }
constexpr Bits lowMask(unsigned count) {
  return count >= 64 ? ~Bits(0) : unitVector(count) - 1;
}
constexpr bool parity(Bits vector) { return std::popcount(vector) & 1; }

/// The product of `matrix` and `vector`, which has no bit past the last column.
inline Bits multiply(Columns matrix, Bits vector) {
  Bits result = 0;
  for (; vector; vector &= vector - 1)
    result ^= matrix[std::countr_zero(vector)];
  return result;
}

/// The matrix that applies `inner` and then `outer`.
BitMatrix multiply(Columns outer, Columns inner);

BitMatrix identityMatrix(unsigned size);

/// The columns of all `parts`, in order.
BitMatrix concat(std::initializer_list<Columns> parts);

/// The subspace spanned by a growing list of at most 64 generators.
class Span {
public:
  Span() = default;
  explicit Span(Columns generators) { add(generators); }

  /// Appends a generator, and returns whether the subspace grew.
  bool add(Bits generator) {
    bool grew = extend(generator);
    numGenerators += !grew;
    return grew;
  }
  void add(Columns generators) {
    for (Bits generator : generators)
      add(generator);
  }

  /// Like `add`, but a vector already inside does not count as a generator.
  bool extend(Bits vector) {
    Row row = eliminate(vector);
    if (!row.vector)
      return false;
    assert(numGenerators < 64 && "a combination must fit in a word");
    row.combination |= unitVector(numGenerators++);
    Bits pivot = row.vector & -row.vector;
    if (support & pivot)
      for (Row &other : rows)
        if (other.vector & pivot)
          other ^= row;
    pivots |= pivot;
    support |= row.vector;
    rowOfPivot[std::countr_zero(pivot)] = rows.size();
    rows.push_back(row);
    return true;
  }

  unsigned dimension() const { return rows.size(); }

  /// The representative of `vector` modulo the subspace. Linear in `vector`,
  /// and zero exactly on the subspace.
  Bits reduce(Bits vector) const { return eliminate(vector).vector; }
  bool contains(Bits vector) const { return !reduce(vector); }
  bool contains(Columns vectors) const {
    return llvm::all_of(vectors, [&](Bits vector) { return contains(vector); });
  }

  /// Which generators sum to `vector`: bit i stands for generator i. Linear in
  /// `vector`, and never uses a generator that earlier ones could replace.
  std::optional<Bits> solve(Bits vector) const {
    Row row = eliminate(vector);
    return row.vector ? std::nullopt : std::optional(row.combination);
  }

  /// `solve`, for a vector that must lie in the subspace.
  Bits coordinatesOf(Bits vector) const {
    Row row = eliminate(vector);
    assert(!row.vector && "the vector is outside the subspace");
    return row.combination;
  }

private:
  struct Row {
    Bits vector;
    Bits combination;

    void operator^=(const Row &other) {
      vector ^= other.vector;
      combination ^= other.combination;
    }
  };

  // Each row has a pivot bit that no other row has, so a vector's own bits say
  // which rows it needs. Layouts are sparse, and most vectors need one.
  Row eliminate(Bits vector) const {
    Row result{vector, 0};
    for (Bits hits = vector & pivots; hits; hits &= hits - 1)
      result ^= rows[rowOfPivot[std::countr_zero(hits)]];
    return result;
  }

  llvm::SmallVector<Row, 24> rows;
  std::array<uint8_t, 64> rowOfPivot{};
  Bits pivots = 0;
  /// Has every bit that a row has.
  Bits support = 0;
  unsigned numGenerators = 0;
};

inline unsigned rank(Columns matrix) { return Span(matrix).dimension(); }

/// The `candidates`, in order, that each enlarge the span of `base` and of
/// those taken before them.
BitMatrix complement(Columns base, Columns candidates);

/// The `vectors` that are no sum of earlier ones.
inline BitMatrix basisOf(Columns vectors) { return complement({}, vectors); }

/// A basis of the inputs that `matrix` sends to zero. Each basis vector has a
/// different highest bit.
BitMatrix kernel(Columns matrix);

/// A basis of the vectors that both `preferred` and `other` span. Columns of
/// `preferred` that qualify appear unchanged and in order.
BitMatrix intersection(Columns preferred, Columns other);

} // namespace relayout

#endif
