#include "relayout/fuzz/kernels/Machine.h"

#include "relayout/verify/ptx/interpret/Footprint.h"
#include "relayout/verify/simulator/Lanes.h"

namespace relayout::fuzz {

using namespace ptx::action;
using ptx::Agent;
using ptx::StateSpace;
using ptx::Step;

// A shared address is below 2^30, with its CTA from bit 24. Parameters follow,
// and each buffer has 2^40 bytes.
constexpr uint64_t parameterSpace = 1 << 30, parameterStride = 1 << 16,
                   bufferStride = uint64_t(1) << 40;

void Machine::layOut() {
  uint64_t end = 1024;
  addresses.resize(code.variables.size());
  for (bool isDynamic : {false, true})
    for (auto [number, variable] : llvm::enumerate(code.variables)) {
      if (variable->space == StateSpace::Shared &&
          variable->unsized == isDynamic) {
        addresses[number] = llvm::alignTo(
            end, std::max<uint64_t>(variable->alignment, isDynamic ? 16 : 1));
        arrays.emplace_back(addresses[number],
                            addresses[number] +
                                (isDynamic
                                     ? launch.sharedBytes.value_or(1 << 17)
                                     : variable->bytes));
        end = isDynamic ? end : arrays.back().second;
      } else if (number < code.entry->parameters.size()) {
        addresses[number] = parameterSpace + number * parameterStride;
      } else if (variable->space != StateSpace::Shared) {
        giveUp();
      }
    }
}

void Machine::checkShared(uint64_t address, uint64_t size) {
  if (address >> 24 >= launch.ctas() ||
      llvm::none_of(arrays, [&, at = address % (1 << 24)](auto array) {
        return array.first <= at && at + size <= array.second;
      }))
    stop(Fault::OutOfBounds);
  // A CTA's memory goes with its last thread.
  if (launch.ctas() > 1 &&
      llvm::all_of(
          ArrayRef(threads).slice((address >> 24) * launch.threadsPerCta(),
                                  launch.threadsPerCta()),
          std::mem_fn(&Thread::hasExited)))
    stop(Fault::Deadlock);
}

uint64_t Machine::locate(const Thread &thread, const ptx::Address &address,
                         uint64_t size, uint64_t alignment) {
  uint64_t at = get(thread, address.base) + address.offset;
  if (address.space == StateSpace::Shared ||
      address.space == StateSpace::Cluster || at < parameterSpace) {
    checkShared(at = uint32_t(at), size);
    if (at % alignment)
      stop(Fault::Misaligned);
  }
  // Each CTA has a global memory of its own, as races between them are not
  // claimed.
  return at < bufferStride / 2 ? at : at + (uint64_t(thread.cta) << 56);
}

Machine::Byte &Machine::byteAt(uint64_t address) {
  Byte &byte = memory[address / 64][address % 64];
  if (byte.isWritten || address < parameterSpace)
    return byte;
  if (address >= bufferStride / 2) {
    // Words of global memory are small, so that they can be counts and indices.
    byte.value = address % 4 ? 0
                             : hashOf(dataSeed, address % (uint64_t(1) << 56)) %
                                   std::array{2, 5, 40}[dataSeed % 3];
    return byte;
  }
  unsigned number = (address - parameterSpace) / parameterStride,
           offset = address % parameterStride;
  auto given = launch.argumentBytes.find({number, offset});
  byte.value = given != launch.argumentBytes.end() ? given->second
               : offset == 5                       ? number + 1
                                                   : 0;
  return byte;
}

uint64_t Machine::nextId(Thread &thread) {
  return hashOf(thread.number, ++thread.accesses);
}

std::vector<uint8_t> Machine::read(uint64_t address, uint64_t size, uint64_t id,
                                   bool isAsync) {
  std::vector<uint8_t> bytes;
  ++now;
  for (uint64_t at = address; at < address + size; ++at) {
    Byte &byte = byteAt(at);
    bytes.push_back(byte.value);
    observation.fingerprint += hashOf(id, at - address, byte.history);
    byte.readAt = isAsync ? byte.readAt : now;
  }
  return bytes;
}

void Machine::write(uint64_t address, ArrayRef<uint8_t> bytes, bool isAsync) {
  ++now;
  for (auto [offset, value] : llvm::enumerate(bytes)) {
    Byte &byte = byteAt(address + offset);
    if (!byte.isWritten || byte.value != value)
      byte.history = hashOf(byte.history, value);
    byte = {value, true, byte.readAt, isAsync ? 0 : now, byte.history};
  }
}

void Machine::requireFence(uint64_t address, uint64_t size, bool writes) {
  for (uint64_t at = address; at < address + size; ++at)
    if (const Byte &byte = byteAt(at);
        std::max(byte.writtenAt, writes ? byte.readAt : 0) > lastFence)
      stop(Fault::Proxy);
}

void Machine::transfer(Thread &thread, const Step &step,
                       const ptx::action::Transfer &transfer) {
  uint64_t address =
      locate(thread, step.addresses[0], transfer.bytes, transfer.bytes);
  if (transfer.effect == ptx::action::Transfer::Update) {
    // Sums leave one history in any order. What an atomic returns is not
    // compared.
    if (!step.results.empty() && step.results[0].isRegister())
      set(thread, step.results[0], 0);
    for (uint64_t at = address; at < address + transfer.bytes; ++at) {
      Byte &byte = byteAt(at);
      byte = {uint8_t(byte.value + 1), true, byte.readAt, ++now,
              byte.history + 1};
    }
    return;
  }
  std::vector<uint8_t> bytes;
  if (transfer.effect == ptx::action::Transfer::Store) {
    for (ptx::Slot slot : step.sources)
      for (unsigned bit = 0; bit < slot.bits; bit += 8)
        bytes.push_back(get(thread, slot) >> bit);
    return write(address, bytes);
  }
  bytes = read(address, transfer.bytes, nextId(thread));
  for (auto [part, slot] : llvm::enumerate(step.results)) {
    uint64_t value = 0;
    std::memcpy(&value, &bytes[part * slot.bits / 8], slot.bits / 8);
    set(thread, slot, value);
  }
}

void Machine::transferMatrix(const Step &step, ArrayRef<Thread *> warp) {
  const auto &transfer = std::get<ptx::action::Transfer>(step.action);
  bool isLoad = transfer.effect == ptx::action::Transfer::Load;
  std::array<std::array<uint32_t, 4>, 32> held{};
  for (auto [lane, words] : llvm::enumerate(held))
    for (auto [word, slot] : llvm::zip(words, step.sources))
      word = get(*warp[lane], slot);
  for (unsigned row = 0; row < 2U * transfer.bytes; ++row) {
    uint64_t address = locate(*warp[row], step.addresses[0], 16, 16);
    std::vector<uint8_t> bytes = isLoad ? read(address, 16, nextId(*warp[row]))
                                        : std::vector<uint8_t>(16);
    for (auto [column, value] : llvm::enumerate(bytes)) {
      auto [lane, byte] =
          simulator::holderOf(transfer.kind, isLoad, row, column);
      held[lane][byte / 4] |= isLoad ? uint32_t(value) << byte % 4 * 8 : 0;
      value = held[lane][byte / 4] >> byte % 4 * 8;
    }
    if (!isLoad)
      write(address, bytes);
  }
  for (auto [lane, words] : llvm::enumerate(held))
    for (auto [word, slot] : llvm::zip(words, step.results))
      set(*warp[lane], slot, word);
}

void Machine::finish(AsyncOp &op, bool onlyReads) {
  if (auto read = std::exchange(op.read, nullptr))
    read();
  if (auto write = onlyReads ? nullptr : std::exchange(op.write, nullptr))
    write();
}

Machine::OpRef Machine::issue(AsyncOp op) {
  ++now;
  std::erase_if(inFlight,
                [](const OpRef &each) { return !each->read && !each->write; });
  OpRef issued =
      inFlight.emplace_back(std::make_shared<AsyncOp>(std::move(op)));
  if (choices.below(4) < schedule.eagerness)
    finish(*issued);
  return issued;
}

std::vector<Machine::OpRef> &Machine::openGroup(Thread &thread, Agent agent) {
  auto &groups = thread.groups[agent];
  return groups.empty() ? groups.emplace_back() : groups.back();
}

void Machine::copyInBulk(Thread &thread, const Step &step,
                         const BulkCopy &copy) {
  bool loads = step.addresses.size() == 3;
  uint64_t size = get(thread, step.sources[0]);
  if (copy.isTensor) {
    uint64_t map = get(thread, step.addresses[loads].base) - parameterSpace;
    auto box =
        launch.boxBytes.find({map / parameterStride, map % parameterStride});
    size = box == launch.boxBytes.end() ? (giveUp(), 0) : box->second;
  }
  if (copy.reduces || get(thread, step.sources[1]) || size > 1 << 17)
    giveUp();
  uint64_t to = locate(thread, step.addresses[0], size, 16),
           from = locate(thread, step.addresses[1], size, 16),
           id = nextId(thread);
  requireFence(loads ? to : from, size, loads);
  // The global side of a tensor copy is not followed.
  auto bytes = std::make_shared<std::vector<uint8_t>>(size, id);
  auto read = [=, this] {
    if (!copy.isTensor || !loads)
      *bytes = this->read(from, size, id, /*isAsync=*/true);
  };
  if (!loads)
    return openGroup(thread, Agent::BulkRead)
        .push_back(issue({read, [=, this] {
                            if (!copy.isTensor)
                              write(to, *bytes, /*isAsync=*/true);
                          }}));
  uint64_t mbarrier = locate(thread, step.addresses[2], 8, 8);
  issue({[=, this] {
           read();
           write(to, *bytes, /*isAsync=*/true);
           count(mbarrier, 0, -int64_t(size));
         },
         nullptr, mbarrier});
}

void Machine::multiply(const Step &step, ArrayRef<Thread *> warpgroup) {
  const auto &mma = std::get<Wgmma>(step.action);
  Thread &first = *warpgroup[0];
  std::vector<uint64_t> pieces;
  for (unsigned side = mma.registersOfA != 0; side < 2; ++side)
    for (ptx::Extent extent : footprintOf(
             ptx::MatrixDescriptor::ofWgmma(get(first, step.sources[side])),
             {side ? mma.n : 64, 32, mma.elementBytes,
              side ? mma.transposesB : mma.transposesA})) {
      checkShared(pieces.emplace_back(extent.start | first.cta << 24), 16);
      requireFence(pieces.back(), 16, /*writes=*/false);
    }
  OpRef op = issue({[this, pieces, id = nextId(first)] {
    for (uint64_t piece : pieces)
      read(piece, 16, id + piece, /*isAsync=*/true);
  }});
  for (Thread *member : warpgroup) {
    openGroup(*member, Agent::Wgmma).push_back(op);
    for (auto [number, result] : llvm::enumerate(step.results))
      set(*member, result, hashOf(number, member->number % 128));
  }
}

void Machine::count(uint64_t address, int64_t arrivals, int64_t bytes) {
  auto found = mbarriers.find(address);
  if (found == mbarriers.end())
    stop(Fault::Race);
  Mbarrier &mbarrier = found->second;
  ++now;
  mbarrier.bytes += bytes;
  mbarrier.pending -= arrivals;
  if (mbarrier.pending < 0)
    stop(Fault::Deadlock);
  if (!mbarrier.pending && !mbarrier.bytes) {
    mbarrier = {mbarrier.expected, mbarrier.expected, 0, mbarrier.phase + 1};
    hasWoken = true;
  }
}

bool Machine::operate(Thread &thread, const Step &step,
                      const ptx::action::Mbarrier &action) {
  using enum ptx::action::Mbarrier::Kind;
  uint64_t address = locate(thread, step.addresses[0], 8, 8);
  int64_t operand = get(thread, step.sources[0]);
  if (action.kind == Init)
    mbarriers[address] = {operand, operand};
  else if (action.kind == Invalidate)
    mbarriers.erase(address);
  else if (action.kind == Arrive || action.kind == ArriveExpecting)
    count(address, action.kind == Arrive ? operand : 1,
          action.kind == Arrive ? 0 : operand);
  else if (action.kind != WaitForParity)
    giveUp();
  if (action.kind != WaitForParity)
    return true;

  auto isOver = [&] {
    return mbarriers.contains(address)
               ? int64_t(mbarriers[address].phase % 2) != operand
               : (stop(Fault::Race), false);
  };
  for (size_t each = 0; each < inFlight.size() && !isOver(); ++each)
    if (inFlight[each]->mbarrier == address)
      finish(*inFlight[each]);
  bool holds = isOver();
  set(thread, step.results[0], holds);
  now += holds;
  // A thread whose test fails goes on, but in a later turn.
  if (holds)
    observation.fingerprint += hashOf(nextId(thread), mbarriers[address].phase);
  else
    ++thread.position;
  return holds;
}

bool Machine::passBarrier(Thread &thread, const Step &step,
                          const CtaBarrier &action) {
  if (action.kind > CtaBarrier::Arrive)
    giveUp();
  if (thread.isReleased)
    return true;
  Barrier &barrier = barriers[{thread.cta, get(thread, step.sources[0])}];
  if (!std::exchange(thread.hasArrived, true)) {
    ++barrier.arrivals;
    ++now;
    barrier.count = get(thread, step.sources[1]);
    if (action.kind == CtaBarrier::Sync)
      barrier.waiting.push_back(&thread);
  }
  ArrayRef<Thread> cta = ArrayRef(threads).slice(
      thread.cta * launch.threadsPerCta(), launch.threadsPerCta());
  if (barrier.arrivals >=
      (barrier.count
           ? barrier.count
           : cta.size() -
                 llvm::count_if(cta, std::mem_fn(&Thread::hasExited)))) {
    for (Thread *each : barrier.waiting) {
      if (!barrier.count && action.isAligned &&
          each->position != thread.position)
        stop(Fault::Divergence);
      each->isReleased = true;
    }
    barrier = {};
    hasWoken = true;
  }
  return thread.isReleased || action.kind == CtaBarrier::Arrive;
}

bool Machine::passClusterBarrier(Thread &thread, bool waits) {
  clusterArrivals += !waits;
  if (clusterArrivals &&
      clusterArrivals >=
          threads.size() -
              llvm::count_if(threads, std::mem_fn(&Thread::hasExited))) {
    clusterArrivals = 0;
    ++clusterPhase;
    hasWoken = true;
  }
  if (waits && thread.clusterWaits == clusterPhase)
    return false;
  thread.clusterWaits += waits;
  ++now;
  return true;
}

bool Machine::useMemory(Thread &thread, const Step &step) {
  bool goesOn = true;
  std::visit(
      Overloaded{
          [&](const ptx::action::Transfer &action) {
            if (action.kind == AccessKind::Vector)
              transfer(thread, step, action);
          },
          [&](const AsyncCopy &action) {
            uint64_t to = locate(thread, step.addresses[0], action.bytes,
                                 action.bytes),
                     size = get(thread, step.sources[0]);
            uint64_t from =
                size ? locate(thread, step.addresses[1], size, 1) : 0;
            openGroup(thread, Agent::Copy)
                .push_back(issue({[=, this, id = nextId(thread)] {
                  std::vector<uint8_t> bytes =
                      read(from, std::min<uint64_t>(size, 16), id);
                  bytes.resize(action.bytes);
                  write(to, bytes);
                }}));
          },
          [&](const BulkCopy &action) { copyInBulk(thread, step, action); },
          [&](const Commit &action) {
            openGroup(thread, action.agent);
            thread.groups[action.agent].emplace_back();
          },
          [&](const WaitForGroups &action) {
            auto &groups =
                thread.groups[action.agent == Agent::BulkWrite ? Agent::BulkRead
                                                               : action.agent];
            for (size_t group = 0; group + action.pending + 1 < groups.size();
                 ++group)
              for (const OpRef &op : groups[group])
                finish(*op, action.agent == Agent::BulkRead);
          },
          [&](const Fence &action) {
            lastFence = action.kinds & Fence::SharedProxy ? ++now : lastFence;
          },
          [&](const ptx::action::Mbarrier &action) {
            goesOn = operate(thread, step, action);
          },
          [&](const CtaBarrier &action) {
            goesOn = passBarrier(thread, step, action);
          },
          [&](const ClusterBarrier &action) {
            goesOn = passClusterBarrier(thread, action.waits);
          },
          // These are done when their threads meet.
          []<OneOf<Shuffle, Vote, Elect, WarpBarrier, Wgmma, WgmmaFence>
                 Action>(const Action &) {},
          [&](const auto &) { giveUp(); }},
      step.action);
  return goesOn;
}

} // namespace relayout::fuzz
