// Times each stage of the library over a file of cases:
//
//   relayout-bench FILE [Google Benchmark's options]
//
// An iteration is one pass over the cases. A case's time is its least over the
// iterations, and the counters give the median and the worst case.

#include "relayout/api/Relayout.h"
#include "relayout/core/LayoutAlgebra.h"
#include "relayout/core/text/TransferFile.h"
#include "relayout/core/text/TypeText.h"
#include "relayout/lowering/Planner.h"
#include "relayout/lowering/emit/Emitter.h"
#include "relayout/lowering/emit/ProgramEmitter.h"
#include "relayout/lowering/emit/mlir/Modules.h"
#include "relayout/verify/Prover.h"

#include <benchmark/benchmark.h>
#include <sys/resource.h>

namespace relayout {
namespace {

struct Case {
  std::string id;
  Transfer transfer;
  std::string sourceText;
  std::string destinationText;
  Program program;
};

using Stage = std::function<Error(const Case &)>;

Expected<std::vector<Case>> readCases(StringRef path) {
  Expected<TransferEntries> entries = readTransferFile(path);
  if (!entries)
    return entries.takeError();
  std::vector<Case> cases;
  for (const TransferEntry &entry : *entries) {
    if (!entry.transfer)
      continue;
    const Transfer &transfer = *entry.transfer;
    if (std::optional<Plan> planned = llvm::expectedToOptional(plan(transfer)))
      cases.push_back({entry.id, transfer, printType(transfer.source()),
                       printType(transfer.destination()),
                       std::move(planned->program)});
  }
  if (cases.empty())
    return makeError("{0} has no transfer that can be planned", path);
  llvm::errs() << formatted("Timing {0} of {1} transfers\n", cases.size(),
                            entries->size());
  return cases;
}

Error measure(benchmark::State &state, ArrayRef<Case> cases,
              const Stage &stage) {
  using Clock = std::chrono::steady_clock;
  using Microseconds = std::chrono::duration<double, std::micro>;
  std::vector<Microseconds> times(cases.size(), Microseconds::max());
  while (state.KeepRunning())
    for (auto [item, least] : llvm::zip_equal(cases, times)) {
      Clock::time_point start = Clock::now();
      if (Error error = stage(item))
        return llvm::createFileError(item.id, std::move(error));
      least = std::min<Microseconds>(least, Clock::now() - start);
    }

  state.SetLabel("worst: " +
                 cases[llvm::max_element(times) - times.begin()].id);
  llvm::sort(times);
  state.counters["median_us"] = times[times.size() / 2].count();
  state.counters["worst_us"] = times.back().count();
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_mb"] = double(usage.ru_maxrss) / 1024;
  return Error::success();
}

Error parseTypes(const Case &item) {
  return parseTransfer(item.sourceText, item.destinationText,
                       item.transfer.target().name)
      .takeError();
}

Error invertLayouts(const Case &item) {
  return invertAndCompose(item.transfer.destination().layout,
                          item.transfer.source().layout)
      .takeError();
}

Error proveProgram(const Case &item, SolverPool *solvers) {
  Expected<Verdict> verdict =
      prove(item.program, Specification::ofTransfer(item.transfer),
            {.solvers = solvers});
  if (!verdict)
    return verdict.takeError();
  return verdict->proved() ? Error::success()
                           : makeError("not proved: {0}", verdict->message);
}

/// Returns whether every stage that ran did so without an error.
bool runBenchmarks(ArrayRef<Case> cases) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  loadEmittedDialects(context);
  Emitter emitter;
  SolverPool solvers;
  PlanCache cache;

  bool succeeded = true;
  auto add = [&](const char *name, const Stage &stage) {
    auto run = [&, stage](benchmark::State &state) {
      Error error = measure(state, cases, stage);
      if (!error)
        return;
      succeeded = false;
      state.SkipWithError(llvm::toString(std::move(error)).c_str());
    };
    return benchmark::RegisterBenchmark(name, run)->Unit(
        benchmark::kMillisecond);
  };
  add("Algebra", invertLayouts);
  add("Parse", parseTypes);
  add("Cost",
      [](const Case &item) { return estimateCost(item.transfer).takeError(); });
  add("Plan", [](const Case &item) { return plan(item.transfer).takeError(); });
  add("EmitMlir", [&](const Case &item) {
    return buildFunction(context, item.program, item.transfer).takeError();
  });
  add("PlanAndEmitMlir", [&](const Case &item) {
    Expected<Plan> planned = plan(item.transfer);
    if (!planned)
      return planned.takeError();
    return buildFunction(context, planned->program, item.transfer).takeError();
  });
  add("EmitPtx", [&](const Case &item) {
    return emitter.emit(item.program, item.transfer).takeError();
  });
  add("Prove", [&](const Case &item) { return proveProgram(item, &solvers); });
  add("ProveInFreshSolver",
      [](const Case &item) { return proveProgram(item, nullptr); });
  // The first iteration fills the cache, and so is no case's least.
  add("RepeatInPlanCache", [&](const Case &item) {
    return cache.get(item.transfer).takeError();
  })->Iterations(5);
  return benchmark::RunSpecifiedBenchmarks() > 0 && succeeded;
}

} // namespace
} // namespace relayout

int main(int argc, char **argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 2) {
    llvm::errs() << "usage: relayout-bench FILE [--benchmark_filter=REGEX]\n";
    return 2;
  }
  auto cases = relayout::readCases(argv[1]);
  if (!cases) {
    llvm::errs() << llvm::toString(cases.takeError()) << '\n';
    return 2;
  }
  return relayout::runBenchmarks(*cases) ? 0 : 1;
}
