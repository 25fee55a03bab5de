#include "relayout/verify/ptx/syntax/Tokens.h"

#include "relayout/core/syntax/SourceText.h"

#include "llvm/ADT/StringExtras.h"

namespace relayout::ptx {

static bool inWord(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$' || c == '%';
}

/// That of a literal such as 1.5 or 2e-3 at the start of `text`, or 0.
static size_t lengthOfDecimal(StringRef text) {
  StringRef rest = text.drop_while(llvm::isDigit);
  if (rest.size() == text.size())
    return 0;
  size_t wholeDigits = text.size() - rest.size();
  if (rest.consume_front("."))
    rest = rest.drop_while(llvm::isDigit);
  if (rest.consume_front_insensitive("e"))
    rest = rest.substr(rest.starts_with("-") || rest.starts_with("+"))
               .drop_while(llvm::isDigit);
  size_t length = text.size() - rest.size();
  return length > wholeDigits ? length : 0;
}

// NVRTC ends its output with a NUL.
Tokens::Tokens(StringRef text) : rest(text.rtrim('\0')) {
  rest.consume_front(byteOrderMark);
  next();
}

void Tokens::skipSpace() {
  for (size_t length = 1; length;) {
    if (!rest.empty() && rest[0] > '/')
      return;
    if (rest.starts_with("//"))
      length = rest.find('\n');
    else if (rest.starts_with("/*"))
      length = std::min(rest.find("*/", 2), rest.size()) + 2;
    else
      length = rest.find_first_not_of(" \t\r\n\f\v");
    lineNumber += rest.take_front(length).count('\n');
    rest = rest.substr(length);
    if (rest.empty())
      return;
  }
}

StringRef Tokens::next() {
  skipSpace();
  size_t length = 1;
  if (rest.starts_with("\"")) {
    length = std::min(rest.find_first_of("\"\n", 1), rest.size());
    length += rest.substr(length).starts_with("\"");
  } else if (size_t decimal = lengthOfDecimal(rest)) {
    length = decimal;
  } else if (!rest.empty() && (inWord(rest[0]) || rest[0] == '.')) {
    while (length < rest.size() &&
           (inWord(rest[length]) || rest.substr(length).starts_with("::")))
      length += rest[length] == ':' ? 2 : 1;
  }
  StringRef previous = std::exchange(token, rest.take_front(length));
  rest = rest.substr(length);
  return previous;
}

bool Tokens::accept(StringRef expected) {
  if (token != expected)
    return false;
  next();
  return true;
}

void Tokens::expect(StringRef expected) {
  if (!accept(expected))
    failExpecting("'" + expected + "'");
}

StringRef Tokens::identifier() {
  if (atEnd() || !inWord(token[0]) || atNumber())
    failExpecting("a name");
  return next();
}

bool Tokens::atNumber() const {
  return !atEnd() && (llvm::isDigit(token[0]) || token == "-");
}

uint64_t Tokens::number() {
  bool negative = accept("-");
  StringRef digits = token;
  digits.consume_back("U");
  uint64_t value = 0;
  if (digits.getAsInteger(0, value))
    failExpecting("a number");
  next();
  return negative ? -value : value;
}

void Tokens::skipPast(StringRef last) {
  for (int depth = 0; !atEnd();) {
    StringRef skipped = next();
    depth += (skipped == "{") - (skipped == "}");
    if (depth <= 0 && skipped == last)
      return;
  }
  failExpecting("'" + last + "'");
}

void Tokens::fail(const llvm::Twine &message) {
  failAt("line " + llvm::Twine(lineNumber) + ": " + message);
}

void Tokens::failAt(const llvm::Twine &message) {
  if (problem.empty())
    problem = message.str();
  rest = token = {};
}

void Tokens::failExpecting(const llvm::Twine &what) {
  std::string found;
  llvm::raw_string_ostream out(found);
  llvm::printEscapedString(token.take_front(40), out);
  fail("expected " + what + ", found " +
       (atEnd() ? "the end of the PTX" : "'" + found + "'"));
}

Error Tokens::takeError() const {
  return problem.empty() ? Error::success() : llvm::createStringError(problem);
}

} // namespace relayout::ptx
