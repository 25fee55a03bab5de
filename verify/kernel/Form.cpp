#include "relayout/verify/kernel/Form.h"

#include <numeric>

namespace relayout::ptx {

using Meaning = Operation::Meaning;

/// Beyond any bound that matters, and far from overflowing a double.
constexpr double unbounded = 0x1p64;

template <typename Function>
PerThread Forms::combine(const PerThread &first, const PerThread &second,
                         Function function) const {
  auto in = [&](unsigned thread) -> uint64_t {
    return function(first[thread], second[thread]);
  };
  return first.isUniform() && second.isUniform() ? in(0) : terms.tabulate(in);
}

Form Forms::sum(const Form &first, const Form &second) const {
  return {combine(first.family, second.family, std::plus()),
          combine(first.constant, second.constant, std::plus()),
          std::gcd(first.stride, second.stride),
          first.least + second.least,
          first.greatest + second.greatest,
          first.pointers + second.pointers};
}

Form Forms::scaled(const Form &form, const PerThread &factor) const {
  Form result{combine(form.family, factor, std::multiplies()),
              combine(form.constant, factor, std::multiplies()),
              0,
              unbounded,
              -unbounded,
              form.pointers * (factor.isUniform() ? factor[0] : 3)};
  for (unsigned thread = 0; thread < (factor.isUniform() ? 1 : terms.threads);
       ++thread) {
    auto times = int64_t(factor[thread]);
    bool overflows = false;
    uint64_t stride = llvm::SaturatingMultiply<uint64_t>(
        form.stride, times < 0 ? -factor[thread] : times, &overflows);
    result.stride = std::gcd(result.stride, overflows ? 1 : stride);
    for (double end : {form.least, form.greatest}) {
      end = std::clamp(end * double(times), -unbounded, unbounded);
      result.least = std::min(result.least, end);
      result.greatest = std::max(result.greatest, end);
    }
  }
  return result;
}

Form Forms::atom(const Term &term) const {
  Form form{terms.nameOf({&term})};
  if (term.kind == Term::Base && term.region->isSurelyPointer) {
    form.pointers = mix(uintptr_t(term.region), term.view);
    return form;
  }
  form.stride =
      unitVector(std::min(term.knownBits.countMinTrailingZeros(), 62U));
  uint64_t greatest = term.kind == Term::Input && term.tag
                          ? term.tag - 1
                          : term.knownBits.getMaxValue().getZExtValue();
  // A larger one may be negative.
  bool isSmall = greatest < unitVector(31);
  form.least = isSmall ? double(term.knownBits.getMinValue().getZExtValue())
                       : -unbounded;
  form.greatest = isSmall ? double(greatest) : unbounded;
  return form;
}

Form Forms::of(const Value &value, unsigned bits) const {
  Form offset{.constant = combine(value.offset, bits,
                                  [](uint64_t number, unsigned width) {
                                    return llvm::SignExtend64(number, width);
                                  })};
  return value.term ? sum(known.at(value.term), offset) : offset;
}

// (128 * x + 5) ^ 64 is 128 * x + (5 ^ 64): the constant keeps to bits that the
// term leaves clear.
std::optional<Form> Forms::ofLogic(const Term &term) const {
  bool swaps = term.operands[0].isKnown();
  const Value &value = term.operands[swaps], &mask = term.operands[!swaps];
  if (!value.term)
    return std::nullopt;
  Meaning meaning = term.operation->meaning;
  if (mask.term) {
    bool areDisjoint =
        meaning != Meaning::And && llvm::KnownBits::haveNoCommonBitsSet(
                                       terms.knownBitsOf(value, term.bits),
                                       terms.knownBitsOf(mask, term.bits));
    return areDisjoint
               ? std::optional(sum(of(value, term.bits), of(mask, term.bits)))
               : std::nullopt;
  }
  uint64_t clear = lowMask(value.term->knownBits.countMinTrailingZeros());
  llvm::KnownBits bits = terms.knownBitsOf(value, term.bits);
  bool staysLow = true, isDisjoint = meaning != Meaning::And;
  for (unsigned thread = 0; thread < terms.threads; ++thread) {
    uint64_t changed =
        (meaning == Meaning::And ? ~mask.offset[thread] : mask.offset[thread]) &
        lowMask(term.bits);
    staysLow &= !(changed & ~clear);
    isDisjoint &= !(changed & ~bits.Zero.getZExtValue());
  }
  if (isDisjoint)
    return sum(of(value, term.bits), of(mask, term.bits));
  // With x below 4, x ^ 13 is 12 + (x ^ 1): all threads have one of four
  // unknowns.
  if (uint64_t open = bits.getMaxValue().getZExtValue();
      !staysLow && meaning != Meaning::And && open < unitVector(31)) {
    Form form{
        combine(terms.nameOf(value), mask.offset,
                [&](uint64_t name, uint64_t other) {
                  return mix(mix(name, term.operation->identity), other & open);
                }),
        of(ptx::known(combine(mask.offset, ~open, std::bit_and())), term.bits)
            .constant};
    form.stride = open & -open;
    form.greatest = double(open);
    return form;
  }
  if (!staysLow)
    return std::nullopt;
  return of({value.term, combine(value.offset, mask.offset,
                                 [&](uint64_t first, uint64_t second) {
                                   return term.operation->evaluate(
                                       {first, second});
                                 })},
            term.bits);
}

// Either 1024 * x + 4 or 1024 * y + 2052 is some multiple of 1024, plus 4.
Form Forms::ofChoice(const Term &term) const {
  Form first = of(term.operands[0], term.bits),
       second = of(term.operands[1], term.bits);
  if (first.pointers != second.pointers)
    return atom(term);
  Form form = first;
  form.family = combine(terms.nameOf({&term}), first.constant, mix);
  form.stride = std::gcd(first.stride, second.stride);
  for (unsigned thread = 0; thread < terms.threads; ++thread) {
    auto gap = int64_t(second.constant[thread] - first.constant[thread]);
    form.stride = std::gcd(form.stride, gap < 0 ? -uint64_t(gap) : gap);
    form.least = std::min(form.least, second.least + double(gap));
    form.greatest = std::max(form.greatest, second.greatest + double(gap));
  }
  // A stride of 0 would say that there is no unknown part.
  return form.stride ? form : first;
}

/// Whether its Form may be made of its operands'.
static bool mayBeLinear(const Term &term) {
  using enum Meaning;
  if (term.kind == Term::Choice)
    return term.bits >= 32;
  return term.kind == Term::Apply && term.bits >= 32 &&
         term.operation->operands[0].bits >= 32 &&
         llvm::is_contained({Add, Subtract, Negate, Multiply, ShiftLeft,
                             Convert, And, Or, Xor},
                            term.operation->meaning);
}

Form Forms::ofTerm(const Term &term) const {
  if (!mayBeLinear(term))
    return atom(term);
  if (term.kind == Term::Choice)
    return ofChoice(term);
  ArrayRef<Value> operands = term.operands;
  unsigned bits = term.operation->operands[0].bits;
  Form first = of(operands.front(), bits), second = of(operands.back(), bits);
  switch (term.operation->meaning) {
  case Meaning::Add:
    return sum(first, second);
  case Meaning::Subtract:
    return sum(first, scaled(second, -1));
  case Meaning::Negate:
    return scaled(first, -1);
  case Meaning::Convert:
    return first;
  case Meaning::Multiply:
    if (operands[0].isKnown())
      return scaled(second, first.constant);
    return operands[1].isKnown() ? scaled(first, second.constant) : atom(term);
  case Meaning::ShiftLeft:
    if (operands[1].term)
      return atom(term);
    return scaled(first, combine(operands[1].offset, bits,
                                 [](uint64_t count, unsigned width) {
                                   return count < width ? unitVector(count) : 0;
                                 }));
  default:
    std::optional<Form> form = ofLogic(term);
    return form ? *form : atom(term);
  }
}

Form Forms::ofOffset(const Value &offset) {
  if (!offset.term)
    return {.constant = offset.offset};
  // An atom is done at once, so that what it is made of is not visited.
  auto isDone = [&](const Term &term) {
    if (!mayBeLinear(term) && !known.contains(&term))
      known[&term] = atom(term);
    return known.contains(&term);
  };
  visitInOrder(*offset.term, isDone,
               [&](const Term &term) { known[&term] = ofTerm(term); });
  Form form = of(offset, 64);
  if (form.pointers)
    return {form.family, form.constant, 1, -unbounded, unbounded};
  return form;
}

} // namespace relayout::ptx
