#include "Request.h"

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

Inputs readFiles(const Request &request) {
  const Target *target = nullptr;
  if (!request.target.empty()) {
    Expected<const Target &> found = findTarget(request.target);
    if (!found)
      return {.status = fail(found.takeError())};
    target = &*found;
  }

  Inputs inputs;
  for (const std::string &path : request.files) {
    Expected<TransferEntries> entries =
        readTransferFile(path, target, &inputs.details);
    if (!entries)
      inputs.status = fail(entries.takeError());
    else if (entries->empty())
      llvm::errs() << path
                   << ": no conversions, and no plain loads or stores of "
                      "shared memory\n";
    else
      llvm::move(*entries, std::back_inserter(inputs.entries));
  }
  return inputs;
}

} // namespace

ProofOptions Proving::options() {
  return {std::chrono::ceil<std::chrono::milliseconds>(
              std::chrono::duration<double>(timeoutSeconds)),
          queryFile.empty() ? nullptr : &queryStream, &solvers};
}

Status Proving::saveQueries() const {
  return queryFile.empty() ? Status::Done : writeFile(queryFile, queries);
}

Inputs readInputs(const Request &request) {
  return request.files.empty() ? readTypes(request) : readFiles(request);
}

void reportOtherMoves(const Inputs &inputs, StringRef done) {
  SmallVector<std::string> counts;
  for (const auto &[op, count] : inputs.details.otherMoves)
    counts.push_back(formatted("{} {}", count, op));
  llvm::outs().flush();
  if (!counts.empty())
    llvm::errs() << formatted("These ops move data too, and were not {}: {}\n",
                              done, listed(counts));
}

} // namespace relayout::tools
