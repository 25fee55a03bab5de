#include "relayout/core/syntax/TextFile.h"

#include "relayout/core/Limits.h"
#include "relayout/core/syntax/SourceText.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

namespace relayout {

namespace fs = llvm::sys::fs;

/// Stops just past the limit, since a pipe does not tell its size beforehand.
static Expected<std::string> readBounded(fs::file_t file) {
  std::string text;
  std::vector<char> chunk(size_t(64) << 10);
  // Pages that are never touched cost nothing, and growing would copy.
  text.reserve(limits::fileBytes + chunk.size());
  while (text.size() <= limits::fileBytes) {
    Expected<size_t> count = fs::readNativeFile(file, chunk);
    if (!count)
      return count.takeError();
    if (*count == 0)
      break;
    text.append(chunk.data(), *count);
  }
  return text;
}

static Expected<std::string> readBounded(StringRef path) {
  if (path == "-")
    return readBounded(fs::getStdinHandle());
  Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file)
    return file.takeError();
  llvm::scope_exit close([&] { std::ignore = fs::closeFile(*file); });
  return readBounded(*file);
}

Expected<std::string> readTextFile(StringRef path) {
  if (uint64_t bytes = 0; !fs::file_size(path, bytes))
    if (Error error = checkFileSize(bytes, path))
      return error;
  Expected<std::string> text = readBounded(path);
  if (!text)
    return makeError("{0}: error: cannot read the file: {1}", path,
                     llvm::toString(text.takeError()));
  if (Error error = checkFileSize(text->size(), path))
    return error;
  return text;
}

} // namespace relayout
