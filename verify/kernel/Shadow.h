// Remembers who has accessed each byte, to find the accesses that are out of
// order.
//
// Memory is cut into cells of 16 bytes. A cell lists its accesses, each with a
// mask of bytes. A write that follows an access takes its place: whatever is in
// order with the write is in order with both. An access under a condition on
// data takes nobody's place, since it may not happen.
//
// One thing need not be in order with a store: another of the same value. So
// what a store replaces is kept for other writes to see, until the bytes are
// next read.
#ifndef RELAYOUT_VERIFY_KERNEL_SHADOW_H
#define RELAYOUT_VERIFY_KERNEL_SHADOW_H

#include "relayout/verify/kernel/Order.h"

#include "llvm/ADT/DenseMap.h"

namespace relayout::ptx {

/// Two accesses, one of them a write, that may touch the same byte.
struct Conflict {
  Party earlier, later;
  /// They are in order, but for a proxy fence.
  bool lacksOnlyFence = false;
  /// If their addresses are of one family: the constant of a cell, and the
  /// bytes of it that both touch. If not, `bytes` is 0, and they may yet lie
  /// apart.
  uint64_t cell = 0;
  uint16_t bytes = 0;
};

class Shadow {
public:
  using Report = std::function<void(const Conflict &)>;
  /// Says of two Events that nothing more is wanted of them.
  using Ignore = std::function<bool(const Event &, const Event &)>;

  Shadow(const Order &order, unsigned threadsPerCta, Report report,
         Ignore ignores)
      : order(order), threadsPerCta(threadsPerCta), report(std::move(report)),
        ignores(std::move(ignores)) {}

  void add(const EventRef &event);
  /// Every ordinary access up to `time` is in order with all that follows.
  void settle(Time time) { settled = time; }
  /// Calls `visit` with the accesses to shared or tensor memory that nothing
  /// has taken the place of.
  void forEachLastAccess(llvm::function_ref<void(Party)> visit) const;

private:
  struct Record {
    EventRef event;
    uint16_t thread;
    uint16_t bytes;
  };
  using Records = SmallVector<Record, 0>;
  struct Cell {
    Records reads, atomics, writes;
    /// Those whose place a store has taken, until something reads it.
    Records replaced;
  };
  struct History {
    /// Reads of global memory wait here until the buffer is first written.
    std::vector<EventRef> unindexed;
    bool isWritten = false;
    /// The Events that some cell may list.
    std::vector<EventRef> events;
    size_t sizeWhenPruned = 32;
    /// The family of them all, unless there are several.
    std::optional<uint64_t> family;
    bool hasSeveralFamilies = false;
  };
  enum class Standing : uint8_t { InOrder, LacksFence, OutOfOrder };

  /// The CTA whose memory, or whose view of global memory, a thread touches.
  uint64_t ownerOf(const Event &event, unsigned thread) const;
  void index(const EventRef &event, bool isChecked);
  /// Cells are made `perPage` at a time.
  Cell &cellAt(uint64_t space, uint64_t number, unsigned perPage);
  void check(Records &records, Party later, uint64_t cell, uint16_t bytes,
             bool replaces, Records *replaced = nullptr);
  void append(Records &records, Record record, bool areReplaced = false) const;
  Standing standingOf(Party earlier, Party later) const;
  bool isSettled(const Event &event) const {
    return event.time <= settled && event.agent == Agent::Thread;
  }
  /// Calls `visit` with the threads whose accesses may meet for some values of
  /// the unknown parts, until it returns false.
  void forEachMeeting(const Event &earlier, const Event &later,
                      llvm::function_ref<bool(unsigned, unsigned)> visit) const;
  void compareFamilies(const Event &earlier, const Event &later);

  const Order &order;
  unsigned threadsPerCta;
  Report report;
  Ignore ignores;
  Time settled = 0;
  /// For a collective Event: those who must all know that an access is over.
  SmallVector<unsigned, 8> issuers;
  std::map<const Region *, History> histories;
  llvm::DenseMap<std::pair<uint64_t, uint64_t>, Cell *> pageIndex;
  /// By two shapes: whether two different threads may meet.
  llvm::DenseMap<std::pair<uint64_t, uint64_t>, bool> crossings;
  std::vector<std::vector<Cell>> pages;
  std::pair<uint64_t, uint64_t> lastKey;
  Cell *lastPage = nullptr;
};

} // namespace relayout::ptx

#endif
