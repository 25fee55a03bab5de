// The bits that a term has in every thread, whatever the data.

#include "relayout/verify/ptx/interpret/Terms.h"

namespace relayout::ptx {

using llvm::KnownBits;

KnownBits Terms::knownBitsOf(const Value &value, unsigned bits) const {
  KnownBits offset(bits);
  uint64_t always = value.offset[0], ever = always;
  for (unsigned thread = 1; !value.offset.isUniform() && thread < threads;
       ++thread) {
    always &= value.offset[thread];
    ever |= value.offset[thread];
  }
  offset.One = llvm::APInt(bits, always & lowMask(bits));
  offset.Zero = llvm::APInt(bits, ~ever & lowMask(bits));
  return value.term
             ? KnownBits::add(value.term->knownBits.zextOrTrunc(bits), offset)
             : offset;
}

/// For a Move by amounts that are the same in every thread.
static KnownBits moved(const Operation &operation,
                       ArrayRef<KnownBits> operands) {
  KnownBits result(operation.result.bits);
  Integers controls{};
  for (unsigned i = operation.movedOperands; i < operands.size(); ++i) {
    if (!operands[i].isConstant())
      return result;
    controls[i] = operands[i].getConstant().getZExtValue();
  }
  std::array<uint8_t, 64> sources = operation.sourcesOfBits(controls);
  for (unsigned bit = 0; bit < operation.result.bits; ++bit) {
    unsigned from = sources[bit] - 1;
    result.Zero.setBitVal(bit,
                          !sources[bit] || operands[from / 64].Zero[from % 64]);
    result.One.setBitVal(bit,
                         sources[bit] && operands[from / 64].One[from % 64]);
  }
  return result;
}

static KnownBits compared(const Operation &operation, const KnownBits &a,
                          const KnownBits &b) {
  auto isLess = operation.operands[0].kind == Type::Signed ? KnownBits::slt
                                                           : KnownBits::ult;
  unsigned possible = (isLess(a, b) != false) |
                      (KnownBits::eq(a, b) != false) << 1 |
                      (isLess(b, a) != false) << 2;
  KnownBits result(1);
  result.Zero.setBitVal(0, !(possible & operation.outcomes()));
  result.One.setBitVal(0, !(possible & ~operation.outcomes()));
  return result;
}

KnownBits Terms::knownBitsOf(const Operation &operation,
                             ArrayRef<Value> sources) const {
  SmallVector<KnownBits, 4> operands;
  for (auto [source, type] : llvm::zip(sources, operation.operands))
    operands.push_back(knownBitsOf(source, type.bits));
  const KnownBits &a = operands.front(), &b = operands.back();
  unsigned bits = operation.result.bits;
  bool isSigned = operation.operands[0].kind == Type::Signed;
  auto widened = [&](const KnownBits &each) {
    return isSigned ? each.sextOrTrunc(bits) : each.zextOrTrunc(bits);
  };

  using enum Operation::Meaning;
  switch (operation.meaning) {
  case Add:
    return KnownBits::add(a, b);
  case Subtract:
    return KnownBits::sub(a, b);
  case Multiply:
    return KnownBits::mul(widened(a), widened(b));
  case MultiplyHigh:
    return isSigned ? KnownBits::mulhs(a, b) : KnownBits::mulhu(a, b);
  case Divide:
  case Remainder:
    // LLVM takes a division by zero not to happen.
    if (!b.isNonZero() ||
        (isSigned && !(a.isNonNegative() && b.isNonNegative())))
      return {bits};
    return operation.meaning == Divide ? KnownBits::udiv(a, b)
                                       : KnownBits::urem(a, b);
  case Least:
    return isSigned ? KnownBits::smin(a, b) : KnownBits::umin(a, b);
  case Greatest:
    return isSigned ? KnownBits::smax(a, b) : KnownBits::umax(a, b);
  case And:
    return a & b;
  case Or:
    return a | b;
  case Xor:
    return a ^ b;
  case Compare:
    return compared(operation, a, b);
  default:
    return operation.family == Operation::Family::Move
               ? moved(operation, operands)
               : KnownBits(bits);
  }
}

} // namespace relayout::ptx
