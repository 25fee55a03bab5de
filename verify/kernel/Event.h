// An access, as the kernel checker remembers it.

#ifndef RELAYOUT_VERIFY_KERNEL_EVENT_H
#define RELAYOUT_VERIFY_KERNEL_EVENT_H

#include "relayout/verify/kernel/Form.h"
#include "relayout/verify/ptx/interpret/Sink.h"

#include "llvm/ADT/IntrusiveRefCntPtr.h"

namespace relayout::ptx {

/// Counts the accesses, arrivals and waits of a run, from 1.
using Time = uint32_t;

struct Event : Touch, llvm::RefCountedBase<Event> {
  Event(const Touch &touch, Time time) : Touch(touch), time(time) {}

  Time time;
  /// Of the offset.
  Form form;
  /// The names and the loose names of `values` or of `copied`, once they are
  /// needed.
  mutable std::array<SmallVector<PerThread, 0>, 2> names;

  /// Equal for Events that differ only in their families. 0 until it is needed.
  mutable uint64_t shape = 0;

  bool isCollective() const { return !extents.empty(); }
  /// The bytes at each address.
  uint32_t width() const { return kind == AccessKind::Vector ? bytes : 16; }
  /// Whether `thread`'s address is used. A matrix has 8 rows for each 4 bytes
  /// that a lane holds.
  bool usesAddressOf(unsigned thread) const {
    return kind == AccessKind::Vector || thread % warpSize < 2 * bytes;
  }

  /// Calls `visit(thread, start, size)` for each run of bytes. `start` counts
  /// from the thread's offset.
  template <typename Visit> void forEachPiece(Visit visit) const {
    if (isCollective()) {
      unsigned first = threads.find_first();
      for (Extent extent : extents)
        visit(first, extent.start, extent.size);
      return;
    }
    for (unsigned thread : threads.set_bits())
      if (usesAddressOf(thread))
        visit(thread, 0U, width());
  }
};

using EventRef = llvm::IntrusiveRefCntPtr<const Event>;

/// One thread's share of an Event.
struct Party {
  const Event *event;
  unsigned thread;
};

} // namespace relayout::ptx

#endif
