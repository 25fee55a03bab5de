// How the subcommands report errors, progress and results.

#ifndef RELAYOUT_TOOLS_COMMANDS_OUTPUT_H
#define RELAYOUT_TOOLS_COMMANDS_OUTPUT_H

#include "relayout/api/report/Reports.h"
#include "relayout/core/text/TransferFile.h"

namespace relayout::tools {

/// The exit status. With several inputs it is the highest of theirs.
enum class Status { Done = 0, Refuted = 1, Invalid = 2, Unknown = 3 };

Status statusOf(const Judgement &judgement);

/// Prints to standard error, and returns `status`.
Status fail(StringRef message, Status status = Status::Invalid);
Status fail(Error error);
/// Reports a judgement on `entry` that is no proof, and returns its status.
Status fail(const TransferEntry &entry, const Judgement &judgement);

/// Writes all of `text` or nothing, and reports a failure. "-" is standard
/// output.
Status writeFile(StringRef path, StringRef text);

inline void printJsonLine(report::JsonFields fill) {
  llvm::outs() << report::jsonObject(fill) << '\n';
}

/// Shows a count on standard error while it lives, if that is a terminal.
class ScopedProgress {
public:
  ScopedProgress(size_t done, size_t total);
  ~ScopedProgress();

private:
  bool shown;
};

} // namespace relayout::tools

#endif
