#include "relayout/core/text/TransferFile.h"

#include "relayout/core/syntax/SourceText.h"
#include "relayout/core/syntax/TextFile.h"

namespace relayout {

Expected<TransferEntries> readTransferFile(StringRef path, const Target *target,
                                           FileDetails *details) {
  Expected<std::string> text = readTextFile(path);
  if (!text)
    return text.takeError();
  if (details)
    details->text = *text;
  // No TTGIR starts with a brace, so JSON lines may come through a pipe too.
  StringRef start = *text;
  start.consume_front(byteOrderMark);
  bool isJson =
      path.ends_with_insensitive(".jsonl") || start.ltrim().starts_with("{\"");
  if (start.trim().empty())
    return makeError("{0}: error: the file is empty", path);
  return isJson ? readJsonLines(*text, path, target)
                : readTtgir(*text, path, target, details);
}

} // namespace relayout
