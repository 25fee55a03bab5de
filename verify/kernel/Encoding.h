// What a Value is in one thread, for Z3.
//
// Values with one name are one expression. What a buffer held at the launch is
// an unknown function of the address; anything else that is not followed is a
// free variable.

#ifndef RELAYOUT_VERIFY_KERNEL_ENCODING_H
#define RELAYOUT_VERIFY_KERNEL_ENCODING_H

#include "relayout/verify/kernel/Sources.h"
#include "relayout/verify/smt/Context.h"

#include <unordered_map>

namespace relayout::ptx {

class Encoding {
public:
  Encoding(z3::context &context, const Terms &terms)
      : context(context), terms(terms) {}

  z3::expr of(const Value &value, unsigned thread, unsigned bits);
  z3::expr holds(const Value &predicate, unsigned thread) {
    return of(predicate, thread, 1) == context.bv_val(1, 1);
  }

  /// The Inputs that have been encoded: places in the grid, and parameters.
  std::vector<std::pair<const Term *, z3::expr>> inputs;

private:
  /// These require that the term's sources are encoded.
  z3::expr build(const Term &term, unsigned thread, uint64_t name);
  z3::expr apply(const Term &term, unsigned thread, uint64_t name);
  z3::expr variableNamed(uint64_t name, unsigned bits) const;

  z3::context &context;
  const Terms &terms;
  std::unordered_map<uint64_t, z3::expr> known;
};

} // namespace relayout::ptx

#endif
