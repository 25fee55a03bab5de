#include "relayout/verify/kernel/Encoding.h"

namespace relayout::ptx {

static z3::expr resized(const z3::expr &value, unsigned bits,
                        bool isSigned = false) {
  unsigned width = value.get_sort().bv_size();
  if (width >= bits)
    return width == bits ? value : value.extract(bits - 1, 0);
  return isSigned ? sext(value, bits - width) : zext(value, bits - width);
}

static z3::expr asBit(const z3::expr &holds) {
  return ite(holds, holds.ctx().bv_val(1, 1), holds.ctx().bv_val(0, 1));
}

/// Whether one of `cases` holds whose bit is set in `outcomes`.
static z3::expr anyOutcome(unsigned outcomes, ArrayRef<z3::expr> cases) {
  z3::expr_vector chosen(cases[0].ctx());
  for (auto [bit, each] : llvm::enumerate(cases))
    if (outcomes >> bit & 1)
      chosen.push_back(each);
  return asBit(mk_or(chosen));
}

// As sign and magnitude, floats order like integers.
static z3::expr compareFloats(unsigned outcomes, const z3::expr &left,
                              const z3::expr &right) {
  unsigned bits = left.get_sort().bv_size();
  z3::expr infinity = left.ctx().bv_val(
      bits == 32 ? uint64_t(0xFF) << 23 : uint64_t(0x7FF) << 52, bits);
  auto magnitude = [&](const z3::expr &value) {
    return zext(value.extract(bits - 2, 0), 1);
  };
  auto rank = [&](const z3::expr &value) {
    return ite(value < 0, -magnitude(value), magnitude(value));
  };
  z3::expr ordered =
      magnitude(left) <= infinity && magnitude(right) <= infinity;
  return anyOutcome(outcomes, {ordered && rank(left) < rank(right),
                               ordered && rank(left) == rank(right),
                               ordered && rank(left) > rank(right), !ordered});
}

z3::expr Encoding::variableNamed(uint64_t name, unsigned bits) const {
  return context.bv_const(formatted("v{:x}", name).c_str(), bits);
}

z3::expr Encoding::apply(const Term &term, unsigned thread, uint64_t name) {
  const Operation &operation = *term.operation;
  SmallVector<z3::expr, 4> sources;
  Integers controls{};
  for (auto [number, type] : llvm::enumerate(operation.operands)) {
    sources.push_back(of(term.operands[number], thread, type.bits));
    controls[number] = term.operands[number].offset[thread];
  }
  const z3::expr &a = sources.front(), &b = sources.back();
  unsigned bits = term.bits, width = operation.operands[0].bits;
  bool isSigned = operation.operands[0].kind == Type::Signed;
  auto isLess = [&](const z3::expr &left, const z3::expr &right) {
    return isSigned ? left < right : ult(left, right);
  };
  auto count = [&] {
    return resized(ite(ult(b, width), b, context.bv_val(width, 32)), width);
  };

  using enum Operation::Meaning;
  switch (operation.meaning) {
  case Add:
    return a + b;
  case Subtract:
    return a - b;
  case Multiply:
    return resized(a, bits, isSigned) * resized(b, bits, isSigned);
  case MultiplyHigh:
    return (resized(a, 2 * bits, isSigned) * resized(b, 2 * bits, isSigned))
        .extract(2 * bits - 1, bits);
  case Divide:
  case Remainder: {
    z3::expr exact = operation.meaning == Divide
                         ? (isSigned ? a / b : udiv(a, b))
                     : isSigned ? srem(a, b)
                                : urem(a, b);
    // A division by zero gives anything.
    return ite(b == 0, variableNamed(name, bits), exact);
  }
  case Negate:
    return -a;
  case Least:
    return ite(isLess(a, b), a, b);
  case Greatest:
    return ite(isLess(a, b), b, a);
  case And:
    return a & b;
  case Or:
    return a | b;
  case Xor:
    return a ^ b;
  case Not:
    return ~a;
  case ShiftLeft:
    return shl(a, count());
  case ShiftRight:
    return isSigned ? ashr(a, count()) : lshr(a, count());
  case Convert:
    return resized(a, bits, isSigned);
  case Compare:
    return anyOutcome(operation.outcomes(),
                      {isLess(a, b), a == b, isLess(b, a)});
  case Join:
    return concat(b, a);
  case UpperHalf:
    return a.extract(width - 1, bits);
  case Other:
    break;
  }
  if (!isFollowedExactly(operation, term.operands))
    return variableNamed(name, bits);
  z3::expr_vector moved(context);
  std::array<uint8_t, 64> from = operation.sourcesOfBits(controls);
  for (unsigned bit = bits; bit-- > 0;) {
    unsigned source = from[bit] - 1;
    moved.push_back(from[bit]
                        ? sources[source / 64].extract(source % 64, source % 64)
                        : context.bv_val(0, 1));
  }
  return concat(moved);
}

z3::expr Encoding::build(const Term &term, unsigned thread, uint64_t name) {
  ArrayRef<Value> operands = term.operands;
  unsigned bits = term.bits;
  if (term.kind == Term::Apply)
    return apply(term, thread, name);
  if (term.kind == Term::Shuffle)
    return of(operands[0], operands[1].offset[thread], bits);
  if (term.kind == Term::Base && term.region->kind == Region::Shared)
    return context.bv_val(terms.addressOf(term)[thread], bits);
  if (term.kind == Term::Choice) {
    if (uint64_t truth = Terms::truthOf(operands[2])[thread]; truth != 2)
      return of(operands[!truth], thread, bits);
    return ite(of(operands[2], thread, 1) == 1, of(operands[0], thread, bits),
               of(operands[1], thread, bits));
  }
  if (unsigned outcomes = floatOutcomesOf(term)) {
    unsigned width = term.step->sources[0].bits;
    return compareFloats(outcomes, of(operands[0], thread, width),
                         of(operands[1], thread, width));
  }

  z3::expr_vector bytes(context);
  for (unsigned byte = bits / 8; byte-- > 0;)
    if (isInputLoad(term)) {
      z3::func_decl memory = context.function(
          term.region->name.c_str(), context.bv_sort(64), context.bv_sort(8));
      bytes.push_back(memory(of(operands[0], thread, 64) + int(byte)));
    } else if (const auto *stored = term.kind == Term::Forwarded
                                        ? &term.bytes[thread * bits / 8 + byte]
                                        : nullptr;
               stored && stored->value) {
      bytes.push_back(of(*stored->value, stored->thread, 8 * stored->valueBytes)
                          .extract(8 * stored->byte + 7, 8 * stored->byte));
    }
  if (!bytes.empty())
    return concat(bytes);
  z3::expr variable = variableNamed(name, bits);
  if (term.kind == Term::Input)
    inputs.emplace_back(&term, variable);
  return variable;
}

z3::expr Encoding::of(const Value &value, unsigned thread, unsigned bits) {
  uint64_t offset = value.offset[thread] & lowMask(bits);
  if (!value.term)
    return context.bv_val(offset, bits);
  visitSources(
      terms, *value.term, thread,
      [&](uint64_t name) { return known.contains(name); },
      [&](const Term &term, unsigned in, uint64_t name) {
        known.emplace(name, build(term, in, name));
      });
  z3::expr term = resized(known.at(keyOf(terms, *value.term, thread)), bits);
  return offset ? term + context.bv_val(offset, bits) : term;
}

} // namespace relayout::ptx
