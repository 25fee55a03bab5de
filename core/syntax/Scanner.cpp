#include "relayout/core/syntax/Scanner.h"

#include "relayout/core/Limits.h"
#include "relayout/core/syntax/SourceText.h"

#include "llvm/ADT/StringExtras.h"

namespace relayout {

static bool endsLine(char c) { return c == '\n' || c == '\r'; }

void Scanner::skipBlanks() {
  // Editors add byte-order marks, and web pages no-break spaces.
  while (!text.empty()) {
    if (llvm::isSpace(text.front()))
      text = text.drop_front();
    else if (text.starts_with("//"))
      text = text.drop_until(endsLine);
    else if (!text.consume_front(byteOrderMark) &&
             !text.consume_front("\xC2\xA0"))
      return;
  }
}

StringRef Scanner::take(size_t count) {
  StringRef token = text.take_front(count);
  if (!token.empty()) {
    text = text.drop_front(token.size());
    lastEnd = token.end();
    skipBlanks();
  }
  return token;
}

bool Scanner::consume(StringRef punctuation) {
  return text.starts_with(punctuation) && !take(punctuation.size()).empty();
}

bool Scanner::consumeWord(StringRef expected) {
  return text.starts_with(expected) &&
         nameEnd(expected.size(), false) == expected.size() &&
         consume(expected);
}

size_t Scanner::nameEnd(size_t from, bool allowsDash) const {
  for (; from < text.size(); ++from) {
    char c = text[from];
    if (!llvm::isAlnum(c) && c != '_' && c != '.' && c != '$' &&
        !(allowsDash && c == '-' && !text.substr(from).starts_with("->")))
      break;
  }
  return from;
}

StringRef Scanner::word() {
  return take(llvm::isAlpha(peek()) || peek() == '_' ? nameEnd(1, false) : 0);
}

StringRef Scanner::name(char sigil) {
  return take(peek() == sigil ? nameEnd(1, true) : 0);
}

StringRef Scanner::string() {
  if (peek() != '"')
    return {};
  size_t end = 1;
  while (end < text.size() && text[end] != '"' && !endsLine(text[end]))
    end += text[end] == '\\' ? 2 : 1;
  return take(end + 1);
}

StringRef Scanner::digits() {
  return take(text.take_while(llvm::isDigit).size());
}

bool Scanner::skipGroup() {
  const char *start = text.data();
  int depth = 0;
  do {
    char c = peek();
    if (atEnd() || c == '%' ||
        size_t(text.data() - start) > limits::typeBytes ||
        depth > int(limits::nesting))
      return false;
    if (!string().empty() || consume("->"))
      continue;
    depth += c == '<' || c == '(' || c == '[' || c == '{';
    depth -= c == '>' || c == ')' || c == ']' || c == '}';
    take(std::max<size_t>(nameEnd(0, false), 1));
  } while (depth > 0);
  return true;
}

} // namespace relayout
