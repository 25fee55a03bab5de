// Judges one run of a kernel: for one cluster, or for all at once, and one way
// through its branches on data.

#ifndef RELAYOUT_VERIFY_KERNEL_RUN_H
#define RELAYOUT_VERIFY_KERNEL_RUN_H

#include "relayout/verify/kernel/KernelChecker.h"
#include "relayout/verify/kernel/Phases.h"
#include "relayout/verify/kernel/Shadow.h"

namespace relayout::ptx {

class Run : public Explorer {
public:
  Run(const Code &code, const Launch &launch, const KernelOptions &options,
      Terms &terms, Path &path, Lessons &lessons, Results &results);

  /// Once every thread has exited.
  void finish();

  Findings findings;
  std::set<StringRef> assumptions;
  /// How much dynamic shared memory may be touched.
  uint64_t dynamicBytes = 0;

private:
  void touch(const Touch &touch) override;
  void join(const Step &step, const Threads &threads, unsigned unit) override;
  void converge(const Threads &threads) override {
    order.converge(threads, warpSize);
  }
  void arrive(const Step &step, Signal signal, const Threads &threads,
              Agent agent, bool isRelaxed) override {
    phases.arrive(step, signal, threads, agent, isRelaxed);
  }
  void complete(Signal signal) override { phases.complete(signal); }
  void wait(const Step &step, Signal signal, const Threads &threads,
            bool isRelaxed) override {
    phases.wait(step, signal, threads, isRelaxed);
  }
  void fence(const Threads &threads, unsigned kinds) override {
    order.fence(threads, kinds);
  }
  void commit(const Threads &threads, Agent agent) override {
    order.commit(threads, agent);
  }
  void waitForGroups(const Threads &threads, Agent agent,
                     unsigned pending) override {
    order.waitForGroups(threads, agent, pending);
  }
  void fault(Finding finding, ArrayRef<Findings::Culprit> culprits,
             const Value &condition) override;
  bool decide(const Value &predicate, unsigned thread,
              std::optional<bool> only) override {
    return path.decide(predicate, thread, only);
  }
  void assume(const Value &predicate, const Threads &threads) override {
    path.assume(predicate, threads);
  }
  bool mayDiffer(const Value &predicate, const Threads &threads, unsigned unit,
                 const Step *step) override;
  void withoutItsBarriers(llvm::function_ref<void()> side) override {
    order.conditionally(side);
  }
  void poll(const Threads &threads) override { pollers |= threads; }

  /// Whether it cannot be judged without following data, which is then asked
  /// for.
  bool isAnonymous(const Value &value);
  void checkStarted(const Event &event);

  // ---- Bounds.cpp
  void checkBounds(const Event &event);

  // ---- Conflicts.cpp
  void examine(const Conflict &conflict);
  /// Nothing if the two stores are seen to store the same.
  std::optional<Relation> findDifference(const Conflict &conflict,
                                         bool ignoresFusion);
  bool copyTheSame(const Conflict &conflict);
  const PerThread &nameOfPart(const Event &event, unsigned part,
                              bool ignoresFusion = false) const;
  bool comeFromOtherData(const Sample &first, const Sample &second) const;
  void addOverlap(const Conflict &conflict, Scenario &scenario);
  void answerPending();
  void reportConflict(const Conflict &conflict, Answer answer);

  const Launch &launch;
  const KernelOptions &options;
  Terms &terms;
  Path &path;
  Lessons &lessons;
  Results &results;
  Forms forms;
  Order order;
  Phases phases;
  Shadow shadow;
  /// Whether a barrier of all threads leaves nothing to ask of earlier
  /// accesses.
  bool barriersSettle;
  /// Those that have branched on a flag, and whether flags could order
  /// anything.
  Threads pollers;
  bool hasFences;

  /// The conflicts of one Event that are for Z3 to decide, by their earlier
  /// step.
  struct Questions {
    std::vector<Conflict> conflicts;
    std::vector<Scenario> scenarios;
    /// What was found of the first two values that Z3 cannot compare.
    bool comeFromOtherData = false;
    /// A Conflict does not keep its Events alive.
    std::vector<EventRef> events;
  };
  std::map<std::pair<const Step *, bool>, Questions> pending;
};

/// For an asynchronous op, as in "with cp.async.wait_group".
StringRef howToWait(const Event &event);
/// As in "byte 8 of parameter 2".
std::string describeByte(const Region &region, int64_t byte);

} // namespace relayout::ptx

#endif
