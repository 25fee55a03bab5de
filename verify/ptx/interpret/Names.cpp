// Names tell where two threads hold the same value, without knowing the value.
//
// Let lanes 0 and 1 load a and b, swap them by a shuffle, and add. Lane 0's sum
// is named add(a, b) and lane 1's add(b, a). Addition commutes, so the names
// are equal, and the two lanes may store their sums to one address.
//
// A name is a 64-bit hash, so two different values pass for equal with a chance
// of 2^-64 at each comparison.

#include "relayout/verify/ptx/interpret/Terms.h"

#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/xxhash.h"

namespace relayout::ptx {

PerThread Terms::mixed(const PerThread &first, const PerThread &second,
                       bool commutes) const {
  auto of = [&](unsigned at) {
    uint64_t a = first[at], b = second[at];
    return commutes && a > b ? mix(b, a) : mix(a, b);
  };
  return first.isUniform() && second.isUniform() ? of(0) : tabulate(of);
}

PerThread Terms::nameOf(const Value &value) const {
  if (!value.term)
    return mixed(0, value.offset);
  assert(value.term->kind != Term::Anonymous);
  visitInOrder(
      *value.term,
      [&](const Term &term) { return term.names[isLoose].has_value(); },
      [&](const Term &term) {
        term.names[isLoose] = computeName(term);
        bytesHeld += term.names[isLoose]->isUniform() ? 0 : 8 * threads;
      });
  const PerThread &name = *value.term->names[isLoose];
  if (value.offset.isZero())
    return name;
  auto shifted = [&](unsigned at) {
    return value.offset[at] ? mix(name[at], value.offset[at]) : name[at];
  };
  return name.isUniform() && value.offset.isUniform() ? shifted(0)
                                                      : tabulate(shifted);
}

PerThread Terms::looseNameOf(const Value &value) const {
  llvm::SaveAndRestore loose(isLoose, true);
  return nameOf(value);
}

PerThread Terms::computeName(const Term &term) const {
  auto operand = [&](unsigned number) { return nameOf(term.operands[number]); };
  uint64_t own = mix(term.kind + 1, term.id);
  switch (term.kind) {
  case Term::Anonymous:
  case Term::Input:
    return own;
  case Term::Base:
    return term.region->kind == Region::Shared && placesShared
               ? mixed(own, addressOf(term))
               : own;
  case Term::InputWord:
  case Term::Unset:
    return tabulate([&](unsigned at) { return mix(own, at); });
  case Term::Unknown:
    return mixed(own, term.operands[0].offset);
  case Term::Apply: {
    using enum Operation::Meaning;
    if (std::optional<PerThread> name = nameOfHalves(term))
      return *name;
    bool commutes =
        llvm::is_contained({Add, Multiply, Least, Greatest, And, Or, Xor},
                           term.operation->meaning);
    PerThread name = operand(0);
    for (unsigned number = 1; number < term.operands.size(); ++number)
      name = mixed(name, operand(number), commutes);
    return mixed(term.operation->identity, name);
  }
  case Term::Choice: {
    PerThread yes = operand(0), no = operand(1), condition = operand(2);
    const PerThread &truth = truthOf(term.operands[2]);
    return tabulate([&](unsigned at) {
      return truth[at] == 0 ? no[at]
             : truth[at] == 1 || yes[at] == no[at]
                 ? yes[at]
                 : mix(mix(yes[at], no[at]), condition[at]);
    });
  }
  case Term::Shuffle: {
    PerThread name = operand(0);
    return tabulate(
        [&](unsigned at) { return name[term.operands[1].offset[at]]; });
  }
  case Term::Load:
    return mixed(term.bits, mixed(operand(0), operand(1)));
  case Term::Forwarded:
    return nameOfForwarded(term);
  case Term::Transpose:
  case Term::Opaque:
    return nameOfOpaque(term);
  case Term::Result:
    return mixed(term.tag + 1, operand(0));
  }
  llvm_unreachable("every kind is handled");
}

// A half's name can be undone, so that the two halves of a value, shuffled
// apart and joined again, have its name.
std::optional<PerThread> Terms::nameOfHalves(const Term &term) const {
  using enum Operation::Meaning;
  const Operation &operation = *term.operation;
  auto markOf = [](Operation::Meaning half, unsigned bits) {
    return mix(std::to_underlying(half), bits);
  };
  bool isHalf =
      (operation.meaning == Convert || operation.meaning == UpperHalf) &&
      operation.operands[0].bits == 2U * term.bits;
  if (!isHalf && operation.meaning != Join)
    return std::nullopt;
  PerThread first = nameOf(term.operands.front()),
            second = nameOf(term.operands.back());
  uint64_t own = markOf(operation.meaning, term.bits),
           low = markOf(Convert, term.bits / 2),
           high = markOf(UpperHalf, term.bits / 2);
  auto in = [&](unsigned at) {
    return isHalf ? first[at] ^ own
           : (first[at] ^ low) == (second[at] ^ high)
               ? first[at] ^ low
               : mix(mix(own, first[at]), second[at]);
  };
  return first.isUniform() && second.isUniform() ? in(0) : tabulate(in);
}

PerThread Terms::nameOfOpaque(const Term &term) const {
  using action::Opaque;
  const auto *opaque = std::get_if<Opaque>(&term.step->action);
  auto reach = Opaque::Reach(term.part);
  const Statement &statement = *term.step->statement;
  if (isLoose &&
      statement.modifiers.size() ==
          1U + llvm::is_contained(statement.modifiers, ".rn") &&
      !term.operands.empty() &&
      llvm::is_contained({"add", "mul", "fma"}, statement.mnemonic)) {
    auto of = [&](StringRef mnemonic, const PerThread &first,
                  const PerThread &second) {
      return mixed(mix(llvm::xxh3_64bits(mnemonic),
                       llvm::xxh3_64bits(statement.modifiers.back())),
                   mixed(first, second, /*commutes=*/true));
    };
    if (term.operands.size() == 2U + (statement.mnemonic == "fma")) {
      PerThread first = of(statement.mnemonic == "add" ? "add" : "mul",
                           nameOf(term.operands[0]), nameOf(term.operands[1]));
      return term.operands.size() == 2
                 ? first
                 : of("add", first, nameOf(term.operands[2]));
    }
  }
  PerThread name = llvm::xxh3_64bits(statement.opcode());
  ArrayRef<Value> rest = term.operands;
  if (opaque && opaque->commutes) {
    name =
        mixed(name, mixed(nameOf(rest[0]), nameOf(rest[1]), /*commutes=*/true));
    rest = rest.drop_front(2);
  }
  for (const Value &operand : rest)
    name = mixed(name, nameOf(operand));
  // A literal of another type, for one, has no operand to tell it by.
  if (term.operands.empty())
    name = mixed(name, uintptr_t(term.step));
  if (opaque && opaque->floatOutcomes)
    name = mixed(name, opaque->floatOutcomes);
  if (reach == Opaque::OwnThread)
    return name;

  const Value &mask = term.operands.back();
  uint64_t ofWarp = 0;
  return tabulate([&](unsigned at) {
    for (unsigned lane = 0; at % warpSize == 0 && lane < warpSize; ++lane)
      ofWarp = mix(lane ? ofWarp : 0, name[at + lane]);
    return mix(ofWarp, reach == Opaque::Warp ? mask.offset[at]
                       : reach == Opaque::Lanes
                           ? at % warpSize
                           : mix(at % warpgroupSize, at / threadsPerCta));
  });
}

PerThread Terms::nameOfForwarded(const Term &term) const {
  llvm::SmallDenseMap<const Value *, PerThread, 16> names;
  auto nameOfSource = [&](const StoredByte &byte) {
    auto [found, isNew] = names.try_emplace(byte.value);
    if (isNew)
      found->second = nameOf(*byte.value);
    return found->second[byte.thread];
  };
  unsigned width = term.bits / 8;
  return tabulate([&](unsigned at) {
    ArrayRef<StoredByte> bytes = ArrayRef(term.bytes).slice(at * width, width);
    if (!bytes[0].value)
      return uint64_t(0);
    bool isWhole = true;
    for (auto [position, byte] : llvm::enumerate(bytes))
      isWhole &= byte.value == bytes[0].value &&
                 byte.thread == bytes[0].thread && byte.byte == position &&
                 byte.valueBytes == width;
    if (isWhole)
      return nameOfSource(bytes[0]);
    uint64_t name = 1;
    for (const StoredByte &byte : bytes)
      name = mix(mix(name, nameOfSource(byte)), byte.byte);
    return name;
  });
}

} // namespace relayout::ptx
