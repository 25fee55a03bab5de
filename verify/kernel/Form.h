// Writes an address as a sum, so that most can be compared without a solver.
//
// Let x be unknown. Threads 0, 1 and 2 each store 4 bytes at 4 * (96 * x +
// tid):
//
//     unknown part  384 * x, the same in all three      constants  0, 4, 8
//
// Addresses with the same unknown part are one family, and meet only where
// their constants do. Had each thread its own x, they would be three families.
// They still could not meet, since the constants differ modulo the stride, 384.

#ifndef RELAYOUT_VERIFY_KERNEL_FORM_H
#define RELAYOUT_VERIFY_KERNEL_FORM_H

#include "relayout/verify/ptx/interpret/Terms.h"

namespace relayout::ptx {

struct Form {
  /// A fingerprint of the unknown part, or 0 if there is none.
  PerThread family;
  /// Signed.
  PerThread constant;
  /// The unknown part is a multiple of `stride`, from `least` to `greatest`.
  uint64_t stride = 0;
  double least = 0, greatest = 0;
  /// A fingerprint of the buffers' addresses in it. In an offset they cancel.
  uint64_t pointers = 0;

  bool isBounded() const { return least > -0x1p31 && greatest < 0x1p31; }
};

/// Arithmetic in 32 bits is taken not to wrap before it is widened. What a
/// bounded Form says of the low 32 bits holds without that.
class Forms {
public:
  explicit Forms(const Terms &terms) : terms(terms) {}

  /// Of an offset into a region.
  Form ofOffset(const Value &offset);

private:
  Form of(const Value &value, unsigned bits) const;
  Form ofTerm(const Term &term) const;
  std::optional<Form> ofLogic(const Term &term) const;
  Form ofChoice(const Term &term) const;
  Form atom(const Term &term) const;
  Form sum(const Form &first, const Form &second) const;
  Form scaled(const Form &form, const PerThread &factor) const;
  template <typename Function>
  PerThread combine(const PerThread &first, const PerThread &second,
                    Function function) const;

  const Terms &terms;
  std::map<const Term *, Form> known;
};

} // namespace relayout::ptx

#endif
