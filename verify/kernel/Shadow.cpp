#include "relayout/verify/kernel/Shadow.h"

#include <numeric>

namespace relayout::ptx {

constexpr uint64_t cellBytes = 16;

uint64_t Shadow::ownerOf(const Event &event, unsigned thread) const {
  return event.place.region->kind == Region::Global ? thread / threadsPerCta
                                                    : event.place.cta[thread];
}

Shadow::Cell &Shadow::cellAt(uint64_t space, uint64_t number,
                             unsigned perPage) {
  if (std::pair key(space, number & -uint64_t(perPage));
      !lastPage || key != lastKey) {
    Cell *&page = pageIndex[lastKey = key];
    lastPage = page = page ? page : pages.emplace_back(perPage).data();
  }
  return lastPage[number & (perPage - 1)];
}

Shadow::Standing Shadow::standingOf(Party earlier, Party later) const {
  const Event &first = *earlier.event, &second = *later.event;
  bool needsFence = second.isAsyncProxy && !first.isAsyncProxy;
  // 9.7.16.6.2: the tensor core takes its ops in the order of their issue.
  bool isPipelined =
      first.agent == Agent::TensorCore && second.agent == Agent::TensorCore;
  Standing standing = Standing::InOrder;
  for (unsigned thread :
       second.isCollective() ? ArrayRef(issuers) : ArrayRef(later.thread)) {
    if (!order.isOver(earlier, thread) &&
        !(isPipelined &&
          order.known(thread, OfThreads, earlier.thread) >= first.time))
      return Standing::OutOfOrder;
    if (needsFence && !order.isFenced(earlier, thread))
      standing = Standing::LacksFence;
  }
  return standing;
}

void Shadow::check(Records &records, Party later, uint64_t cell, uint16_t bytes,
                   bool replaces, Records *replaced) {
  bool hasEmpty = false;
  uint16_t uncompared = bytes;
  for (Record &record : records) {
    if (settled && isSettled(*record.event))
      record.bytes = 0;
    // Of the threads that make one access together, which come last in the
    // list, each need only store the same as the first.
    if (replaces && record.event == later.event) {
      if (!uncompared)
        break;
      if (!(record.bytes &
            std::exchange(uncompared, uncompared & ~record.bytes)))
        continue;
    }
    if (record.bytes & bytes && (later.event->writes || record.event->writes)) {
      Party earlier{record.event.get(), record.thread};
      bool isItself =
          earlier.event == later.event && earlier.thread == later.thread;
      Standing standing =
          isItself ? Standing::InOrder : standingOf(earlier, later);
      if (standing != Standing::InOrder)
        report({earlier, later, standing == Standing::LacksFence, cell,
                uint16_t(record.bytes & bytes)});
      // After a race that is reported, more of the same would say nothing new.
      if (replaces && (standing != Standing::OutOfOrder ||
                       ignores(*earlier.event, *later.event))) {
        if (replaced)
          append(*replaced,
                 {record.event, record.thread, uint16_t(record.bytes & bytes)},
                 /*areReplaced=*/true);
        record.bytes &= ~bytes;
      }
    }
    hasEmpty |= !record.bytes;
  }
  if (hasEmpty)
    llvm::erase_if(records, [](const Record &record) { return !record.bytes; });
}

// A thread's access follows its own earlier one of the same kind, so only the
// last need be kept. That is done whenever a list would have to grow.
void Shadow::append(Records &records, Record record, bool areReplaced) const {
  if (records.size() == records.capacity() && records.size() >= 7) {
    llvm::SmallDenseSet<uint64_t, 64> later;
    for (Record &each : llvm::reverse(records)) {
      const Event &event = *each.event;
      uint64_t kind =
          uint64_t(event.agent == Agent::Mbarrier ? event.signal.channel : 0)
              << 40 |
          uint64_t(std::to_underlying(event.agent) << 1 | event.writes) << 32 |
          uint32_t(each.thread) << 16 | each.bytes;
      if (isSettled(event) || later.contains(kind))
        each.bytes = 0;
      else if (event.condition.isKnown() &&
               (areReplaced || event.isAtomic || !event.writes))
        later.insert(kind);
    }
    llvm::erase_if(records, [](const Record &each) { return !each.bytes; });
    records.reserve(2 * records.size());
  }
  records.push_back(std::move(record));
}

void Shadow::index(const EventRef &event, bool isChecked) {
  const Form &form = event->form;
  bool isWrite = event->writes && !event->isAtomic;
  bool replaces = isWrite && event->condition.isKnown();
  bool hasValue = !event->values.empty() || !event->copied.empty();
  uint64_t space = 0;
  std::pair<uint64_t, uint64_t> spaceKey(~0ULL, 0);
  event->forEachPiece([&](unsigned thread, uint32_t start, uint32_t size) {
    if (std::pair key(ownerOf(*event, thread), form.family[thread]);
        key != spaceKey) {
      spaceKey = key;
      space = mix(mix(uintptr_t(event->place.region), key.first), key.second);
    }
    Party party{event.get(), thread};
    uint64_t address = form.constant[thread] + start;
    for (uint64_t left = size; left;) {
      uint64_t within = address % cellBytes,
               count = std::min(left, cellBytes - within);
      auto bytes = uint16_t(lowMask(count) << within);
      Cell &cell = cellAt(space, address / cellBytes, spaceKey.second ? 2 : 32);
      if (isChecked) {
        Records *replaced = hasValue ? &cell.replaced : nullptr;
        if (event->writes && !cell.replaced.empty())
          check(cell.replaced, party, address - within, bytes,
                replaces && !hasValue);
        else if (event->condition.isKnown())
          llvm::erase_if(cell.replaced, [&](Record &record) {
            return !(record.bytes &= ~bytes);
          });
        check(cell.writes, party, address - within, bytes, replaces, replaced);
        if (!event->isAtomic && !cell.atomics.empty())
          check(cell.atomics, party, address - within, bytes, replaces,
                replaced);
        if (event->writes)
          check(cell.reads, party, address - within, bytes, replaces, replaced);
      }
      append(isWrite           ? cell.writes
             : event->isAtomic ? cell.atomics
                               : cell.reads,
             {event, uint16_t(thread), bytes});
      address += count;
      left -= count;
    }
  });
}

// The unknown parts differ by a multiple of `stride`, within a range. That
// rules out most pairs of threads; the solver gets the rest.
void Shadow::forEachMeeting(
    const Event &earlier, const Event &later,
    llvm::function_ref<bool(unsigned, unsigned)> visit) const {
  const Form &first = earlier.form, &second = later.form;
  auto stride = int64_t(
      std::min<uint64_t>(std::gcd(first.stride, second.stride), INT64_MAX));
  auto residueOf = [&](int64_t start) {
    return stride ? (start % stride + stride) % stride : start;
  };
  struct Piece {
    int64_t residue, start, size;
    unsigned thread;
  };
  std::vector<Piece> pieces;
  int64_t longest = 0;
  earlier.forEachPiece([&](unsigned thread, uint32_t start, uint32_t size) {
    auto at = int64_t(first.constant[thread] + start);
    pieces.push_back({residueOf(at), at, size, thread});
    longest = std::max<int64_t>(longest, size);
  });
  std::ranges::sort(pieces, {}, &Piece::residue);

  bool isDone = pieces.empty();
  later.forEachPiece([&](unsigned thread, uint32_t start, uint32_t size) {
    auto at = int64_t(second.constant[thread] + start);
    auto examine = [&](int64_t least, int64_t greatest) {
      for (auto piece =
               std::ranges::lower_bound(pieces, least, {}, &Piece::residue);
           !isDone && piece != pieces.end() && piece->residue <= greatest;
           ++piece) {
        auto gap = double(at - piece->start);
        int64_t ahead = residueOf(at - piece->start);
        if ((ahead < piece->size || stride - ahead < size) &&
            gap + second.least - first.greatest < double(piece->size) &&
            gap + second.greatest - first.least > -double(size))
          isDone = !visit(piece->thread, thread);
      }
    };
    if (longest + size > stride)
      return examine(INT64_MIN, INT64_MAX);
    for (int64_t turn : {-stride, int64_t(0), stride})
      examine(residueOf(at) + turn - longest + 1,
              residueOf(at) + turn + size - 1);
  });
}

static uint64_t shapeOf(const Event &event) {
  if (!event.shape) {
    const Form &form = event.form;
    event.shape = mix(form.stride, mix(std::bit_cast<uint64_t>(form.least),
                                       std::bit_cast<uint64_t>(form.greatest)));
    event.forEachPiece([&](unsigned thread, uint32_t start, uint32_t size) {
      event.shape =
          mix(event.shape + thread, mix(form.constant[thread] + start, size));
    });
  }
  return event.shape / 2;
}

void Shadow::compareFamilies(const Event &earlier, const Event &later) {
  const PerThread &first = earlier.form.family, &second = later.form.family;
  if ((!earlier.writes && !later.writes) ||
      (earlier.isAtomic && later.isAtomic) || isSettled(earlier) ||
      (first.isUniform() && first == second) || ignores(earlier, later))
    return;
  // A thread's ordinary accesses are in order with each other.
  if (earlier.agent == Agent::Thread && !later.isAsyncProxy &&
      !later.isCollective()) {
    auto [known, isNew] =
        crossings.try_emplace({shapeOf(earlier), shapeOf(later)});
    if (isNew)
      forEachMeeting(earlier, later, [&](unsigned one, unsigned other) {
        return !(known->second = one != other);
      });
    if (!known->second)
      return;
  }
  if (!later.isAsyncProxy &&
      llvm::all_of(earlier.threads.set_bits(), [&](unsigned one) {
        return llvm::all_of(issuers, [&](unsigned other) {
          return order.isOver({&earlier, one}, other);
        });
      }))
    return;
  forEachMeeting(earlier, later, [&](unsigned one, unsigned other) {
    if (first[one] == second[other] ||
        ownerOf(earlier, one) != ownerOf(later, other) ||
        (&earlier == &later && one >= other))
      return true;
    Standing standing = standingOf({&earlier, one}, {&later, other});
    if (standing != Standing::InOrder)
      report(
          {{&earlier, one}, {&later, other}, standing == Standing::LacksFence});
    return standing == Standing::InOrder || !ignores(earlier, later);
  });
}

void Shadow::add(const EventRef &event) {
  History &history = histories[event->place.region];
  if (event->place.region->kind == Region::Global && !history.isWritten &&
      !event->writes) {
    std::vector<EventRef> &waiting = history.unindexed;
    waiting.erase(waiting.begin(),
                  llvm::find_if(waiting, [&](const EventRef &each) {
                    return !isSettled(*each);
                  }));
    return waiting.push_back(event);
  }
  history.isWritten = true;
  auto remember = [&](const EventRef &each, bool isChecked) {
    index(each, isChecked);
    history.events.push_back(each);
    const PerThread &family = each->form.family;
    history.family =
        history.family.value_or(family[each->threads.find_first()]);
    history.hasSeveralFamilies |= !family.allOf(
        each->threads, [&](uint64_t own) { return own == history.family; });
  };
  for (const EventRef &read : std::exchange(history.unindexed, {}))
    remember(read, /*isChecked=*/false);
  if (event->isCollective())
    issuers = order.representatives(event->threads);
  remember(event, /*isChecked=*/true);

  if (history.hasSeveralFamilies ||
      history.events.size() > 2 * history.sizeWhenPruned) {
    std::erase_if(history.events, [&](const EventRef &each) {
      return each->UseCount() == 1 || isSettled(*each);
    });
    history.sizeWhenPruned = std::max<size_t>(history.events.size(), 32);
  }
  if (!history.hasSeveralFamilies)
    return;
  issuers = order.representatives(event->threads);
  for (const EventRef &earlier : history.events)
    compareFamilies(*earlier, *event);
}

void Shadow::forEachLastAccess(llvm::function_ref<void(Party)> visit) const {
  for (const std::vector<Cell> &page : pages)
    for (const Cell &cell : page)
      for (const Records *records : {&cell.writes, &cell.atomics, &cell.reads})
        for (const Record &record : *records)
          if (record.event->place.region->kind != Region::Global)
            visit({record.event.get(), record.thread});
}

} // namespace relayout::ptx
