#include "Pipeline.h"

#include "Report.h"

#include "relayout/core/text/TypeText.h"

namespace relayout::tools {
namespace {

Inputs readTypes(const Request &request) {
  TransferEntry entry{.id = "command line"};
  Expected<Transfer> transfer =
      parseTransfer(request.from, request.to, request.target);
  if (transfer)
    entry.transfer = std::move(*transfer);
  else
    entry.error = llvm::toString(transfer.takeError());
  return {.entries = {std::move(entry)}};
}

Inputs readFiles(const Request &request, std::string *text) {
  const Target *target = nullptr;
  if (!request.target.empty()) {
    Expected<const Target &> found = findTarget(request.target);
    if (!found)
      return {.status = fail(found.takeError())};
    target = &*found;
  }

  Inputs inputs;
  for (const std::string &path : request.files) {
    Expected<TransferEntries> entries = readTransferFile(path, target, text);
    if (!entries)
      inputs.status = fail(entries.takeError());
    else if (entries->empty())
      llvm::errs() << path << ": no conversions, loads or stores\n";
    else
      llvm::move(*entries, std::back_inserter(inputs.entries));
  }
  return inputs;
}

} // namespace

Inputs readInputs(const Request &request, std::string *text) {
  return request.files.empty() ? readTypes(request) : readFiles(request, text);
}

Judge::Judge(const Request &request)
    : timeout(std::chrono::ceil<std::chrono::milliseconds>(
          std::chrono::duration<double>(request.timeoutSeconds))) {}

ProofOptions Judge::options(llvm::raw_ostream *queries) {
  return {timeout, queries, &solvers};
}

Judgement Judge::operator()(const Program &program, const Transfer &transfer,
                            llvm::raw_ostream *queries) {
  return judgementOf(
      prove(program, Specification::ofTransfer(transfer), options(queries)));
}

Judgement judgementOf(Expected<Verdict> verdict) {
  if (!verdict)
    return {Status::Invalid, llvm::toString(verdict.takeError())};
  if (verdict->proved())
    return {Status::Done, verdict->message};
  return {verdict->status == Verdict::Status::Refuted ? Status::Refuted
                                                      : Status::Unknown,
          verdict->message};
}

Status reportFailure(const TransferEntry &entry, const Judgement &judgement) {
  if (!entry.transfer)
    return fail(entry.error);
  std::string message = judgement.message;
  if (judgement.status != Status::Invalid)
    message = (verdictName(judgement.status) + ": " + message).str();
  return fail(entry.line ? printable(entry.id) + ": error: " + message
                         : message,
              judgement.status);
}

} // namespace relayout::tools
