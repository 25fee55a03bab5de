// The tokens of MLIR's text form.

#ifndef RELAYOUT_CORE_SYNTAX_SCANNER_H
#define RELAYOUT_CORE_SYNTAX_SCANNER_H

#include "relayout/core/Support.h"

#include "llvm/Support/SMLoc.h"

namespace relayout {

using llvm::SMLoc;

inline SMLoc startOf(StringRef text) {
  return SMLoc::getFromPointer(text.begin());
}

/// A cursor that always rests on a token, past blanks and comments. Copy it to
/// look ahead. A reader that does not find its token stays where it is, and
/// returns nothing.
class Scanner {
public:
  explicit Scanner(StringRef text) : text(text), lastEnd(text.data()) {
    skipBlanks();
  }

  bool atEnd() const { return text.empty(); }
  char peek() const { return text.empty() ? '\0' : text.front(); }
  StringRef rest() const { return text; }
  SMLoc place() const { return startOf(text); }
  /// From `start` to the end of the last token read.
  StringRef since(SMLoc start) const {
    const char *begin = start.getPointer();
    return {begin, size_t(std::max(lastEnd, begin) - begin)};
  }

  /// Reads the next `count` characters, whatever they are.
  StringRef take(size_t count);
  bool consume(StringRef punctuation);
  bool consumeWord(StringRef expected);

  /// As in `ttg.local_load`.
  StringRef word();
  /// As in `#blocked`, `!tt.ptr` or `%acc_3`, with its sigil.
  StringRef name(char sigil);
  /// With its quotes. One that is not closed ends with its line.
  StringRef string();
  StringRef digits();

  /// From an opening bracket, reads past its partner. Gives up, returning
  /// false, at a value's name, or past the limits on a type's length and depth.
  bool skipGroup();

private:
  void skipBlanks();
  size_t nameEnd(size_t from, bool allowsDash) const;

  StringRef text;
  const char *lastEnd;
};

} // namespace relayout

#endif
