#include "relayout/verify/ptx/program/DataFlow.h"

namespace relayout::ptx {
namespace {

using Family = Operation::Family;

std::optional<uint64_t> constantOf(const Data &data) {
  uint64_t value = 0;
  for (auto [position, bit] : llvm::enumerate(data)) {
    if (!bit.isConstant())
      return std::nullopt;
    value |= uint64_t(bit.kind == Bit::One) << position;
  }
  return value;
}

std::optional<Data> move(const Operation &operation, ArrayRef<Data> operands) {
  unsigned moved = operation.movedOperands;
  Integers inputs{};
  for (unsigned control = moved; control < operands.size(); ++control) {
    std::optional<uint64_t> value = constantOf(operands[control]);
    if (!value)
      return std::nullopt;
    inputs[control] = *value;
  }

  std::array<uint8_t, 64> sources = operation.sourcesOfBits(inputs);
  Data result;
  for (auto [bit, source] : llvm::zip(result, sources))
    if (source)
      bit = operands[(source - 1) / 64][(source - 1) % 64];
  return result;
}

/// Reads each result bit off a truth table, in which every different operand
/// bit that is no constant is a variable.
Data logic(const Operation &operation, ArrayRef<Data> operands, Bit unknown) {
  constexpr uint8_t variables[] = {0xF0, 0xCC, 0xAA};
  ArrayRef<Data> combined = operands.take_front(3);
  std::optional<uint64_t> lookUp =
      operands.size() > 3 ? constantOf(operands[3]) : 0;
  Data result = filledWith(unknown, operation.result.bits);
  if (!lookUp || operation.result.bits < 8)
    return result;

  for (unsigned position = 0; position < operation.result.bits; ++position) {
    Integers inputs{0, 0, 0, *lookUp};
    for (auto [number, operand] : llvm::enumerate(combined)) {
      Bit bit = operand[position];
      inputs[number] = variables[number];
      if (bit.isConstant())
        inputs[number] = bit.kind == Bit::One ? 0xFF : 0;
      for (unsigned earlier = 0; earlier < number; ++earlier)
        if (bit.kind == Bit::OfWord && combined[earlier][position] == bit)
          inputs[number] = inputs[earlier];
    }
    uint8_t table = operation.evaluate(inputs);
    for (auto [input, operand] : llvm::zip(inputs, combined))
      if (input == table)
        result[position] = operand[position];
    if (table == 0 || table == 0xFF)
      result[position] = {table ? Bit::One : Bit::Zero};
  }
  return result;
}

/// A sum is a union of bits up to the first place that could carry.
Data add(const Data &left, const Data &right, unsigned width, Bit unknown) {
  Data sum = filledWith(unknown, width);
  for (unsigned bit = 0; bit < width; ++bit) {
    if (left[bit].kind != Bit::Zero && right[bit].kind != Bit::Zero)
      break;
    sum[bit] = left[bit].kind == Bit::Zero ? right[bit] : left[bit];
  }
  return sum;
}

/// A product with a constant is a sum of shifts.
std::optional<Data> multiply(const Operation &operation, Data left, Data right,
                             Bit unknown) {
  if (constantOf(left))
    std::swap(left, right);
  std::optional<uint64_t> factor = constantOf(right);
  if (!factor || int64_t(extend(*factor, operation.operands[1])) < 0)
    return std::nullopt;
  Data sum;
  for (uint64_t rest = *factor; rest; rest &= rest - 1)
    sum = add(sum, *move(operation, {left, dataOf(rest & -rest)}),
              operation.result.bits, unknown);
  return sum;
}

} // namespace

Data applyToData(const Operation &operation, ArrayRef<Data> operands,
                 Bit unknown) {
  std::optional<Data> result;
  if (operation.family == Family::Move)
    result = move(operation, operands);
  else if (operation.family == Family::Logic)
    result = logic(operation, operands, unknown);
  else if (operation.family == Family::Add)
    result = add(operands[0], operands[1], operation.result.bits, unknown);
  else if (operation.family == Family::Multiply)
    result = multiply(operation, operands[0], operands[1], unknown);
  return result.value_or(filledWith(unknown, operation.result.bits));
}

} // namespace relayout::ptx
