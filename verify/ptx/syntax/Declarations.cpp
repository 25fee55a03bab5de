#include "relayout/verify/ptx/syntax/Declarations.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

namespace relayout::ptx {
namespace {

Variable parseAttributes(Tokens &tokens, StateSpace space) {
  Variable variable{.space = space};
  std::optional<uint64_t> alignment;
  uint64_t lanes = 1;
  while (tokens.peek().starts_with(".")) {
    StringRef attribute = tokens.next();
    if (attribute == ".ptr")
      variable.isPointer = true;
    else if (attribute == ".align")
      // After .ptr it speaks of what is pointed to.
      alignment =
          variable.isPointer ? (tokens.number(), alignment) : tokens.number();
    else if (attribute == ".v2" || attribute == ".v4")
      lanes = attribute.back() - '0';
    else if (attribute == ".attribute")
      tokens.skipPast(")");
    else if (attribute == ".reg")
      variable.space = StateSpace::Generic;
    else if (llvm::is_contained({".texref", ".surfref", ".samplerref"},
                                attribute))
      variable.bytes = 8;
    else if (attribute == ".b128")
      variable.bytes = 16;
    else if (std::optional<Type> type = Type::named(attribute))
      std::tie(variable.bytes, variable.isFloat) =
          std::pair(type->bits / 8 * lanes, type->kind == Type::Float);
  }
  variable.alignment = alignment.value_or(variable.bytes);
  if (!variable.bytes || !llvm::isPowerOf2_64(variable.alignment))
    tokens.fail("a variable needs a type of 8 to 128 bits, and an alignment "
                "that is a power of two");
  return variable;
}

Variable parseNameAndSizes(Tokens &tokens, Variable variable) {
  variable.name = tokens.identifier();
  for (bool isFirst = true; tokens.accept("["); isFirst = false) {
    if (isFirst && tokens.peek() == "]")
      variable.unsized = true;
    else
      variable.bytes =
          llvm::SaturatingMultiply(variable.bytes, tokens.number());
    tokens.expect("]");
  }
  return variable;
}

} // namespace

void parseVariables(Tokens &tokens, StateSpace space,
                    std::deque<Variable> &variables) {
  Variable common = parseAttributes(tokens, space);
  do
    variables.push_back(parseNameAndSizes(tokens, common));
  while (tokens.accept(","));
  // The host may overwrite what an initialiser gives, so it says nothing sure.
  if (tokens.accept("="))
    tokens.skipPast(";");
  else
    tokens.expect(";");
}

std::deque<Variable> parseParameters(Tokens &tokens) {
  std::deque<Variable> parameters;
  if (!tokens.accept("(") || tokens.accept(")"))
    return parameters;
  do
    parameters.push_back(parseNameAndSizes(
        tokens, parseAttributes(tokens, StateSpace::Parameter)));
  while (tokens.accept(","));
  tokens.expect(")");
  return parameters;
}

std::optional<StateSpace> spaceOfDirective(StringRef directive) {
  return llvm::StringSwitch<std::optional<StateSpace>>(directive)
      .Case(".global", StateSpace::Global)
      .Case(".const", StateSpace::Constant)
      .Case(".shared", StateSpace::Shared)
      .Case(".local", StateSpace::Local)
      .Case(".param", StateSpace::Parameter)
      .Default(std::nullopt);
}

} // namespace relayout::ptx
