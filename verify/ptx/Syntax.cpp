#include "relayout/verify/ptx/Syntax.h"

#include "llvm/ADT/StringExtras.h"

namespace relayout::ptx {

std::optional<Type> Type::named(StringRef name) {
  if (name == ".pred")
    return predicateType;
  if (name == ".bf16")
    return Type{Float, 16};
  if (name == ".f16x2" || name == ".bf16x2")
    return Type{Float, 32};
  unsigned bits = 0;
  if (name.size() < 3 || name[0] != '.' ||
      name.drop_front(2).getAsInteger(10, bits) ||
      !llvm::is_contained({8U, 16U, 32U, 64U}, bits))
    return std::nullopt;
  size_t kind = StringRef("busf").find(name[1]);
  if (kind == StringRef::npos)
    return std::nullopt;
  return Type{Kind(kind), bits};
}

std::string Statement::place() const {
  return formatted("line {0}: {1}{2}", line, mnemonic,
                   llvm::join(modifiers, ""));
}

std::optional<unsigned> Modifiers::takeOneOf(ArrayRef<StringRef> names) {
  for (auto [position, name] : llvm::enumerate(names))
    if (auto *found = llvm::find(rest, name); found != rest.end()) {
      rest.erase(found);
      return position;
    }
  return std::nullopt;
}

std::optional<Type> Modifiers::takeType() {
  for (StringRef &modifier : rest)
    if (std::optional<Type> type = Type::named(modifier)) {
      rest.erase(&modifier);
      return type;
    }
  return std::nullopt;
}

} // namespace relayout::ptx
