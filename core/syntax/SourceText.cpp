#include "relayout/core/syntax/SourceText.h"

#include "relayout/core/Limits.h"

#include "llvm/ADT/StringExtras.h"

namespace relayout {

using llvm::SMLoc;

SourceText::SourceText(StringRef text, StringRef name)
    : text(text), name(name) {
  manager.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(text, name,
                                       /*RequiresNullTerminator=*/false),
      SMLoc());
}

unsigned SourceText::lineOf(SMLoc place) const {
  return manager.FindLineNumber(place, manager.getMainFileID());
}

std::string SourceText::label(SMLoc place) const {
  return name + ":" + std::to_string(lineOf(place));
}

std::string SourceText::error(SMLoc place, const llvm::Twine &message) const {
  return describe(place, llvm::SourceMgr::DK_Error, message);
}

std::string SourceText::note(SMLoc place, const llvm::Twine &message) const {
  return describe(place, llvm::SourceMgr::DK_Note, message);
}

/// Messages may go into JSON or to a terminal, and a caret counts bytes.
static std::string printable(StringRef text) {
  std::string result(text);
  for (char &c : result)
    if (!llvm::isPrint(c))
      c = c == '\t' ? ' ' : '?';
  return result;
}

std::string SourceText::describe(SMLoc place, llvm::SourceMgr::DiagKind kind,
                                 const llvm::Twine &message) const {
  constexpr size_t context = 100;
  unsigned line = lineOf(place);
  const char *lineStart =
      manager.FindLocForLineAndColumn(manager.getMainFileID(), line, 1)
          .getPointer();
  StringRef before(lineStart, place.getPointer() - lineStart);
  before.consume_front(byteOrderMark);
  StringRef after = StringRef(before.end(), text.end() - before.end())
                        .take_front(context + 1)
                        .take_until([](char c) { return c == '\n'; })
                        .rtrim('\r');
  std::string left = (before.size() > context ? "..." : "") +
                     printable(before.take_back(context));
  return formatted(
      "{0}:{1}:{2}: {3}: {4}\n{5}{6}{7}\n{8}^", name, line, before.size() + 1,
      kind == llvm::SourceMgr::DK_Error ? "error" : "note", message.str(), left,
      printable(after.take_front(context)), after.size() > context ? "..." : "",
      std::string(left.size(), ' '));
}

Error checkFileSize(uint64_t bytes, StringRef name) {
  if (bytes > limits::fileBytes)
    return makeError("{0}: error: the file is larger than the limit of {1} MiB",
                     name, limits::fileBytes >> 20);
  return Error::success();
}

Error checkFileText(StringRef text, StringRef name) {
  if (Error error = checkFileSize(text.size(), name))
    return error;
  if (text.contains('\0'))
    return makeError("{0}: error: the file holds NUL bytes, so it is binary, "
                     "compressed or UTF-16; it must be UTF-8 text",
                     name);
  return Error::success();
}

std::string excerpt(StringRef text) {
  constexpr size_t length = 48;
  return printable(text.take_front(length)) +
         (text.size() > length ? "..." : "");
}

Error pointAt(const Violation &violation, StringRef text, StringRef name) {
  if (text.empty())
    return makeError("{0}:1:1: error: {1}", name, violation.rule);
  return llvm::createStringError(
      SourceText(text, name).error(violation.place, violation.rule));
}

} // namespace relayout
