// A cursor over the tokens of PTX text.

#ifndef RELAYOUT_VERIFY_PTX_SYNTAX_TOKENS_H
#define RELAYOUT_VERIFY_PTX_SYNTAX_TOKENS_H

#include "relayout/core/Support.h"

#include <string>

namespace relayout::ptx {

/// A token is a word, a string or one other character. A dot starts a new word.
/// After the first failure, which `takeError` reports, the text has ended.
class Tokens {
public:
  explicit Tokens(StringRef text);

  /// Empty at the end.
  StringRef peek() const { return token; }
  unsigned line() const { return lineNumber; }
  bool atEnd() const { return token.empty(); }

  StringRef next();
  bool accept(StringRef expected);
  void expect(StringRef expected);
  StringRef identifier();
  /// An integer, after any minus sign.
  uint64_t number();
  bool atNumber() const;

  /// Skips past the next `last` that no braces enclose or, for a closing brace,
  /// past the end of the next block.
  void skipPast(StringRef last);

  void fail(const llvm::Twine &message);
  /// For a message that names its own line.
  void failAt(const llvm::Twine &message);
  void failExpecting(const llvm::Twine &what);
  Error takeError() const;

private:
  void skipSpace();

  StringRef rest;
  StringRef token;
  unsigned lineNumber = 1;
  std::string problem;
};

} // namespace relayout::ptx

#endif
