// Which accesses are over, as far as each thread can know: happens-before.
//
// Each thread has a clock, which holds a time for every thread. With three:
//
//     time 1  thread 0 stores          thread 1's clock is (0, 0, 0)
//             0 and 1 pass a barrier   the clocks of both are (1, 1, 0)
//     time 2  thread 1 loads           it knows of 0 up to time 1: in order
//     time 3  thread 2 loads           it knows of 0 up to time 0: a race
//
// An asynchronous op is over only once it has been waited for, so a clock has a
// further row of times for each kind of op. A proxy fence copies what is known
// into yet other rows. Threads that know the same share one clock.
//
// A barrier orders the same accesses in every schedule, provided that each
// arrival can fall in only one phase; `Phases` checks that. So one run covers
// them all.

#ifndef RELAYOUT_VERIFY_KERNEL_ORDER_H
#define RELAYOUT_VERIFY_KERNEL_ORDER_H

#include "relayout/verify/kernel/Event.h"

namespace relayout::ptx {

/// The first rows are the Agents.
enum Row : uint8_t {
  OfThreads,
  /// Ordinary accesses, and then those of cp.async, that a proxy fence follows.
  FencedShared = unsigned(Agent::Mbarrier),
  FencedGlobal = FencedShared + 2,
  /// mbarrier.init, after fence.mbarrier_init.
  Initialised = FencedGlobal + 2,
  /// How far threads have come, whether or not their writes can be seen.
  Progress,
  /// These two have a phase for each barrier, in place of a time for each
  /// thread.
  PhasesSeen,
  PhasesPast,
  RowCount,
};

/// A set of Rows, as bits.
using Rows = unsigned;

class Clock {
public:
  Time at(unsigned row, unsigned slot) const {
    return rows[row] && slot < rows[row]->size() ? (*rows[row])[slot] : 0;
  }
  /// A new row gets `size` slots.
  void raise(unsigned row, unsigned slot, Time time, unsigned size = 0);
  void absorb(const Clock &other, Rows which = ~0U);
  /// Raises the row `to` to the row `from` of `other`.
  void absorbRow(unsigned to, const Clock &other, unsigned from);
  bool operator==(const Clock &) const = default;

private:
  /// Shared until written.
  std::array<std::shared_ptr<std::vector<Time>>, RowCount> rows;
};

class Order {
public:
  explicit Order(unsigned threads);

  Time tick() { return ++now; }

  /// Each aligned run of `unit` of the threads passes a barrier.
  void join(const Threads &threads, unsigned unit);
  /// They only learn how far each other has come.
  void converge(const Threads &threads, unsigned unit);
  /// Adds to a phase's clock what an arrival makes known.
  void publish(Clock &phase, const Threads &threads, Agent agent,
               bool isRelaxed);
  void acquire(const Clock &phase, const Threads &threads, bool isRelaxed);
  void fence(const Threads &threads, unsigned kinds);
  void commit(const Threads &threads, Agent agent);
  void waitForGroups(const Threads &threads, Agent agent, unsigned pending);
  /// Runs `side`, which may not happen. Its barriers then order only the
  /// accesses that it made itself.
  void conditionally(llvm::function_ref<void()> side);

  /// What `thread` knows of `slot`: a thread, or a barrier.
  Time known(unsigned thread, unsigned row, unsigned slot) const {
    return knowledge[thread].at(thread, row, slot);
  }
  /// Whether `thread` knows that an access is over.
  bool isOver(Party earlier, unsigned thread) const;
  /// Whether it also knows of a proxy fence after it.
  bool isFenced(Party earlier, unsigned thread) const;
  /// The same as `isOver`, for all that some threads know between them.
  static bool isOver(Party earlier, const Clock &clock);
  /// Whether a barrier that `conditionally` forgot may lie between them.
  bool mayHaveForgotten(Party earlier, unsigned thread) const;
  /// Whatever holds of the knowledge of these few holds of all `threads`.
  SmallVector<unsigned, 8> representatives(const Threads &threads) const;

private:
  struct Knowledge {
    std::shared_ptr<const Clock> clock;
    /// What the thread knows of its own ops, beyond its clock.
    std::array<Time, Progress> own{};

    Time at(unsigned thread, unsigned row, unsigned slot) const;
  };
  struct Side {
    Time start, end;
    std::vector<Knowledge> atEnd;
  };

  void gather(Clock &into, const Threads &threads, Rows rows,
              ArrayRef<Knowledge> from, unsigned first, unsigned end) const;
  void share(const Threads &threads, unsigned unit, Rows rows);
  /// Gives each of the threads its clock as `change` leaves it.
  void update(const Threads &threads, llvm::function_ref<void(Clock &)> change);

  Time now = 0;
  std::vector<Knowledge> knowledge;
  /// What a relaxed arrival publishes, and what a fence has yet to acquire.
  std::vector<Knowledge> released;
  std::vector<std::shared_ptr<const Clock>> toAcquire;
  /// The rows in which some thread has a time of its own.
  Rows ownRows = 1 << OfThreads | 1 << Progress;
  /// Those that have arrived or waited since their warp, and their warpgroup,
  /// was last together.
  std::array<Threads, 2> haveNews;
  /// By agent and thread: when the groups that are not complete were committed.
  std::array<std::vector<SmallVector<Time, 4>>, unsigned(Agent::Mbarrier)>
      groups;
  std::vector<Side> sides;
};

} // namespace relayout::ptx

#endif
