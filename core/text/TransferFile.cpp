#include "relayout/core/text/TransferFile.h"

#include "relayout/core/text/SourceText.h"
#include "relayout/core/text/TextFile.h"

namespace relayout {

Expected<TransferEntries> readTransferFile(StringRef path, const Target *target,
                                           std::string *contents) {
  Expected<std::string> text = readTextFile(path);
  if (!text)
    return text.takeError();
  if (contents)
    *contents = *text;
  // No TTGIR starts with a brace, so JSON lines may come through a pipe too.
  StringRef start = *text;
  start.consume_front(byteOrderMark);
  bool isJson =
      path.ends_with_insensitive(".jsonl") || start.ltrim().starts_with("{\"");
  return isJson ? readJsonLines(*text, path, target)
                : readTtgir(*text, path, target);
}

} // namespace relayout
