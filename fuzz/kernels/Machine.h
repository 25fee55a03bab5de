// Runs a kernel thread by thread, on made-up data, in one schedule.
//
// It shares the parser and the integer operations with the kernel checker, and
// nothing else: it has no clocks, and knows of no rule of order. Each byte
// keeps a fingerprint of the values that it has held, and each load notes the
// fingerprint that it saw. A race shows as two schedules whose notes differ.

#ifndef RELAYOUT_FUZZ_KERNELS_MACHINE_H
#define RELAYOUT_FUZZ_KERNELS_MACHINE_H

#include "relayout/fuzz/Choices.h"
#include "relayout/verify/ptx/claims/Kernel.h"

#include <unordered_map>

namespace relayout::fuzz {

struct Schedule {
  /// The first that can run does.
  std::vector<unsigned> priorities;
  /// Out of 4: how many asynchronous ops complete at once. The others complete
  /// only when some thread cannot go on without them.
  unsigned eagerness = 0;
  uint64_t seed = 0;
};

struct Observation {
  uint64_t fingerprint = 0;
  /// One that shows within a single schedule.
  Fault fault = Fault::None;
  /// It met what it cannot run, or ran for too long.
  bool gaveUp = false;
};

class Machine {
public:
  Machine(const ptx::Kernel &kernel, uint64_t dataSeed,
          const Schedule &schedule);
  Observation run();

private:
  struct Stop {};
  struct AsyncOp {
    /// Reads, and then writes. Each is empty once done.
    std::function<void()> read, write;
    /// The mbarrier that it counts on, or 0.
    uint64_t mbarrier = 0;
  };
  using OpRef = std::shared_ptr<AsyncOp>;
  struct Thread {
    unsigned number, cta;
    unsigned position = 0;
    bool hasExited = false;
    /// It is at a step that others must reach too; then, that they have.
    bool hasArrived = false, isReleased = false;
    unsigned clusterWaits = 0;
    uint64_t accesses = 0;
    std::vector<uint64_t> registers;
    /// By Agent. The last group is the one that is not yet committed.
    std::map<ptx::Agent, std::deque<std::vector<OpRef>>> groups;
  };
  struct Byte {
    uint8_t value = 0;
    bool isWritten = false;
    /// When an ordinary op last read it, and wrote it.
    uint64_t readAt = 0, writtenAt = 0;
    uint64_t history = 0;
  };
  struct Mbarrier {
    int64_t expected, pending, bytes = 0;
    uint64_t phase = 0;
  };
  struct Barrier {
    std::vector<Thread *> waiting;
    unsigned arrivals = 0, count = 0;
  };

  // ---- Machine.cpp: threads and registers.
  /// Returns whether the thread may go on to its next step.
  bool execute(Thread &thread, const ptx::Step &step);
  bool compute(Thread &thread, const ptx::Step &step);
  uint64_t special(const Thread &thread, StringRef name);
  bool meet(Thread &thread, const ptx::Step &step);
  void exchange(const ptx::Step &step, ArrayRef<Thread *> members);
  static uint64_t get(const Thread &thread, ptx::Slot slot) {
    return slot.isRegister() ? thread.registers[slot.id] : slot.constant;
  }
  static void set(Thread &thread, ptx::Slot slot, uint64_t value);
  [[noreturn]] void stop(Fault fault);
  [[noreturn]] void giveUp();

  // ---- MachineMemory.cpp: memory, copies and barriers.
  void layOut();
  uint64_t locate(const Thread &thread, const ptx::Address &address,
                  uint64_t size, uint64_t alignment);
  void checkShared(uint64_t address, uint64_t size);
  Byte &byteAt(uint64_t address);
  /// `id` tells this access from all others, in any schedule.
  std::vector<uint8_t> read(uint64_t address, uint64_t size, uint64_t id,
                            bool isAsync = false);
  void write(uint64_t address, ArrayRef<uint8_t> bytes, bool isAsync = false);
  static uint64_t nextId(Thread &thread);
  void transfer(Thread &thread, const ptx::Step &step,
                const ptx::action::Transfer &transfer);
  void transferMatrix(const ptx::Step &step, ArrayRef<Thread *> warp);
  void copyInBulk(Thread &thread, const ptx::Step &step,
                  const ptx::action::BulkCopy &copy);
  void multiply(const ptx::Step &step, ArrayRef<Thread *> warpgroup);
  /// Stops if an ordinary access to these bytes has had no proxy fence after
  /// it.
  void requireFence(uint64_t address, uint64_t size, bool writes);
  OpRef issue(AsyncOp op);
  static void finish(AsyncOp &op, bool onlyReads = false);
  static std::vector<OpRef> &openGroup(Thread &thread, ptx::Agent agent);
  bool operate(Thread &thread, const ptx::Step &step,
               const ptx::action::Mbarrier &action);
  void count(uint64_t address, int64_t arrivals, int64_t bytes);
  bool passBarrier(Thread &thread, const ptx::Step &step,
                   const ptx::action::CtaBarrier &action);
  bool passClusterBarrier(Thread &thread, bool waits);
  bool useMemory(Thread &thread, const ptx::Step &step);

  const ptx::Code &code;
  const ptx::Launch &launch;
  uint64_t dataSeed;
  const Schedule &schedule;
  Choices choices;
  Observation observation;
  std::vector<Thread> threads;
  /// Set when a thread that was blocked may be so no longer.
  bool hasWoken = false;
  uint64_t now = 1, lastFence = 0;

  std::vector<uint64_t> addresses;
  /// The start and the end of each shared array.
  std::vector<std::pair<uint64_t, uint64_t>> arrays;
  std::unordered_map<uint64_t, std::array<Byte, 64>> memory;
  std::vector<OpRef> inFlight;
  std::map<uint64_t, Mbarrier> mbarriers;
  std::map<std::pair<unsigned, uint64_t>, Barrier> barriers;
  unsigned clusterArrivals = 0, clusterPhase = 0;
};

/// Mixes numbers into one.
inline uint64_t hashOf(auto... numbers) {
  uint64_t hash = 0;
  ((hash = (hash ^ uint64_t(numbers)) * 0xD6E8FEB86659FD93 + 1,
    hash ^= hash >> 32),
   ...);
  return hash;
}

} // namespace relayout::fuzz

#endif
