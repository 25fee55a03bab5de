#include "relayout/core/ttgir/Operation.h"

#include "relayout/core/Limits.h"

namespace relayout {
namespace {

/// Reads a list that may turn out to be over-long only as far as shows that.
void readIndices(Scanner &tokens, SmallVector<Operation::Index, 4> &indices) {
  do {
    if (tokens.peek() == '%')
      indices.push_back({ValueName::read(tokens)});
    else if (std::optional<int64_t> number = readNumber(tokens))
      indices.push_back({{}, *number});
  } while (tokens.consume(",") && indices.size() <= limits::rank);
  tokens.consume("]");
}

/// Returns whether it got to the colon before the types.
bool readOperands(Scanner &tokens, Operation &operation) {
  while (!tokens.consume(":")) {
    char c = tokens.peek();
    if (c == '%') {
      operation.operands.push_back(ValueName::read(tokens));
    } else if (tokens.consume("[")) {
      SmallVector<Operation::Index, 4> later;
      readIndices(tokens,
                  operation.indices.empty() ? operation.indices : later);
    } else if (c == '{' || c == '<') {
      const char *start = operation.attributes.empty()
                              ? tokens.place().getPointer()
                              : operation.attributes.data();
      if (!tokens.skipGroup())
        return false;
      operation.attributes = tokens.since(SMLoc::getFromPointer(start));
    } else if (c == ',' || c == '(' || c == ')') {
      tokens.take(1);
    } else if (StringRef word = tokens.word();
               word.empty() || word.contains('.') || word == "default") {
      // The next operation has begun, or a region.
      return false;
    }
  }
  return true;
}

void readTypes(Scanner &tokens, Operation &operation) {
  do {
    tokens.consume("(");
    SMLoc start = tokens.place();
    StringRef rest = tokens.rest();
    if (tokens.name('!').empty())
      tokens.word();
    if (tokens.peek() == '<' && !tokens.skipGroup()) {
      // Leave it to the type's reader to say what is wrong.
      operation.types.push_back(
          rest.take_front(limits::typeBytes + 1).split('\n').first);
      return;
    }
    if (StringRef type = tokens.since(start); !type.empty())
      operation.types.push_back(type);
    tokens.consume(")");
  } while (tokens.consume(",") || tokens.consume("->") ||
           tokens.consumeWord("to") || tokens.consumeWord("into"));
}

} // namespace

std::optional<int64_t> readNumber(Scanner &tokens) {
  bool isNegative = tokens.consume("-");
  int64_t number = 0;
  if (tokens.digits().getAsInteger(10, number))
    return std::nullopt;
  return isNegative ? -number : number;
}

ValueName ValueName::read(Scanner &tokens) {
  ValueName value{tokens.name('%')};
  if (tokens.rest().data() == value.name.end() && tokens.consume("#"))
    value.index = readNumber(tokens).value_or(0);
  return value;
}

Operation Operation::read(Scanner tokens) {
  Operation operation;
  // Room for two types of the greatest length, and for what surrounds them.
  tokens = Scanner(tokens.rest().take_front(3 * limits::typeBytes));
  if (readOperands(tokens, operation))
    readTypes(tokens, operation);
  return operation;
}

Coordinates Operation::numbers(StringRef key) const {
  Coordinates values;
  size_t start = attributes.find(key);
  if (start == StringRef::npos)
    return values;
  Scanner tokens(attributes.drop_front(start + key.size()));
  if (!tokens.consume("=") || !tokens.consume("array<") ||
      tokens.word().empty() || !tokens.consume(":"))
    return values;
  do
    values.push_back(readNumber(tokens).value_or(INT64_MAX));
  while (tokens.consume(",") && values.size() <= limits::rank);
  return values;
}

} // namespace relayout
