#include "Output.h"

#include "llvm/Support/FileSystem.h"

namespace relayout::tools {
namespace {

namespace fs = llvm::sys::fs;

/// Closes `out`. A stream that is left with an error would end the process.
std::error_code writeAndClose(llvm::raw_fd_ostream &out, StringRef text) {
  out << text;
  out.close();
  std::error_code code = out.error();
  out.clear_error();
  return code;
}

std::error_code writeInPlace(StringRef path, StringRef text) {
  std::error_code code;
  llvm::raw_fd_ostream out(path, code);
  return code ? code : writeAndClose(out, text);
}

/// Writes beside the file, and then renames.
std::error_code replaceFile(StringRef path, StringRef text,
                            std::optional<fs::perms> mode) {
  int descriptor = 0;
  llvm::SmallString<128> temporary;
  if (std::error_code code =
          fs::createUniqueFile(path + ".%%%%%%", descriptor, temporary))
    return code;
  llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/true);
  std::error_code code = writeAndClose(out, text);
  if (!code && mode)
    code = fs::setPermissions(temporary, *mode);
  if (!code)
    code = fs::rename(temporary, path);
  if (code)
    std::ignore = fs::remove(temporary);
  return code;
}

/// A rename must not replace a device, a pipe or a link.
std::error_code writeWhole(StringRef path, StringRef text) {
  fs::file_status status;
  if (fs::status(path, status))
    return replaceFile(path, text, std::nullopt);
  llvm::SmallString<128> resolved;
  if (!fs::is_regular_file(status) || fs::real_path(path, resolved))
    return writeInPlace(path, text);
  return replaceFile(resolved, text, status.permissions());
}

} // namespace

Status statusOf(const Judgement &judgement) {
  return Status(exitStatusOf(judgement.status));
}

Status fail(StringRef message, Status status) {
  llvm::outs().flush();
  // A message that points into the input has its own prefix.
  if (!message.contains(": error: "))
    llvm::errs() << "relayout: error: ";
  llvm::errs() << message.rtrim('\n') << '\n';
  return status;
}

Status fail(Error error) { return fail(llvm::toString(std::move(error))); }

Status fail(const TransferEntry &entry, const Judgement &judgement) {
  if (!entry.transfer)
    return fail(entry.error);
  std::string message = judgement.message;
  if (judgement.status != Judgement::Status::Invalid)
    message = formatted("{}: {}", judgement.verdict(), message);
  return fail(entry.line ? report::printable(entry.id) + ": error: " + message
                         : message,
              statusOf(judgement));
}

Status writeFile(StringRef path, StringRef text) {
  if (path == "-")
    llvm::outs() << text;
  else if (std::error_code code = writeWhole(path, text))
    return fail(formatted("cannot write '{}': {}", path, code.message()));
  return Status::Done;
}

ScopedProgress::ScopedProgress(size_t done, size_t total)
    : shown(total > 1 && llvm::errs().is_displayed()) {
  llvm::outs().flush();
  if (shown)
    llvm::errs() << formatted("[{0}/{1}]", done, total);
}

ScopedProgress::~ScopedProgress() {
  if (shown)
    llvm::errs() << "\r\033[K";
}

} // namespace relayout::tools
