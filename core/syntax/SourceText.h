// Turns places in a text into lines, columns and carets.

#ifndef RELAYOUT_CORE_SYNTAX_SOURCETEXT_H
#define RELAYOUT_CORE_SYNTAX_SOURCETEXT_H

#include "relayout/core/Violation.h"

#include "llvm/Support/SourceMgr.h"

namespace relayout {

/// What some editors put at the start of a UTF-8 file.
constexpr llvm::StringLiteral byteOrderMark = "\xEF\xBB\xBF";

class SourceText {
public:
  /// `text` must outlive this.
  SourceText(StringRef text, StringRef name);

  unsigned lineOf(llvm::SMLoc place) const;
  /// "NAME:LINE".
  std::string label(llvm::SMLoc place) const;

  /// "NAME:LINE:COLUMN: error: MESSAGE", the text near `place`, and a caret,
  /// with no newline after it. The cost does not grow with the line's length.
  std::string error(llvm::SMLoc place, const llvm::Twine &message) const;
  std::string note(llvm::SMLoc place, const llvm::Twine &message) const;

private:
  std::string describe(llvm::SMLoc place, llvm::SourceMgr::DiagKind kind,
                       const llvm::Twine &message) const;

  StringRef text;
  std::string name;
  // Its search for a line's start is not const, though it changes nothing.
  mutable llvm::SourceMgr manager;
};

/// An error that quotes `text`, with a caret at the place of `violation`.
Error pointAt(const Violation &violation, StringRef text, StringRef name);

/// Fails, naming the cause, if `text` is too large or is not UTF-8 text.
Error checkFileText(StringRef text, StringRef name);
Error checkFileSize(uint64_t bytes, StringRef name);

/// The start of `text`, short enough to quote in a message.
std::string excerpt(StringRef text);

} // namespace relayout

#endif
