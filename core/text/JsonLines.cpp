#include "relayout/core/Limits.h"
#include "relayout/core/syntax/SourceText.h"
#include "relayout/core/text/TransferFile.h"
#include "relayout/core/text/WrittenType.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

namespace relayout {
namespace {

/// LLVM's JSON parser recurses without a limit of its own.
bool nestsTooDeeply(StringRef line) {
  unsigned depth = 0;
  bool inString = false;
  for (size_t i = 0; i < line.size() && depth <= limits::nesting; ++i) {
    char c = line[i];
    if (c == '\\')
      ++i;
    else if (c == '"')
      inString = !inString;
    else if (!inString && (c == '[' || c == '{'))
      ++depth;
    else if (!inString && depth > 0 && (c == ']' || c == '}'))
      --depth;
  }
  return depth > limits::nesting;
}

/// The place in `line` of `place` in `value`, a string decoded from it. If
/// escapes hide the value, that is the line's start.
SMLoc placeInLine(StringRef line, StringRef key, StringRef value, SMLoc place) {
  size_t start = line.find(value, line.find(("\"" + key + "\"").str()));
  size_t offset = start == StringRef::npos
                      ? 0
                      : start + (place.getPointer() - value.data());
  return SMLoc::getFromPointer(line.data() + offset);
}

StringRef operationName(bool fromShared, bool toShared) {
  if (fromShared)
    return "local_load";
  return toShared ? "local_store" : "convert_layout";
}

/// Fills in `entry`, but for its error, which is a Violation with a place.
Error readLine(StringRef line, const Target *target, TransferEntry &entry) {
  SMLoc start = startOf(line);
  Rules rules;
  if (!rules.require(line.size() <= limits::jsonLineBytes, start,
                     "the line is longer than the limit of {0} MiB",
                     limits::jsonLineBytes >> 20) ||
      !rules.require(!nestsTooDeeply(line), start,
                     "brackets nest beyond the limit of {0}", limits::nesting))
    return rules.takeError();

  Expected<llvm::json::Value> value = llvm::json::parse(line);
  std::string reason = value ? "" : ": " + llvm::toString(value.takeError());
  const llvm::json::Object *object = value ? value->getAsObject() : nullptr;
  if (!rules.require(object != nullptr, start,
                     "each line must be one JSON object{0}", reason))
    return rules.takeError();

  if (auto text = object->getString("id"))
    entry.id = *text;
  else if (auto number = object->getInteger("id"))
    entry.id = std::to_string(*number);
  auto string = [&](StringRef key) {
    std::optional<StringRef> text = object->getString(key);
    rules.require(text.has_value(), start, "the line needs a string \"{0}\"",
                  key);
    return text.value_or("");
  };
  StringRef source = string("src");
  StringRef destination = string("dst");
  StringRef targetName = target ? target->name : string("target");
  if (!rules.ok())
    return rules.takeError();
  entry.op = operationName(source.contains("memdesc<"),
                           destination.contains("memdesc<"));

  Expected<const Target &> gpu = target ? *target : findTarget(targetName);
  if (!gpu) {
    Violation violation = Violation::from(gpu.takeError());
    violation.place =
        placeInLine(line, "target", targetName, startOf(targetName));
    return violation.toError();
  }
  Expected<Transfer> transfer = readTransfer(source, destination, *gpu);
  if (!transfer) {
    Violation violation = Violation::from(transfer.takeError());
    violation.place =
        violation.side == Violation::Side::Source
            ? placeInLine(line, "src", source, violation.place)
            : placeInLine(line, "dst", destination, violation.place);
    return violation.toError();
  }
  entry.op = operationName(transfer->source().isShared(),
                           transfer->destination().isShared());
  entry.transfer = std::move(*transfer);
  return Error::success();
}

} // namespace

Expected<TransferEntries> readJsonLines(StringRef text, StringRef name,
                                        const Target *target) {
  if (Error error = checkFileText(text, name))
    return error;
  std::vector<StringRef> lines;
  for (StringRef line : llvm::split(text, '\n')) {
    line.consume_front(byteOrderMark);
    if (!line.trim().empty())
      lines.push_back(line.trim());
    if (lines.size() > limits::transfersPerFile)
      return makeError(
          "{0}: error: the file has more than the limit of {1} transfers", name,
          limits::transfersPerFile);
  }

  SourceText source(text, name);
  TransferEntries entries;
  entries.reserve(lines.size());
  for (StringRef line : lines) {
    SMLoc start = startOf(line);
    TransferEntry entry{source.label(start), source.lineOf(start)};
    if (Error error = readLine(line, target, entry)) {
      Violation violation = Violation::from(std::move(error));
      entry.error = source.error(violation.place, violation.rule);
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

} // namespace relayout
