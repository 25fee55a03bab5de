#include "relayout/verify/ptx/syntax/Syntax.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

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

std::string Statement::opcode() const {
  return mnemonic.str() + llvm::join(modifiers, "");
}

std::string Statement::place() const {
  return formatted("line {0}: {1}", line, opcode());
}

/// "ns::sum<float>" of "void ns::sum<float>(float*, int)".
static std::string withoutSignature(StringRef demangled) {
  demangled.consume_front("void ");
  int depth = 0;
  for (size_t at = demangled.size(); demangled.ends_with(")") && at-- > 0;) {
    depth += (demangled[at] == ')') - (demangled[at] == '(');
    if (!depth)
      return demangled.take_front(at).str();
  }
  return demangled.str();
}

static bool goesBy(const Function &function, StringRef name) {
  auto isName = [&](std::string spelling) {
    std::erase(spelling, ' ');
    std::string wanted = name.str();
    std::erase(wanted, ' ');
    return spelling == wanted || StringRef(spelling).ends_with("::" + wanted);
  };
  std::string whole = llvm::demangle(function.name);
  std::string plain = withoutSignature(whole);
  return isName(whole) || isName(plain) ||
         isName(plain.substr(0, plain.find('<')));
}

Expected<Function &> Module::chooseEntry(StringRef name) {
  if (functions.empty())
    return makeError("the PTX defines no kernel");
  bool hasKernel = llvm::any_of(
      functions, [](const Function &each) { return each.isKernel; });
  SmallVector<Function *> matches;
  std::string names;
  for (Function &function : functions) {
    if (hasKernel && !function.isKernel)
      continue;
    if (function.name == name)
      return function;
    names += "\n  " + llvm::demangle(function.name);
    if (name.empty() || goesBy(function, name))
      matches.push_back(&function);
  }
  if (matches.size() != 1)
    return makeError("name one of the kernels in the PTX, with --entry:{0}",
                     names);
  return *matches.front();
}

std::string Module::sourceOf(const Statement &statement) const {
  auto spell = [&](SourceLine where) {
    auto file = files.find(where.file);
    return formatted("{}:{}", file == files.end() ? "?" : file->second,
                     where.line);
  };
  if (!statement.origin.line)
    return "";
  if (!statement.caller.line)
    return spell(statement.origin);
  return spell(statement.caller) + ", in " + spell(statement.origin);
}

std::optional<StringRef> Modifiers::takePrefixed(StringRef prefix) {
  std::optional<StringRef> found;
  llvm::erase_if(rest, [&](StringRef modifier) {
    bool matches = modifier.consume_front(prefix);
    if (matches)
      found = modifier;
    return matches;
  });
  return found;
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
