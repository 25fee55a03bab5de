// What several subcommands are asked: transfers, and how to plan and prove
// them.

#ifndef RELAYOUT_TOOLS_COMMANDS_REQUEST_H
#define RELAYOUT_TOOLS_COMMANDS_REQUEST_H

#include "relayout/api/Lower.h"

#include "Output.h"

namespace relayout::tools {

/// The limits of a command's proofs, and the solver's queries if they are
/// saved.
class Proving {
public:
  double timeoutSeconds = 60;
  std::string queryFile;

  /// Any number of threads may prove with these at once, unless queries are
  /// saved.
  ProofOptions options();
  Status saveQueries() const;

private:
  SolverPool solvers;
  std::string queries;
  llvm::raw_string_ostream queryStream{queries};
};

/// One pair of types, or the transfers in `files`.
struct Request {
  std::string from;
  std::string to;
  std::vector<std::string> files;
  std::string target;
  PlanOptions planning;
  Proving proving;
  /// 0 for one a core.
  unsigned jobs = 0;
};

struct Inputs {
  TransferEntries entries;
  /// Invalid if a whole file could not be read, which has been reported.
  Status status = Status::Done;
  /// The last file's text, and the other moves of all.
  FileDetails details;
};

Inputs readInputs(const Request &request);

/// Names, on standard error, the ops that move data and were not `done`.
void reportOtherMoves(const Inputs &inputs, StringRef done);

/// Runs `job` for the transfer of each valid entry.
template <typename Result> class EntryJobs {
public:
  EntryJobs(const TransferEntries &entries, const Request &request,
            Batch<Result>::Job job)
      : entries(entries), batch(std::move(job), request.jobs) {
    for (const TransferEntry &entry : entries) {
      // Where the warps are not known, a plan for the whole CTA stands in.
      PlanOptions options =
          llvm::expectedToOptional(optionsFor(entry, request.planning))
              .value_or(request.planning);
      results.push_back(entry.transfer ? batch.add(*entry.transfer, options)
                                       : std::shared_future<Result>());
    }
  }

  /// Shows the progress meanwhile. `entry` is a valid one of `entries`.
  const Result &wait(const TransferEntry &entry) const {
    size_t number = &entry - entries.data();
    ScopedProgress progress(number, entries.size());
    return results[number].get();
  }
  size_t countDistinct() const { return batch.countTransfers(); }

private:
  const TransferEntries &entries;
  Batch<Result> batch;
  std::vector<std::shared_future<Result>> results;
};

} // namespace relayout::tools

#endif
