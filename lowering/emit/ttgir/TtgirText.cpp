#include "relayout/lowering/emit/ttgir/TtgirText.h"

#include "llvm/ADT/StringExtras.h"

namespace relayout {
namespace {

std::string vectorOrScalar(StringRef element, size_t count) {
  if (count == 1)
    return element.str();
  return formatted("vector<{0}x{1}>", count, element);
}

} // namespace

void TtgirText::startRun(StringRef suffix) {
  location = suffix;
  text.clear();
}

std::string TtgirText::head() const {
  std::string lines;
  for (const auto &[type, name] : aliases)
    lines += formatted("{0} = {1}\n", name, type);
  return lines;
}

std::string TtgirText::alias(const std::string &type) {
  return aliases.try_emplace(type, "!rl" + std::to_string(aliases.size()))
      .first->second;
}

TtgirText::Value TtgirText::constant(uint32_t bits) {
  return pure("llvm.mlir.constant({0} : i32) : i32", int32_t(bits));
}

TtgirText::Value TtgirText::reinterpret(StringRef operand, StringRef from,
                                        StringRef to) {
  return pure("builtin.unrealized_conversion_cast {0} : {1} to {2}", operand,
              from, to);
}

// Spelled out at each field, the type would make the text quadratic.
std::string TtgirText::structType(StringRef field, size_t count) {
  return alias("!llvm.struct<(" +
               llvm::join(SmallVector<StringRef>(count, field), ", ") + ")>");
}

TtgirText::Value TtgirText::makeStruct(ArrayRef<Value> fields,
                                       StringRef field) {
  std::string type = structType(field, fields.size());
  Value whole = pure("llvm.mlir.undef : {0}", type);
  for (size_t i = 0; i < fields.size(); ++i)
    whole =
        pure("llvm.insertvalue {0}, {1}[{2}] : {3}", fields[i], whole, i, type);
  return whole;
}

TtgirText::Values TtgirText::splitStruct(StringRef operand, StringRef field,
                                         size_t count) {
  std::string type = structType(field, count);
  Values fields;
  for (size_t i = 0; i < count; ++i)
    fields.push_back(
        pure("llvm.extractvalue {0}[{1}] : {2}", operand, i, type));
  return fields;
}

TtgirText::Values TtgirText::regroup(ArrayRef<Value> values, StringRef from,
                                     size_t slots, StringRef to, size_t count) {
  std::string fromType = vectorOrScalar(from, slots);
  std::string toType = vectorOrScalar(to, count);
  Value whole = values.front();
  if (slots > 1) {
    whole = pure("llvm.mlir.zero : {0}", fromType);
    for (size_t i = 0; i < values.size(); ++i)
      whole = pure("llvm.insertelement {0}, {1}[{2} : i32] : {3}", values[i],
                   whole, constant(i), fromType);
  }
  if (fromType != toType)
    whole = pure("llvm.bitcast {0} : {1} to {2}", whole, fromType, toType);
  if (count == 1)
    return {whole};
  Values parts;
  for (size_t i = 0; i < count; ++i)
    parts.push_back(pure("llvm.extractelement {0}[{1} : i32] : {2}", whole,
                         constant(i), toType));
  return parts;
}

} // namespace relayout
