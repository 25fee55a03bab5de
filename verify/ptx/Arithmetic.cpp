// The Interpreter's instructions that each thread computes alone.

#include "relayout/verify/ptx/DataFlow.h"
#include "relayout/verify/ptx/Interpreter.h"

#include "relayout/core/GF2.h"

namespace relayout::ptx {

using Family = Operation::Family;

/// The most ways in which threads may shift or mask one word of data.
constexpr size_t maxCases = 256;

static bool isData(const Value &value) {
  return std::holds_alternative<Data>(value);
}

static bool isPointer(const Value &value) {
  return !isData(value) && std::get<Number>(value).region;
}

/// The integers among `sources` in one thread; zero for the data.
static Integers integersIn(unsigned thread, ArrayRef<Value> sources) {
  Integers integers{};
  for (auto [integer, source] : llvm::zip(integers, sources))
    if (const auto *number = std::get_if<Number>(&source))
      integer = number->table[thread];
  return integers;
}

Bit Interpreter::computedBit() const {
  return {Bit::Computed, uint32_t(statement - function.statements.data())};
}

SmallVector<Value, 4> Interpreter::readSources(const Operation &operation) {
  SmallVector<Value, 4> sources;
  for (auto [number, type] : llvm::enumerate(operation.operands))
    sources.push_back(read(operand(number + 1), type.bits));
  return sources;
}

/// The base of the result, if `operation` on offsets gives the same as on the
/// pointers wherever their region lies. It has no region if it is an integer.
std::optional<Number> Interpreter::baseOfResult(const Operation &operation,
                                                ArrayRef<Value> sources) const {
  if (sources.size() != 2)
    return std::nullopt;
  const Number *left = &std::get<Number>(sources[0]);
  const Number *right = &std::get<Number>(sources[1]);
  if (left->hasBaseOf(*right)) {
    auto cannotWrap = [](uint64_t offset) { return offset < unitVector(30); };
    bool comparable = operation.family == Family::Compare &&
                      left->table.allOf(active, cannotWrap) &&
                      right->table.allOf(active, cannotWrap);
    bool isEquality = operation.family == Family::Compare &&
                      operation.evaluate({0, 1}) == operation.evaluate({1, 0});
    if (operation.family == Family::Subtract || isEquality || comparable)
      return Number{};
    return std::nullopt;
  }
  if (operation.family != Family::Subtract && !left->region)
    std::swap(left, right);
  if (right->region)
    return std::nullopt;
  if (operation.family == Family::Add || operation.family == Family::Subtract)
    return *left;
  if (operation.family != Family::Logic)
    return std::nullopt;

  // The bits above the alignment must all be kept, or all be cleared.
  uint64_t high =
      ~(left->region->alignment - 1) & lowMask(operation.result.bits);
  auto turnsHighInto = [&](uint64_t wanted) {
    return right->table.allOf(active, [&](uint64_t other) {
      return (operation.evaluate({high, other}) & high) == wanted &&
             !(operation.evaluate({0, other}) & high);
    });
  };
  if (turnsHighInto(high))
    return *left;
  return turnsHighInto(0) ? std::optional(Number{}) : std::nullopt;
}

Value Interpreter::applyToNumbers(const Operation &operation,
                                  ArrayRef<Value> sources) {
  std::optional<Number> result = Number{};
  if (llvm::any_of(sources, isPointer))
    result = baseOfResult(operation, sources);
  if (!result) {
    refuse("depends on where a buffer lies, which is not known");
    return Number{};
  }
  if (operation.undefined &&
      !std::get<Number>(sources.back()).table.allOf(active, [&](uint64_t last) {
        return last != operation.undefined->value;
      }))
    refuse(operation.undefined->why);

  auto evaluate = [&](unsigned thread) {
    return operation.evaluate(integersIn(thread, sources));
  };
  bool uniform = llvm::all_of(sources, [](const Value &source) {
    return std::get<Number>(source).table.isUniform();
  });
  result->table = uniform ? evaluate(0) : tabulate(evaluate);
  return *result;
}

/// For data: once for each combination of the integer sources that occurs.
Value Interpreter::applyByCases(const Operation &operation,
                                ArrayRef<Value> sources) {
  Value result = filledWith(computedBit(), operation.result.bits);
  if (llvm::any_of(sources, isPointer))
    return result;

  std::map<Integers, Threads> cases;
  if (llvm::all_of(sources, [](const Value &source) {
        return isData(source) || std::get<Number>(source).table.isUniform();
      }))
    cases[integersIn(0, sources)];
  else
    for (unsigned thread : active.set_bits()) {
      cases.try_emplace(integersIn(thread, sources), active.size())
          .first->second.set(thread);
      if (cases.size() > maxCases)
        return result;
    }

  for (auto [number, entry] : llvm::enumerate(cases)) {
    SmallVector<Data, 4> operands;
    for (auto [source, integer] : llvm::zip(sources, entry.first))
      operands.push_back(isData(source) ? std::get<Data>(source)
                                        : dataOf(integer));
    Value moved = applyToData(operation, operands, computedBit());
    work += number ? writer.countThreads() + 1024 : 0;
    result = number ? writer.select(entry.second, moved, result,
                                    operation.result.bits)
                    : moved;
  }
  return result;
}

Value Interpreter::apply(const Operation &operation, ArrayRef<Value> sources) {
  return llvm::any_of(sources, isData) ? applyByCases(operation, sources)
                                       : applyToNumbers(operation, sources);
}

void Interpreter::compute(Modifiers &modifiers) {
  std::optional<Operation> operation =
      decodeOperation(statement->mnemonic, modifiers);
  if (!operation || !modifiers.empty())
    return refuse();
  if (!hasOperands(operation->operands.size() + 1))
    return;
  SmallVector<Value, 4> sources = readSources(*operation);
  Type type = operation->result;

  if (statement->mnemonic == "bfe" || statement->mnemonic == "bfi")
    for (const Value &source : ArrayRef(sources).take_back(2))
      if (!isData(source) && !std::get<Number>(source).table.allOf(
                                 active, [](uint64_t n) { return n < 256; }))
        return refuse("has a position or a length above 255");

  if (statement->mnemonic == "cvt")
    return write(operand(0),
                 resize(sources[0], operation->operands[0], type.bits), type);

  // The plain prmt with a selector for each thread is a Permute as it stands.
  if (statement->mnemonic == "prmt" && statement->modifiers.size() == 1 &&
      (isData(sources[0]) || isData(sources[1])) && !isData(sources[2]) &&
      !std::get<Number>(sources[2]).table.isUniform()) {
    op::Permute permute{writer.newWord(), writer.word(dataOf(sources[0], 32)),
                        writer.word(dataOf(sources[1], 32)),
                        writer.index(readInteger(operand(3), 32))};
    writer.append(permute);
    return write(operand(0), dataOf(permute.result), type);
  }
  write(operand(0), apply(*operation, sources), type);
}

void Interpreter::multiplyAdd(Modifiers &modifiers) {
  std::optional<Operation> multiply = decodeOperation("mul", modifiers);
  if (!multiply)
    return refuse();
  if (!hasOperands(4))
    return;
  Type type = multiply->result;
  Value terms[] = {apply(*multiply, readSources(*multiply)),
                   read(operand(3), type.bits)};
  write(operand(0), apply(addition(type), terms), type);
}

void Interpreter::compare(Modifiers &modifiers) {
  std::optional<unsigned> join = modifiers.takeOneOf({".and", ".or", ".xor"});
  std::optional<Operation> test = decodeOperation("setp", modifiers);
  if (!test)
    return refuse();
  if (!hasOperands(join ? 4 : 3))
    return;
  Value sources[] = {apply(*test, readSources(*test)),
                     join ? read(operand(3), 1) : Number{1}};
  auto joined = [&](bool negate) {
    return apply({Family::Other,
                  predicateType,
                  {predicateType, predicateType},
                  [&](const Integers &x) {
                    uint64_t holds = x[0] ^ negate;
                    return std::array{holds & x[1], holds | x[1],
                                      holds ^ x[1]}[join.value_or(0)];
                  }},
                 sources);
  };
  write(operand(0), join ? joined(false) : sources[0], predicateType);
  if (statement->secondResult)
    write(*statement->secondResult, joined(true), predicateType);
}

void Interpreter::select(Modifiers &modifiers) {
  std::optional<Type> type = modifiers.takeType();
  if (!type)
    return refuse();
  if (!hasOperands(4))
    return;
  Threads chosen = where(readInteger(operand(3), 1));
  Value ifTrue = read(operand(1), type->bits);
  Value ifFalse = read(operand(2), type->bits);
  if (chosen.none() || chosen == active)
    return write(operand(0), chosen.none() ? ifFalse : ifTrue, *type);
  work += writer.countThreads();
  write(operand(0), writer.select(chosen, ifTrue, ifFalse, type->bits), *type);
}

void Interpreter::move(Modifiers &modifiers) {
  std::optional<Type> type = modifiers.takeType();
  if (!type)
    return refuse();
  if (!hasOperands(2))
    return;
  ArrayRef<Operand> packed = operand(1).items;
  ArrayRef<Operand> unpacked = operand(0).items;
  size_t parts = std::max({packed.size(), unpacked.size(), size_t(1)});
  if (parts == 1)
    return write(operand(0), read(operand(1), type->bits), *type);
  if ((parts != 2 && parts != 4) || type->bits / parts < 8)
    return refuse();

  Type whole{Type::Untyped, type->bits};
  Type part{Type::Untyped, unsigned(type->bits / parts)};
  if (!unpacked.empty()) {
    Value source = read(operand(1), whole.bits);
    for (auto [number, result] : llvm::enumerate(unpacked)) {
      auto extract = [&](const Integers &x) {
        return x[0] >> (number * part.bits);
      };
      write(result, apply({Family::Move, part, {whole}, extract}, source),
            part);
    }
    return;
  }
  Operation shiftIn{Family::Move,
                    whole,
                    {whole, part},
                    [&](const Integers &x) { return x[0] << part.bits | x[1]; },
                    2};
  Value result = Number{};
  for (const Operand &source : llvm::reverse(packed))
    result = apply(shiftIn, {result, read(source, part.bits)});
  write(operand(0), result, whole);
}

void Interpreter::convertAddress(Modifiers &modifiers) {
  bool fromGeneric = modifiers.take(".to");
  std::optional<unsigned> space =
      modifiers.takeOneOf({".global", ".shared", ".shared::cta"});
  if (!space || !modifiers.take(".u64"))
    return refuse();
  if (!hasOperands(2))
    return;
  Type type{Type::Unsigned, 64};
  Value value = read(operand(1), type.bits);
  if (auto *pointer = std::get_if<Number>(&value)) {
    bool isShared = *space != 0;
    if (!pointer->region || pointer->cta ||
        isShared != (pointer->region->space == Space::Shared) ||
        (isShared && pointer->generic != fromGeneric))
      return refuse("converts what is no address in that space");
    pointer->generic = isShared && !fromGeneric;
    return write(operand(0), value, type);
  }
  write(operand(0), filledWith(computedBit(), type.bits), type);
}

void Interpreter::mapAddress(Modifiers &modifiers) {
  bool isGeneric = !modifiers.take(".shared::cluster");
  std::optional<Type> type = modifiers.takeType();
  if (!type)
    return refuse();
  if (!hasOperands(3))
    return;
  Number pointer = readNumber(operand(1), type->bits);
  if (!pointer.region || pointer.region->space != Space::Shared ||
      pointer.generic != isGeneric)
    return refuse("maps what is no shared address");
  if (program.ctas == 1)
    return refuse("is modelled only in a cluster of several CTAs");
  pointer.cta = readInteger(operand(2), 32);
  write(operand(0), pointer, *type);
}

} // namespace relayout::ptx
