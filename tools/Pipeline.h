// The steps that the subcommands share: reading a request, and proving.

#ifndef RELAYOUT_TOOLS_PIPELINE_H
#define RELAYOUT_TOOLS_PIPELINE_H

#include "Report.h"

#include "relayout/core/text/TransferFile.h"
#include "relayout/verify/Prover.h"

#include "llvm/Support/ThreadPool.h"

#include <map>
#include <unordered_map>

namespace relayout::tools {

struct Inputs {
  TransferEntries entries;
  /// Invalid if a whole file could not be read, which has been reported.
  Status status = Status::Done;
};

/// `text`, if not null, receives that of the last file.
Inputs readInputs(const Request &request, std::string *text = nullptr);

/// Runs a job once for each distinct transfer and budget, on the request's
/// threads.
template <typename Result> class JobPool {
public:
  explicit JobPool(const Request &request)
      : pool(llvm::hardware_concurrency(request.jobs)) {}

  /// `transfer` must outlive the pool.
  template <typename Job>
  std::shared_future<Result> start(const Transfer &transfer, uint32_t budget,
                                   const Job &job) {
    std::shared_future<Result> &result = results[transfer][budget];
    if (!result.valid())
      result = pool.async([job, &transfer] { return job(transfer); });
    return result;
  }
  size_t countTransfers() const { return results.size(); }

private:
  llvm::DefaultThreadPool pool;
  std::unordered_map<std::reference_wrapper<const Transfer>,
                     std::map<uint32_t, std::shared_future<Result>>,
                     std::hash<Transfer>, std::equal_to<Transfer>>
      results;
};

/// Starts `job` for the transfer of each entry.
template <typename Result> class DistinctJobs {
public:
  template <typename Job>
  DistinctJobs(const TransferEntries &entries, const Request &request,
               const Job &job)
      : entries(entries), pool(request), results(entries.size()) {
    for (auto [entry, result] : llvm::zip(entries, results))
      if (entry.transfer)
        result =
            pool.start(*entry.transfer, request.planning.scratchBudget, job);
  }

  /// Shows the progress meanwhile. `entry` is a valid one of `entries`.
  const Result &wait(const TransferEntry &entry) const {
    size_t number = &entry - entries.data();
    ScopedProgress progress(number, entries.size());
    return results[number].get();
  }
  size_t size() const { return pool.countTransfers(); }

private:
  const TransferEntries &entries;
  JobPool<Result> pool;
  std::vector<std::shared_future<Result>> results;
};

struct Judgement {
  Status status = Status::Done;
  /// The witness, or why there is no proof.
  std::string message;
};

Judgement judgementOf(Expected<Verdict> verdict);

/// Proves Programs, on any number of threads.
class Judge {
public:
  explicit Judge(const Request &request);

  /// `queries`, if not null, receives the solver's input.
  Judgement operator()(const Program &program, const Transfer &transfer,
                       llvm::raw_ostream *queries = nullptr);
  /// For a proof made elsewhere.
  ProofOptions options(llvm::raw_ostream *queries = nullptr);

private:
  std::chrono::milliseconds timeout;
  SolverPool solvers;
};

/// Reports a judgement on `entry` that is not Done, and returns its status.
Status reportFailure(const TransferEntry &entry, const Judgement &judgement);

} // namespace relayout::tools

#endif
