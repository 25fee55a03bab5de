#include "relayout/verify/kernel/KernelChecker.h"

#include "relayout/verify/kernel/Run.h"
#include "relayout/verify/smt/Context.h"

namespace relayout::ptx {

namespace {

/// With a parameter missing, more ways than this are not worth following.
constexpr unsigned fewWays = 48;

class Checker {
public:
  Checker(const Code &code, const Launch &launch, const KernelOptions &options)
      : code(code), flow(code), launch(launch), options(options),
        deadline(std::chrono::steady_clock::now() + options.proof.timeout) {
    if (!options.proof.solvers)
      this->options.proof.solvers = &ownSolvers;
  }

  Expected<KernelVerdict> check();

private:
  /// Thrown where further runs would tell nothing more.
  struct Enough {};

  void learnAndExplore();
  void exploreGrid();
  void exploreWays(const Launch &placed);
  void runOnce(const Launch &placed, Decisions &decisions, unsigned ways);

  const Code &code;
  Flow flow;
  const Launch &launch;
  SolverPool ownSolvers;
  KernelOptions options;
  Interpreter::Deadline deadline;
  Lessons lessons;
  Results results;
  std::string refusal;
  std::set<StringRef> assumptions;
  uint64_t dynamicBytes = 0;
};

void Checker::runOnce(const Launch &placed, Decisions &decisions,
                      unsigned ways) {
  Terms terms(placed.threadsPerCta() * placed.ctas(), placed.threadsPerCta(),
              /*placesShared=*/true);
  Path path(terms, decisions, options.proof, deadline);
  Run run(code, placed, options, terms, path, lessons, results);
  Interpreter interpreter(code, flow, placed, terms, run, &run, lessons,
                          deadline);
  try {
    if (interpreter.run())
      run.finish();
  } catch (Path::Impossible &) {
    return;
  } catch (Sink::Stuck &stuck) {
    std::optional<Field> missing =
        stuck.isOnData ? stuck.missing : path.missingParameter();
    if (path.allows(Scenario()).kind == Answer::No)
      return;
    results.doubtsLoop |= stuck.isOnData;
    if (stuck.isOnData || missing)
      run.findings.doubt(std::move(stuck.why), missing);
    else if (refusal.empty())
      refusal = std::move(stuck.why);
  }
  if (std::optional<Field> missing =
          ways > fewWays ? path.missingParameter() : std::nullopt)
    run.findings.doubt("it decides branches around barriers", missing);
  assumptions.merge(interpreter.assumptions);
  assumptions.merge(run.assumptions);
  if (terms.usedPlacement)
    assumptions.insert("Shared arrays lie in the order of their first use from "
                       "address 1024, and dynamic shared memory after them.");
  dynamicBytes = std::max(dynamicBytes, run.dynamicBytes);
  if (results.missing || !refusal.empty())
    throw Enough();
}

void Checker::exploreWays(const Launch &placed) {
  Decisions decisions;
  for (unsigned ways = 1;; ++ways) {
    if (std::chrono::steady_clock::now() > deadline)
      throw Interpreter::TimedOut();
    runOnce(placed, decisions, ways);
    // A race is reason enough not to follow the data.
    if (results.wantsNames && !lessons.namesData &&
        !llvm::is_contained(
            llvm::map_range(results.findings, std::mem_fn(&Finding::fault)),
            Fault::Race))
      lessons.needNames(Terms::anonymous());
    lessons.preferEnumerating(lessons.decisiveAxes, launch,
                              ways > fewWays / 4 ? 4 * ways : 0);
    while (!decisions.empty() && !decisions.back().second)
      decisions.pop_back();
    if (decisions.empty())
      return;
    decisions.back() = {!decisions.back().first, false};
  }
}

void Checker::exploreGrid() {
  Triple counts;
  for (unsigned axis = 0; axis < 3; ++axis)
    counts[axis] =
        lessons.enumeratedAxes >> axis & 1 ? launch.clustersAlong(axis) : 1;
  for (uint64_t number = 0; number < productOf(counts); ++number) {
    Launch placed = launch;
    uint64_t rest = number;
    for (unsigned axis = 0; axis < 3; rest /= counts[axis++])
      if (counts[axis] > 1)
        placed.position[axis] = rest % counts[axis];
    exploreWays(placed);
  }
}

void Checker::learnAndExplore() {
  for (bool isDone = false; !isDone;) {
    results.doubt.clear();
    results.doubtsLoop = false;
    try {
      exploreGrid();
      isDone = true;
    } catch (Lessons::Learned &) {
      results.missing.reset();
    } catch (Enough &) {
      isDone = true;
    }
  }
}

Expected<KernelVerdict> Checker::check() {
  KernelVerdict verdict;
  auto doubtsGuess = [&] {
    return refusal.empty() && !results.missing && results.doubtsLoop &&
           lessons.hasGuessed;
  };
  try {
    learnAndExplore();
    // What could have been known is better not guessed at.
    if (doubtsGuess() && (lessons.decisiveAxes & ~lessons.enumeratedAxes ||
                          lessons.shortening == Lessons::Shortening::On)) {
      lessons.enumeratedAxes |= lessons.decisiveAxes;
      lessons.shortening = Lessons::Shortening::Off;
      lessons.hasGuessed = false;
      learnAndExplore();
    }
    // A doubt may come of guessing at a loop too soon, or be a fault that shows
    // only in a later iteration.
    if (doubtsGuess() && results.findings.empty()) {
      lessons.warmUp = 8;
      lessons.failedGuesses.clear();
      learnAndExplore();
    }
    if (doubtsGuess() && results.findings.empty()) {
      verdict.message = results.doubt;
      lessons.warmUp = 80;
      lessons.staysInLoops = true;
      learnAndExplore();
      results.doubt = verdict.message;
    }
  } catch (Interpreter::TimedOut &) {
    verdict.timedOut = results.findings.empty();
    results.doubt =
        formatted("no answer within {} ms", options.proof.timeout.count());
  } catch (z3::exception &failure) {
    results.doubt = formatted("Z3 failed: {}", failure.msg());
  }

  verdict.assumptions = {assumptions.begin(), assumptions.end()};
  verdict.dynamicBytes = dynamicBytes;
  if (!results.findings.empty()) {
    // A missing proxy fence is common, and must not hide a worse fault.
    std::ranges::stable_partition(results.findings, [](const Finding &each) {
      return each.fault != Fault::Proxy;
    });
    for (Finding &finding : results.findings)
      verdict.add(std::move(finding));
    if (StringRef rest = refusal.empty() ? results.doubt : refusal;
        !rest.empty())
      verdict.assumptions.push_back(
          formatted("There may be further faults: {}.", rest));
    return verdict;
  }
  if (results.missing)
    return makeError("{}", askFor(code, *results.missing));
  if (!refusal.empty())
    return llvm::createStringError(refusal);
  verdict.status = results.doubt.empty() ? Verdict::Status::Proved
                                         : Verdict::Status::Unknown;
  verdict.message = results.doubt;
  return verdict;
}

} // namespace

Expected<KernelVerdict> findFaults(const Code &code, const Launch &launch,
                                   const KernelOptions &options) {
  return Checker(code, launch, options).check();
}

} // namespace relayout::ptx
