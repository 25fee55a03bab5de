// What the Interpreter tells of a run. It runs one schedule, in which every
// asynchronous op completes at once; to judge the others is a Sink's business.

#ifndef RELAYOUT_VERIFY_PTX_INTERPRET_SINK_H
#define RELAYOUT_VERIFY_PTX_INTERPRET_SINK_H

#include "relayout/verify/Verdict.h"
#include "relayout/verify/ptx/interpret/Launch.h"
#include "relayout/verify/ptx/interpret/Terms.h"

namespace relayout::ptx {

/// One phase of a barrier of any kind.
struct Signal {
  enum Kind : uint8_t { Named, Cluster, Mbarrier };
  Kind kind = Named;
  unsigned channel = 0;
  /// Counted from 1, and on through each new initialisation of an mbarrier.
  uint32_t phase = 0;
  /// Whether nothing done in this phase could land in the one before.
  bool isFirst = false;
};

struct Place {
  Region *region = nullptr;
  /// From the start of the region. It may have a term.
  Value offset;
  /// The CTA whose memory it is, in each thread.
  PerThread cta;
};

/// Bytes `start` to `start + size`.
struct Extent {
  uint32_t start;
  uint32_t size;
};

/// One step's access to one region.
struct Touch {
  const Step *step;
  Threads threads;
  /// It is made only where this holds.
  Value condition;
  Place place;
  bool writes = false;
  bool isAtomic = false;
  /// An operation on an mbarrier, of which only `init` and `inval` are not
  /// atomic.
  bool isMbarrier = false;
  Agent agent = Agent::Thread;
  bool isAsyncProxy = false;
  /// The phase that an Agent::Mbarrier completes on.
  Signal signal;

  /// Each thread moves `bytes` bytes, as in a Program's Access.
  AccessKind kind = AccessKind::Vector;
  uint32_t bytes = 0;
  uint32_t alignment = 1;
  /// If not empty, the threads make one op together, which covers these from
  /// the first thread's offset.
  SmallVector<Extent, 0> extents;
  /// What a plain store stores: parts of equal width.
  SmallVector<Value, 4> values;
  /// For a cp.async, what decides the bytes that it writes.
  SmallVector<Value, 0> copied;

  /// For Term::tag.
  uint32_t number = 0;
  /// Equal for accesses in the same iteration of every loop; 0 outside loops.
  uint64_t lap = 0;
};

/// The byte of a matrix access that is byte `byte` of `thread`'s registers: the
/// thread that gives its address, and its offset from that.
std::pair<unsigned, unsigned> locateByte(const Touch &touch, unsigned thread,
                                         unsigned byte);

/// The other way: the thread whose registers have it, and where in those.
std::pair<unsigned, unsigned> holderOfByte(const Touch &touch, unsigned giver,
                                           unsigned column);

class Sink {
public:
  virtual ~Sink() = default;

  /// Any step, before its effects.
  virtual void issue(const Step & /*step*/, const Threads & /*threads*/) {}
  virtual void touch(const Touch &touch) = 0;
  /// Each aligned run of `unit` of the threads passes a barrier.
  virtual void join(const Step &step, const Threads &threads,
                    unsigned unit) = 0;
  /// Whole warps run one instruction together, which orders no memory.
  virtual void converge(const Threads &threads) = 0;
  /// An arrival that follows the threads' ops of `agent`. An Agent::Mbarrier
  /// only changes the count of bytes.
  virtual void arrive(const Step &step, Signal signal, const Threads &threads,
                      Agent agent, bool isRelaxed) = 0;
  virtual void complete(Signal signal) = 0;
  virtual void wait(const Step &step, Signal signal, const Threads &threads,
                    bool isRelaxed) = 0;
  virtual void fence(const Threads &threads, unsigned kinds) = 0;
  virtual void commit(const Threads &threads, Agent agent) = 0;
  virtual void waitForGroups(const Threads &threads, Agent agent,
                             unsigned pending) = 0;
  /// A fault, in any run in which `condition` holds in the last culprit.
  virtual void fault(Finding finding,
                     ArrayRef<std::pair<const Step *, unsigned>> culprits,
                     const Value &condition) = 0;

  /// Thrown by a Sink or the Interpreter to end a run that cannot go on.
  struct Stuck {
    std::string why;
    /// Whether something would have had to be known. If not, the kernel is
    /// refused.
    bool isOnData = false;
    /// A parameter without a value that it depends on.
    std::optional<Field> missing;
  };
};

/// A Sink that can follow what depends on data.
class Explorer : public Sink {
public:
  /// The value that this run gives a predicate that is the same in all threads.
  /// Other runs give it the other, unless `only` says which is wanted.
  virtual bool decide(const Value &predicate, unsigned thread,
                      std::optional<bool> only) = 0;
  /// Leaves out the runs in which `predicate` fails in one of `threads`.
  virtual void assume(const Value &predicate, const Threads &threads) = 0;
  /// Whether `predicate` can differ within an aligned run of `unit` threads.
  /// With `step`, that is a divergence there.
  virtual bool mayDiffer(const Value &predicate, const Threads &threads,
                         unsigned unit, const Step *step) = 0;
  /// Calls `side`, and then forgets the order that its barriers made.
  virtual void withoutItsBarriers(llvm::function_ref<void()> side) = 0;
  /// The threads branch on something that others may write at any time.
  virtual void poll(const Threads &threads) = 0;
  /// One that follows a single filling of memory, and proves nothing, gives
  /// what `value` then is.
  virtual std::optional<PerThread> sample(const Value & /*value*/,
                                          const Threads & /*threads*/) {
    return std::nullopt;
  }
};

/// A finding about steps that these threads run.
Finding makeFinding(Fault fault, std::string message, const Code &code,
                    unsigned threadsPerCta,
                    ArrayRef<std::pair<const Step *, unsigned>> culprits);

/// Says that a parameter needs a value, and how to give it.
std::string askFor(const Code &code, Field missing);

/// As in "thread 5" or, in a cluster, "thread 5 of CTA 1".
std::string describeThread(const Terms &terms, unsigned thread);
/// As in "thread 5 at line 12 (bar.sync)".
std::string describeStep(const Terms &terms, const Step &step, unsigned thread);

} // namespace relayout::ptx

#endif
