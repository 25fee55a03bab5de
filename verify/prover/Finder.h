// Finds the bytes of one ByteSet in another.
//
// "Some store wrote this byte" has a quantifier that Z3 cannot afford. So the
// Finder lists the locations of a ByteSet, and guesses from the list which
// point is meant. That the guess is right is a lemma without quantifiers.

#ifndef RELAYOUT_VERIFY_PROVER_FINDER_H
#define RELAYOUT_VERIFY_PROVER_FINDER_H

#include "relayout/verify/prover/Batch.h"

namespace relayout::smt {

/// A claim about two points has the second in the point's high half.
constexpr unsigned secondPointShift = 32;
inline Term atSecondPoint(Term term) {
  return compose(term, field(term.pool().point(), secondPointShift, 32));
}

/// Whether a byte of `first` at the first point is a byte of `second` at the
/// second.
Term overlap(const ByteSet &first, const ByteSet &second);

/// Terms of the point of a byte that is wanted.
struct Match {
  Term found;
  /// Where it is found, a point of the other set with the same location.
  Term point;
};

class Finder {
public:
  explicit Finder(Proof &proof) : proof(proof) {}

  /// Adds the lemma that whatever is found is there. That whatever is not found
  /// is absent is true too, but a caller who relies on it must add the lemma.
  Match find(const ByteSet &wanted, const ByteSet &among);

  /// An unproved guess at a point of `set` that has `location`, if such points
  /// are an affine function of the location.
  std::optional<Term> guessPoint(const ByteSet &set, Term location);

  /// The first point of `set` that has `location`, for a witness.
  std::optional<Bits> pointAt(const ByteSet &set, Bits location);

private:
  /// A guard and a location.
  using Shape = std::pair<Term, Term>;

  /// Of a ByteSet's locations without their constant.
  struct Listing {
    llvm::DenseMap<Bits, uint32_t> firstPoints;
    /// The same as a Term of the location, if it is affine.
    std::optional<Term> inverse;
  };
  const Listing &list(const ByteSet &set);

  Proof &proof;
  // Rounds repeat the same addresses, up to a constant, with other contents.
  llvm::DenseMap<Shape, Listing> listings;
  llvm::DenseMap<std::pair<Shape, Shape>, Match> matches;
};

} // namespace relayout::smt

#endif
