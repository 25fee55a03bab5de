#include "relayout/verify/ptx/decode/Operations.h"

#include "relayout/core/GF2.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/xxhash.h"

#include <mutex>

namespace relayout::ptx {
namespace {

using Family = Operation::Family;
using Meaning = Operation::Meaning;
using Decoded = std::optional<Operation>;
using In = const Integers &;

/// An operation whose `count` operands and result all have one type.
template <typename Function>
Operation uniform(Family family, Type type, unsigned count, Function function) {
  return {family, type, SmallVector<Type, 4>(count, type), function};
}

bool isLess(uint64_t a, uint64_t b, Type type) {
  return type.kind == Type::Signed ? int64_t(a) < int64_t(b) : a < b;
}

bool isNegative(uint64_t value, Type type) { return isLess(value, 0, type); }

uint64_t magnitude(uint64_t value, Type type) {
  return isNegative(value, type) ? -value : value;
}

Decoded decodeAdd(Type type, Modifiers &) {
  return uniform(Family::Add, type, 2, [](In x) { return x[0] + x[1]; });
}

Decoded decodeSub(Type type, Modifiers &) {
  return uniform(Family::Subtract, type, 2, [](In x) { return x[0] - x[1]; });
}

Decoded decodeMul(Type type, Modifiers &modifiers) {
  Operation product =
      uniform(Family::Multiply, type, 2, [](In x) { return x[0] * x[1]; });
  if (modifiers.take(".lo"))
    return product;
  if (type.bits < 64 && modifiers.take(".wide")) {
    product.result.bits *= 2;
    return product;
  }
  if (!modifiers.take(".hi"))
    return std::nullopt;
  product = uniform(Family::Other, type, 2, [type](In x) {
    auto wide = [&](uint64_t value) {
      return isNegative(value, type) ? __uint128_t(int64_t(value))
                                     : __uint128_t(value);
    };
    return uint64_t(wide(x[0]) * wide(x[1]) >> type.bits);
  });
  product.meaning = Meaning::MultiplyHigh;
  return product;
}

template <bool wantsRemainder> Decoded decodeDivision(Type type, Modifiers &) {
  Operation division =
      uniform(Family::Other, type, 2, [type](In x) -> uint64_t {
        if (!x[1])
          return 0;
        uint64_t quotient = magnitude(x[0], type) / magnitude(x[1], type);
        if (isNegative(x[0] ^ x[1], type))
          quotient = -quotient;
        return wantsRemainder ? x[0] - quotient * x[1] : quotient;
      });
  division.undefined = {0, "divides by zero"};
  return division;
}

/// ptxas then has some readers of the result see a positive number, and others
/// a negative one.
Operation::Undefined overflowOf(Type type) {
  return {unitVector(type.bits - 1), "overflows on the most negative number"};
}

Decoded decodeNeg(Type type, Modifiers &) {
  Operation negation =
      uniform(Family::Other, type, 1, [](In x) { return -x[0]; });
  if (type.bits == 16)
    negation.undefined = overflowOf(type);
  return negation;
}

Decoded decodeAbs(Type type, Modifiers &) {
  Operation absolute = uniform(Family::Other, type, 1,
                               [type](In x) { return magnitude(x[0], type); });
  absolute.undefined = overflowOf(type);
  return absolute;
}

template <bool wantsLeast> Decoded decodeExtreme(Type type, Modifiers &) {
  return uniform(Family::Other, type, 2, [type](In x) {
    return isLess(x[0], x[1], type) == wantsLeast ? x[0] : x[1];
  });
}

template <typename Logic> Decoded decodeLogic(Type type, Modifiers &) {
  return uniform(Family::Logic, type, 2,
                 [](In x) { return Logic()(x[0], x[1]); });
}

Decoded decodeNot(Type type, Modifiers &) {
  return uniform(Family::Logic, type, 1, [](In x) { return ~x[0]; });
}

Decoded decodeCnot(Type type, Modifiers &) {
  return uniform(Family::Other, type, 1, [](In x) { return !x[0]; });
}

Decoded decodeLop3(Type type, Modifiers &) {
  return uniform(Family::Logic, type, 4, [](In x) {
    uint64_t result = 0;
    for (unsigned row = 0; row < 8; ++row)
      if (x[3] >> row & 1)
        result |= (row & 4 ? x[0] : ~x[0]) & (row & 2 ? x[1] : ~x[1]) &
                  (row & 1 ? x[2] : ~x[2]);
    return result;
  });
}

uint64_t shiftLeft(uint64_t value, uint64_t count) {
  return count < 64 ? value << count : 0;
}

uint64_t shiftRight(uint64_t value, uint64_t count, Type type) {
  if (type.kind == Type::Signed)
    return int64_t(value) >> std::min<uint64_t>(count, 63);
  return count < 64 ? value >> count : 0;
}

Decoded decodeShl(Type type, Modifiers &) {
  return Operation{Family::Move, type, {type, u32Type}, [](In x) {
                     return shiftLeft(x[0], x[1]);
                   }};
}

Decoded decodeShr(Type type, Modifiers &) {
  return Operation{Family::Move, type, {type, u32Type}, [type](In x) {
                     return shiftRight(x[0], x[1], type);
                   }};
}

Decoded decodeShf(Type type, Modifiers &modifiers) {
  std::optional<unsigned> right = modifiers.takeOneOf({".l", ".r"});
  std::optional<unsigned> clamp = modifiers.takeOneOf({".wrap", ".clamp"});
  if (!right || !clamp || type.bits != 32)
    return std::nullopt;
  Operation funnel = uniform(Family::Move, u32Type, 3, [right, clamp](In x) {
    uint64_t count = *clamp ? std::min<uint64_t>(x[2], 32) : x[2] % 32;
    return (x[1] << 32 | x[0]) >> (*right ? count : 32 - count);
  });
  funnel.movedOperands = 2;
  return funnel;
}

/// The manual gives no result for a position or a length above 255.
Operation limitingFields(Operation operation) {
  operation.limitsFields = true;
  return operation;
}

Decoded decodeBfe(Type type, Modifiers &) {
  return limitingFields(Operation{
      Family::Move, type, {type, u32Type, u32Type}, [type](In x) -> uint64_t {
        unsigned length = std::min<unsigned>(uint8_t(x[2]), 64);
        if (!length)
          return 0;
        return extend(shiftRight(x[0], uint8_t(x[1]), type),
                      {type.kind, length});
      }});
}

Decoded decodeBfi(Type type, Modifiers &) {
  auto insert = [](In x) {
    uint64_t field = shiftLeft(lowMask(uint8_t(x[3])), uint8_t(x[2]));
    return (shiftLeft(x[0], uint8_t(x[2])) & field) | (x[1] & ~field);
  };
  return limitingFields(
      {Family::Move, type, {type, type, u32Type, u32Type}, insert, 2});
}

Decoded decodePrmt(Type type, Modifiers &modifiers) {
  // Each mode, as the four selectors that the low two bits choose from.
  static constexpr uint16_t selectors[][4] = {
      {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
      {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
      {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  std::optional<unsigned> mode =
      modifiers.takeOneOf({".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"});
  if (type.bits != 32)
    return std::nullopt;
  Operation permute = uniform(Family::Move, u32Type, 3, [mode](In x) {
    uint64_t selector = mode ? selectors[*mode][x[2] % 4] : x[2];
    uint64_t result = 0;
    for (unsigned byte = 0; byte < 4; ++byte, selector >>= 4) {
      uint8_t picked = (x[1] << 32 | x[0]) >> (selector % 8 * 8);
      if (selector & 8)
        picked = picked & 0x80 ? 0xFF : 0;
      result |= uint64_t(picked) << (8 * byte);
    }
    return result;
  });
  permute.movedOperands = 2;
  return permute;
}

Decoded decodeBrev(Type type, Modifiers &) {
  return uniform(Family::Move, type, 1, [type](In x) {
    return llvm::reverseBits(x[0]) >> (64 - type.bits);
  });
}

Decoded decodePopc(Type type, Modifiers &) {
  return Operation{
      Family::Other, u32Type, {type}, [](In x) { return std::popcount(x[0]); }};
}

Decoded decodeClz(Type type, Modifiers &) {
  return Operation{Family::Other, u32Type, {type}, [type](In x) {
                     return type.bits - std::bit_width(x[0]);
                   }};
}

Decoded decodeCvt(Type type, Modifiers &modifiers) {
  std::optional<Type> source = modifiers.takeType();
  if (!source || source->kind == Type::Float || source->bits < 8)
    return std::nullopt;
  return Operation{Family::Move, type, {*source}, [](In x) { return x[0]; }};
}

Decoded decodeSetp(Type type, Modifiers &modifiers) {
  // Bits 0, 1 and 2: the result if less, equal and greater.
  static constexpr uint8_t outcomes[] = {2, 5, 1, 3, 4, 6, 1, 3, 4, 6};
  std::optional<unsigned> test = modifiers.takeOneOf(
      {".eq", ".ne", ".lt", ".le", ".gt", ".ge", ".lo", ".ls", ".hi", ".hs"});
  if (!test || (*test >= 6 && type.kind == Type::Signed) ||
      (*test >= 2 && type.kind == Type::Untyped))
    return std::nullopt;
  return Operation{
      Family::Compare, predicateType, {type, type}, [test, type](In x) {
        return outcomes[*test] >>
               (!isLess(x[0], x[1], type) + isLess(x[1], x[0], type));
      }};
}

Decoded decodeBfind(Type type, Modifiers &modifiers) {
  bool givesShift = modifiers.take(".shiftamt");
  return Operation{Family::Other, u32Type, {type}, [=](In x) -> uint64_t {
                     unsigned width =
                         std::bit_width(isNegative(x[0], type) ? ~x[0] : x[0]);
                     return givesShift && width ? type.bits - width : width - 1;
                   }};
}

Decoded decodeMul24(Type type, Modifiers &modifiers) {
  std::optional<unsigned> high = modifiers.takeOneOf({".lo", ".hi"});
  if (!high || type.bits != 32)
    return std::nullopt;
  return uniform(Family::Other, type, 2, [=](In x) {
    return extend(x[0], {type.kind, 24}) * extend(x[1], {type.kind, 24}) >>
           16 * *high;
  });
}

Decoded decodeJoin(Type type, Modifiers &) {
  Type half{Type::Untyped, type.bits / 2};
  return Operation{Family::Move,
                   type,
                   {half, half},
                   [half](In x) { return x[0] | x[1] << half.bits; },
                   2};
}

Decoded decodeUpper(Type type, Modifiers &) {
  return Operation{Family::Move,
                   {Type::Untyped, type.bits / 2},
                   {type},
                   [type](In x) { return x[0] >> type.bits / 2; }};
}

struct Row {
  StringRef mnemonic;
  Decoded (*decode)(Type, Modifiers &);
  Meaning meaning;
  unsigned leastBits = 16;
};

constexpr Row rows[] = {
    {"add", decodeAdd, Meaning::Add},
    {"sub", decodeSub, Meaning::Subtract},
    {"mul", decodeMul, Meaning::Multiply},
    {"mul24", decodeMul24, Meaning::Other},
    {"div", decodeDivision<false>, Meaning::Divide},
    {"rem", decodeDivision<true>, Meaning::Remainder},
    {"neg", decodeNeg, Meaning::Negate},
    {"abs", decodeAbs, Meaning::Other},
    {"min", decodeExtreme<true>, Meaning::Least},
    {"max", decodeExtreme<false>, Meaning::Greatest},
    {"and", decodeLogic<std::bit_and<>>, Meaning::And, 1},
    {"or", decodeLogic<std::bit_or<>>, Meaning::Or, 1},
    {"xor", decodeLogic<std::bit_xor<>>, Meaning::Xor, 1},
    {"not", decodeNot, Meaning::Not, 1},
    {"cnot", decodeCnot, Meaning::Other},
    {"lop3", decodeLop3, Meaning::Other, 32},
    {"shl", decodeShl, Meaning::ShiftLeft},
    {"shr", decodeShr, Meaning::ShiftRight},
    {"shf", decodeShf, Meaning::Other},
    {"bfe", decodeBfe, Meaning::Other, 32},
    {"bfi", decodeBfi, Meaning::Other, 32},
    {"bfind", decodeBfind, Meaning::Other, 32},
    {"prmt", decodePrmt, Meaning::Other},
    {"brev", decodeBrev, Meaning::Other, 32},
    {"popc", decodePopc, Meaning::Other, 32},
    {"clz", decodeClz, Meaning::Other, 32},
    {"cvt", decodeCvt, Meaning::Convert, 8},
    {"setp", decodeSetp, Meaning::Compare},
    {"join", decodeJoin, Meaning::Join},
    {"upper", decodeUpper, Meaning::UpperHalf},
};

Decoded decodeSpelling(StringRef spelling) {
  Statement statement;
  statement.mnemonic = spelling.take_front(spelling.find('.'));
  for (StringRef rest = spelling.substr(statement.mnemonic.size());
       !rest.empty(); rest = rest.substr(statement.modifiers.back().size()))
    statement.modifiers.push_back(rest.take_front(rest.find('.', 1)));
  Modifiers modifiers(statement);
  const Row *row = std::ranges::find(rows, statement.mnemonic, &Row::mnemonic);
  std::optional<Type> type = modifiers.takeType();
  if (row == std::end(rows) || !type || type->kind == Type::Float ||
      type->bits < row->leastBits)
    return std::nullopt;
  Decoded operation = row->decode(*type, modifiers);
  if (!operation || !modifiers.empty())
    return std::nullopt;
  if (operation->meaning == Meaning::Other)
    operation->meaning = row->meaning;
  operation->identity = llvm::xxh3_64bits(spelling);
  return operation;
}

} // namespace

// Probe k sets the moved bits whose number has bit k, so the probes' results
// spell out the number of each result bit's source.
std::array<uint8_t, 64> Operation::sourcesOfBits(Integers controls) const {
  static constexpr auto probes = [] {
    std::array<std::array<uint64_t, 2>, 8> all{};
    for (unsigned probe = 0; probe < 8; ++probe)
      for (unsigned bit = 0; bit < 128; ++bit)
        all[probe][bit / 64] |= uint64_t((bit + 1) >> probe & 1) << bit % 64;
    return all;
  }();
  std::array<uint8_t, 64> sources{};
  for (unsigned probe = 0; probe < 8; ++probe) {
    std::copy_n(probes[probe].begin(), movedOperands, controls.begin());
    uint64_t output = evaluate(controls);
    for (unsigned bit = 0; bit < result.bits; ++bit)
      sources[bit] |= (output >> bit & 1) << probe;
  }
  return sources;
}

const Operation *findOperation(StringRef spelling) {
  static std::mutex mutex;
  static llvm::StringMap<Operation> known;
  std::lock_guard lock(mutex);
  if (auto found = known.find(spelling); found != known.end())
    return &found->second;
  Decoded operation = decodeSpelling(spelling);
  return operation
             ? &known.try_emplace(spelling, std::move(*operation)).first->second
             : nullptr;
}

const Operation &operationNamed(StringRef spelling) {
  const Operation *operation = findOperation(spelling);
  assert(operation && "the reader asks only for what it knows");
  return *operation;
}

const Operation &conversion(Type from, unsigned toBits) {
  bool extendsSign = from.kind == Type::Signed && toBits > from.bits;
  return operationNamed(
      formatted("cvt.u{}.{}{}", toBits, extendsSign ? 's' : 'u', from.bits));
}

ShuffleSource shuffleSource(ShuffleMode mode, unsigned lane, uint32_t operand,
                            uint32_t clampAndSegment) {
  int own = lane;
  int distance = operand % 32;
  int segmentBits = (clampAndSegment >> 8) % 32;
  int segment = own & segmentBits;
  int bound = segment | (clampAndSegment % 32 & ~segmentBits);
  int source = std::array{own - distance, own + distance, own ^ distance,
                          segment | (distance & ~segmentBits)}[unsigned(mode)];
  bool inRange = mode == ShuffleMode::Up ? source >= bound : source <= bound;
  return {unsigned(inRange ? source : own), inRange};
}

} // namespace relayout::ptx
