#include "relayout/verify/kernel/Order.h"

namespace relayout::ptx {

using action::Fence;

constexpr Rows progressRows = 1 << Progress | 1 << PhasesPast;
constexpr Time always = UINT32_MAX;

/// A warp's or a warpgroup's op stands under its first thread.
static unsigned slotOf(unsigned row, unsigned thread) {
  auto agent = Agent(row);
  if (agent == Agent::TensorLoad || agent == Agent::TensorStore)
    return thread & ~(warpSize - 1);
  return agent == Agent::Wgmma ? thread & ~(warpgroupSize - 1) : thread;
}

void Clock::raise(unsigned row, unsigned slot, Time time, unsigned size) {
  if (time <= at(row, slot))
    return;
  auto &times = rows[row];
  if (times.use_count() != 1)
    times = std::make_shared<std::vector<Time>>(
        times ? *times : std::vector<Time>(size));
  if (slot >= times->size())
    times->resize(slot + 1);
  (*times)[slot] = time;
}

void Clock::absorbRow(unsigned to, const Clock &other, unsigned from) {
  auto &own = rows[to];
  const auto &theirs = other.rows[from];
  if (!theirs || own == theirs)
    return;
  if (!own) {
    own = theirs;
    return;
  }
  size_t common = std::min(own->size(), theirs->size());
  Time gains = theirs->size() > common, keeps = own->size() > common;
  const Time *mine = own->data(), *yours = theirs->data();
#pragma omp simd reduction(| : gains, keeps)
  for (size_t slot = 0; slot < common; ++slot) {
    gains |= yours[slot] > mine[slot];
    keeps |= mine[slot] > yours[slot];
  }
  if (!gains)
    return;
  if (!keeps) {
    own = theirs;
    return;
  }
  if (own.use_count() > 1)
    own = std::make_shared<std::vector<Time>>(*own);
  own->resize(std::max(own->size(), theirs->size()));
  Time *merged = own->data();
  size_t size = theirs->size();
#pragma omp simd
  for (size_t slot = 0; slot < size; ++slot)
    merged[slot] = merged[slot] < yours[slot] ? yours[slot] : merged[slot];
}

void Clock::absorb(const Clock &other, Rows which) {
  for (unsigned row = 0; row < RowCount; ++row)
    if (which >> row & 1)
      absorbRow(row, other, row);
}

Order::Order(unsigned threads)
    : knowledge(threads, {std::make_shared<Clock>(), {always}}),
      released(threads, {knowledge[0].clock}), toAcquire(threads),
      haveNews{Threads(threads), Threads(threads)} {}

Time Order::Knowledge::at(unsigned thread, unsigned row, unsigned slot) const {
  if (row > Progress || slotOf(row, thread) != slot)
    return clock->at(row, slot);
  return row == Progress ? always : std::max(own[row], clock->at(row, slot));
}

void Order::gather(Clock &into, const Threads &threads, Rows rows,
                   ArrayRef<Knowledge> from, unsigned first,
                   unsigned end) const {
  const Clock *last = nullptr;
  for (unsigned thread = first; thread < end; ++thread)
    if (threads[thread] && std::exchange(last, from[thread].clock.get()) !=
                               from[thread].clock.get())
      into.absorb(*last, rows);
  for (Rows rest = rows & ownRows; rest; rest &= rest - 1) {
    unsigned row = std::countr_zero(rest);
    for (unsigned thread = first; thread < end; ++thread)
      if (threads[thread])
        into.raise(row, slotOf(row, thread),
                   row == Progress ? now : std::min(from[thread].own[row], now),
                   threads.size());
  }
}

void Order::update(const Threads &threads,
                   llvm::function_ref<void(Clock &)> change) {
  std::shared_ptr<const Clock> before, after;
  for (unsigned thread : threads.set_bits()) {
    std::shared_ptr<const Clock> &clock = knowledge[thread].clock;
    if (clock != before) {
      Clock changed = *(before = clock);
      change(changed);
      // Threads that come to know the same share one clock again.
      if (!after || changed != *after)
        after = changed == *before
                    ? before
                    : std::make_shared<Clock>(std::move(changed));
    }
    clock = after;
  }
}

void Order::share(const Threads &threads, unsigned unit, Rows rows) {
  for (int some = threads.find_first(); some >= 0;) {
    unsigned first = some / unit * unit,
             end = std::min<unsigned>(first + unit, threads.size());
    Clock common;
    gather(common, threads, rows, knowledge, first, end);
    Threads members(threads.size());
    members.set(first, end) &= threads;
    update(members, [&](Clock &clock) {
      rows == ~0U ? void(clock = common) : clock.absorb(common);
    });
    some = threads.find_next(end - 1);
  }
}

void Order::join(const Threads &threads, unsigned unit) {
  tick();
  share(threads, unit, ~0U);
  if (unit > warpSize)
    haveNews[0].reset(threads);
}

void Order::converge(const Threads &threads, unsigned unit) {
  Threads &news = haveNews[unit > warpSize];
  if (!news.anyCommon(threads))
    return;
  news.reset(threads);
  share(threads, unit, progressRows);
}

// 8.9.1: what an asynchronous op's completion makes known is that op alone.
void Order::publish(Clock &phase, const Threads &threads, Agent agent,
                    bool isRelaxed) {
  unsigned first = threads.find_first(), end = threads.find_last() + 1;
  bool releases =
      !isRelaxed && (agent == Agent::Thread || agent == Agent::TensorCore);
  gather(phase, threads, releases ? ~0U : progressRows | 1 << Initialised,
         knowledge, first, end);
  if (!releases && agent == Agent::Thread)
    gather(phase, threads, ~progressRows, released, first, end);
  if (agent == Agent::Copy || agent == Agent::TensorCore)
    for (unsigned thread : threads.set_bits())
      phase.raise(unsigned(agent), thread, now, threads.size());
  for (Threads &news : haveNews)
    news |= threads;
}

void Order::acquire(const Clock &phase, const Threads &threads,
                    bool isRelaxed) {
  update(threads, [&](Clock &clock) {
    clock.absorb(phase, isRelaxed ? progressRows : ~0U);
  });
  for (Threads &news : haveNews)
    news |= threads;
  if (!isRelaxed)
    return;
  std::shared_ptr<const Clock> before, after;
  for (unsigned thread : threads.set_bits()) {
    if (!after || toAcquire[thread] != before) {
      before = toAcquire[thread];
      Clock both = before ? *before : Clock();
      both.absorb(phase);
      after = std::make_shared<Clock>(std::move(both));
    }
    toAcquire[thread] = after;
  }
}

// 8.8 for the patterns of release and acquire, and 8.9.5 for proxies: the fence
// may stand anywhere on the path from one access to the other.
void Order::fence(const Threads &threads, unsigned kinds) {
  for (unsigned thread : threads.set_bits()) {
    Knowledge &own = knowledge[thread];
    if (kinds & Fence::Acquire && toAcquire[thread]) {
      Clock both = *own.clock;
      both.absorb(*std::exchange(toAcquire[thread], nullptr));
      own.clock = std::make_shared<Clock>(std::move(both));
    }
    if (kinds & Fence::MbarrierInit) {
      own.own[Initialised] = now;
      ownRows |= 1 << Initialised;
    }
    if (kinds & Fence::Release) {
      released[thread] = own;
      released[thread].own[OfThreads] = now;
    }
  }
  for (auto [kind, row] : {std::pair(Fence::SharedProxy, FencedShared),
                           {Fence::GlobalProxy, FencedGlobal}}) {
    if (!(kinds & kind))
      continue;
    constexpr auto ofCopies = unsigned(Agent::Copy);
    update(threads, [&](Clock &clock) {
      clock.absorbRow(row, clock, OfThreads);
      clock.absorbRow(row + 1, clock, ofCopies);
    });
    for (unsigned thread : threads.set_bits()) {
      knowledge[thread].own[row] = now;
      knowledge[thread].own[row + 1] = knowledge[thread].own[ofCopies];
    }
    ownRows |= 3 << row;
  }
}

void Order::commit(const Threads &threads, Agent agent) {
  auto &committed = groups[unsigned(agent)];
  committed.resize(threads.size());
  for (unsigned thread : threads.set_bits())
    committed[thread].push_back(now);
  // One bulk group has both reads and writes, which are waited for apart.
  if (agent == Agent::BulkRead)
    commit(threads, Agent::BulkWrite);
}

void Order::waitForGroups(const Threads &threads, Agent agent,
                          unsigned pending) {
  auto &committed = groups[unsigned(agent)];
  committed.resize(threads.size());
  ownRows |= 1 << unsigned(agent);
  for (unsigned thread : threads.set_bits())
    if (auto &times = committed[thread]; times.size() > pending) {
      knowledge[thread].own[unsigned(agent)] = times.end()[-1 - int(pending)];
      times.erase(times.begin(), times.end() - pending);
    }
  if (agent == Agent::BulkWrite)
    waitForGroups(threads, Agent::BulkRead, pending);
}

void Order::conditionally(llvm::function_ref<void()> side) {
  Time start = tick();
  std::vector<Knowledge> before = knowledge;
  side();
  sides.push_back({start, tick(), std::exchange(knowledge, std::move(before))});
}

/// `at(row, slot)` is what is known.
template <typename Known> static bool isOverBy(Party earlier, Known at) {
  const Event &event = *earlier.event;
  if (event.agent == Agent::Mbarrier)
    return at(PhasesSeen, event.signal.channel) >= event.signal.phase;
  auto row = unsigned(event.agent);
  // An atomic op on an mbarrier has nothing to make visible but itself.
  return at(row, slotOf(row, earlier.thread)) >= event.time ||
         (event.isMbarrier && event.agent == Agent::Thread &&
          at(event.isAtomic ? Progress : Initialised, earlier.thread) >=
              event.time);
}

bool Order::isOver(Party earlier, unsigned thread) const {
  auto knows = [&](const Knowledge &own) {
    return isOverBy(earlier, [&](unsigned row, unsigned slot) {
      return own.at(thread, row, slot);
    });
  };
  if (knows(knowledge[thread]))
    return true;
  Time time = earlier.event->time;
  for (const Side &side : llvm::reverse(sides)) {
    if (side.end < time)
      break;
    if (side.start < time && knows(side.atEnd[thread]))
      return true;
  }
  return false;
}

bool Order::isOver(Party earlier, const Clock &clock) {
  return isOverBy(earlier, [&](unsigned row, unsigned slot) {
    return clock.at(row, slot);
  });
}

bool Order::isFenced(Party earlier, unsigned thread) const {
  const Event &event = *earlier.event;
  unsigned row =
      event.place.region->kind == Region::Shared ? FencedShared : FencedGlobal;
  // st.async and an mbarrier's own updates have no row, and need no fence.
  if (event.agent != Agent::Thread && event.agent != Agent::Copy)
    return true;
  return known(thread, row + (event.agent == Agent::Copy), earlier.thread) >=
         event.time;
}

bool Order::mayHaveForgotten(Party earlier, unsigned thread) const {
  return !sides.empty() && sides.back().end > earlier.event->time &&
         earlier.thread / warpSize == thread / warpSize;
}

SmallVector<unsigned, 8> Order::representatives(const Threads &threads) const {
  // Two of each clock, since a thread knows more of itself than others do.
  SmallVector<unsigned, 8> chosen;
  const Clock *last = nullptr;
  unsigned count = 0;
  for (unsigned thread : threads.set_bits()) {
    const Clock *clock = knowledge[thread].clock.get();
    count = std::exchange(last, clock) == clock ? count + 1 : 1;
    if (count <= 2)
      chosen.push_back(thread);
  }
  return chosen;
}

} // namespace relayout::ptx
