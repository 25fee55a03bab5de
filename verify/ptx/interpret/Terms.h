// Computes on Values: exactly where they are known, and else by making terms.

#ifndef RELAYOUT_VERIFY_PTX_INTERPRET_TERMS_H
#define RELAYOUT_VERIFY_PTX_INTERPRET_TERMS_H

#include "relayout/verify/ptx/interpret/Value.h"

#include <deque>

namespace relayout::ptx {

/// Mixes two numbers into one that is very unlikely to come of any other two.
inline uint64_t mix(uint64_t first, uint64_t second) {
  auto scramble = [](uint64_t x) {
    x = (x ^ x >> 32) * 0x9E3779B97F4A7C15;
    x = (x ^ x >> 29) * 0xBF58476D1CE4E5B9;
    return x ^ x >> 32;
  };
  return scramble(scramble(first + 0x632BE59BD9B4E019) + second);
}

/// Where shared memory is taken to lie, for code that depends on it. These are
/// the hardware's addresses: a CTA's number stands above its offsets.
struct Placement {
  static constexpr uint32_t firstAddress = 1024;
  static constexpr unsigned ctaShift = 24;
  static constexpr uint64_t genericWindow = 0x7F00'0000'0000;
};

class Terms {
public:
  /// With `placesShared`, each shared array has an address. Otherwise only its
  /// alignment is known.
  Terms(unsigned threads, unsigned threadsPerCta, bool placesShared)
      : threads(threads), threadsPerCta(threadsPerCta),
        placesShared(placesShared) {}

  const unsigned threads;
  const unsigned threadsPerCta;
  const bool placesShared;
  /// Set once a result has depended on where a shared array lies.
  bool usedPlacement = false;
  /// The step that new terms come from.
  const Step *step = nullptr;

  template <typename Function>
  PerThread tabulate(const Function &valueIn) const {
    return PerThread::tabulate(threads, valueIn);
  }
  /// About how much memory the terms hold.
  size_t countBytes() const { return bytesHeld; }

  static Value anonymous();
  Value baseOf(Region &region, unsigned view = 0);
  /// Completes `term` from its operands, and keeps it.
  Value make(Term term);
  /// A fresh term. Threads with equal `classes` have equal values.
  Value unknown(unsigned bits, PerThread classes);
  /// The same, for what a register may hold in some later iteration.
  Value guess(unsigned bits, PerThread classes, const Term *root = nullptr);
  Value unknownInEach(unsigned bits);

  /// The results are right in `active`, and anything elsewhere.
  Value apply(const Operation &operation, ArrayRef<Value> sources,
              const Threads &active);
  Value choose(const Value &condition, const Value &ifTrue,
               const Value &ifFalse, unsigned bits);
  Value shuffle(const Value &value, const PerThread &sources, unsigned bits);
  Value plus(const Value &value, const PerThread &offset, unsigned bits) const;
  /// Of 64 bits. Joining the two halves gives the value back.
  Value halfOf(const Value &value, bool upper);
  Value both(const Value &first, const Value &second, const Threads &active);
  Value negation(const Value &predicate, const Threads &active);

  /// The address of a shared Base in each thread. Requires `placesShared`.
  PerThread addressOf(const Term &base) const;
  /// 0 or 1 in the threads where a predicate is certain, and otherwise 2.
  static const PerThread &truthOf(const Value &predicate) {
    return predicate.term ? predicate.term->truth : predicate.offset;
  }
  llvm::KnownBits knownBitsOf(const Value &value, unsigned bits) const;

  /// A fingerprint of how each thread's value was computed. Equal names mean
  /// equal values, across threads and across Values; unequal ones mean nothing.
  /// Requires that the value is not anonymous.
  PerThread nameOf(const Value &value) const;
  /// The same, but a fused multiply-add has the name of its two steps.
  PerThread looseNameOf(const Value &value) const;

private:
  Value applyToKnown(const Operation &operation, ArrayRef<Value> sources) const;
  Value sum(const Operation &operation, const Value &left, const Value &right);
  std::optional<Value> applyToPointers(const Operation &operation,
                                       ArrayRef<Value> sources,
                                       const Threads &active);
  std::optional<Value> applyToPlaced(const Operation &operation,
                                     ArrayRef<Value> sources);
  std::optional<Value> applyAboveOffset(const Operation &operation,
                                        ArrayRef<Value> sources);
  Value node(const Operation &operation, ArrayRef<Value> sources);
  llvm::KnownBits knownBitsOf(const Operation &operation,
                              ArrayRef<Value> sources) const;
  PerThread computeName(const Term &term) const;
  std::optional<PerThread> nameOfHalves(const Term &term) const;
  PerThread nameOfOpaque(const Term &term) const;
  PerThread nameOfForwarded(const Term &term) const;
  /// Of names, or of a name and an offset.
  PerThread mixed(const PerThread &first, const PerThread &second,
                  bool commutes = false) const;

  std::deque<Term> all;
  std::map<std::pair<const Region *, unsigned>, const Term *> bases;
  mutable size_t bytesHeld = 0;
  mutable bool isLoose = false;
};

} // namespace relayout::ptx

#endif
