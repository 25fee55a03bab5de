#include "relayout/fuzz/kernels/Machine.h"

#include "relayout/core/GF2.h"

#include <numeric>

namespace relayout::fuzz {

using namespace ptx::action;
using ptx::Gathering;
using ptx::Slot;
using ptx::Step;

constexpr uint64_t maxMachineSteps = 20'000'000;

Machine::Machine(const ptx::Kernel &kernel, uint64_t dataSeed,
                 const Schedule &schedule)
    : code(kernel.code), launch(kernel.launch), dataSeed(dataSeed),
      schedule(schedule), choices(schedule.seed) {
  for (unsigned number = 0; number < launch.threadsPerCta() * launch.ctas();
       ++number)
    threads.push_back(
        {.number = number,
         .cta = number / launch.threadsPerCta(),
         .registers = std::vector<uint64_t>(code.registerBits.size())});
}

void Machine::stop(Fault fault) {
  observation.fault = fault;
  throw Stop();
}

void Machine::giveUp() {
  observation.gaveUp = true;
  throw Stop();
}

void Machine::set(Thread &thread, Slot slot, uint64_t value) {
  if (slot.isRegister())
    thread.registers[slot.id] = value & lowMask(slot.bits);
}

uint64_t Machine::special(const Thread &thread, StringRef name) {
  // Only launches along x are run. The data choose the cluster.
  if (ptx::productOf(launch.threads) != launch.threads[0] ||
      launch.threads[0] % 32)
    giveUp();
  if (name == "%tid.x")
    return thread.number % launch.threads[0];
  if (name == "%cluster_ctarank")
    return thread.cta;
  if (name == "%ntid.x")
    return launch.threads[0];
  if (size_t axis = name.back() - 'x'; axis < 3 && name.starts_with("%ctaid."))
    return dataSeed % launch.clustersAlong(axis) * launch.cluster[axis] +
           (axis ? 0 : thread.cta);
  if (size_t axis = name.back() - 'x';
      axis < 3 && name.starts_with("%nctaid.") && launch.grid)
    return (*launch.grid)[axis];
  giveUp();
}

/// Returns whether the step is one that a thread computes alone.
bool Machine::compute(Thread &thread, const Step &step) {
  ptx::Integers sources{};
  for (auto [value, slot] : llvm::zip(sources, step.sources))
    value = get(thread, slot);
  auto give = [&](uint64_t value) {
    set(thread, step.results[0], value);
    return true;
  };
  return std::visit(
      Overloaded{
          [&](const Compute &action) {
            return give(action.operation->evaluate(sources));
          },
          [&](const Copy &) { return give(sources[0]); },
          [&](const Select &) { return give(sources[!sources[2]]); },
          [&](const ReadSpecial &action) {
            return give(special(thread, action.name));
          },
          [&](const AddressOf &action) {
            bool isShared = code.variables[action.variable]->space ==
                            ptx::StateSpace::Shared;
            return give(addresses[action.variable] |
                        (isShared ? thread.cta << 24 : 0));
          },
          // Every address is its own generic address.
          [&](const ConvertAddress &) { return give(sources[0]); },
          [&](const MapAddress &) {
            return give(sources[0] % (1 << 24) | sources[1] << 24);
          },
          [&](const Opaque &action) {
            uint64_t hash =
                action.commutes ? hashOf(sources[0]) + hashOf(sources[1]) : 0;
            for (Slot slot :
                 ArrayRef(step.sources).drop_front(action.commutes ? 2 : 0))
              hash = hashOf(hash, get(thread, slot));
            if (action.floatOutcomes && step.sources[0].bits == 32) {
              auto order = std::bit_cast<float>(uint32_t(sources[0])) <=>
                           std::bit_cast<float>(uint32_t(sources[1]));
              return give(action.floatOutcomes >> (std::is_lt(order)   ? 0
                                                   : std::is_eq(order) ? 1
                                                   : std::is_gt(order) ? 2
                                                                       : 3));
            }
            for (auto [number, result] : llvm::enumerate(step.results))
              set(thread, result,
                  hashOf(hash, number,
                         action.reach == Opaque::Lanes ? thread.number % 32
                                                       : 0));
            return true;
          },
          [](const Nothing &) { return true; },
          [](const auto &) { return false; }},
      step.action);
}

void Machine::exchange(const Step &step, ArrayRef<Thread *> members) {
  if (step.is<ptx::action::Transfer>())
    return transferMatrix(step, members);
  if (step.is<Wgmma>())
    return multiply(step, members);
  if (!step.is<Shuffle, Elect, Vote>())
    return;
  std::array<uint64_t, 32> values{};
  uint32_t ballot = 0;
  for (Thread *member : members) {
    values[member->number % 32] = get(*member, step.sources[0]);
    ballot |= values[member->number % 32] << member->number % 32;
  }
  for (Thread *member : members) {
    std::array<uint64_t, 2> results{members[0]->number % 32,
                                    member == members[0]};
    if (const auto *shuffle = std::get_if<Shuffle>(&step.action)) {
      auto [lane, inRange] = shuffleSource(shuffle->mode, member->number % 32,
                                           get(*member, step.sources[1]),
                                           get(*member, step.sources[2]));
      results = {values[lane], inRange};
    } else if (const auto *vote = std::get_if<Vote>(&step.action)) {
      if (vote->kind != Vote::Ballot && vote->kind != Vote::Any)
        giveUp();
      results[0] = vote->kind == Vote::Any ? ballot != 0 : ballot;
    }
    for (auto [slot, value] : llvm::zip(step.results, results))
      set(*member, slot, value);
  }
}

/// Returns whether all who must run the step together have come to it.
bool Machine::meet(Thread &thread, const Step &step) {
  if (thread.isReleased)
    return true;
  thread.hasArrived = true;
  unsigned unit = step.gathering == Gathering::Warpgroup ? 128 : 32;
  uint64_t mask = step.gathering == Gathering::Members
                      ? get(thread, step.sources.back())
                      : ~0U;
  SmallVector<Thread *, 32> members;
  for (unsigned other = thread.number / unit * unit;
       other < (thread.number / unit + 1) * unit; ++other) {
    if (other >= threads.size())
      return false;
    Thread &each = threads[other];
    if (!(mask >> other % 32 & 1) ||
        (each.hasExited && step.gathering <= Gathering::LiveWarp))
      continue;
    bool isThere =
        each.position == thread.position ||
        (step.is<WarpBarrier>() && code.steps[each.position].is<WarpBarrier>());
    if (!each.hasArrived || each.isReleased || !isThere)
      return false;
    members.push_back(&each);
  }
  exchange(step, members);
  for (Thread *member : members)
    member->isReleased = true;
  hasWoken = true;
  return true;
}

bool Machine::execute(Thread &thread, const Step &step) {
  unsigned next = thread.position + 1;
  if (get(thread, step.guard)) {
    if (step.gathering != Gathering::None &&
        !step.is<CtaBarrier, ClusterBarrier>() && !meet(thread, step))
      return false;
    if (const auto *branch = std::get_if<Branch>(&step.action)) {
      uint64_t index = step.sources.empty() ? 0 : get(thread, step.sources[0]);
      next = index < branch->targets.size() ? branch->targets[index]
                                            : (giveUp(), 0);
    } else if (step.is<Exit>()) {
      thread.hasExited = hasWoken = true;
      return false;
    } else if (!compute(thread, step) && !useMemory(thread, step)) {
      return false;
    }
  }
  thread.hasArrived = thread.isReleased = false;
  thread.position = next;
  return true;
}

Observation Machine::run() {
  try {
    layOut();
    uint64_t steps = 0;
    // A test of an mbarrier that fails ends a thread's turn, but is no
    // progress.
    for (unsigned idlePasses = 0; idlePasses < 4;) {
      uint64_t before = now;
      hasWoken = false;
      for (auto next = schedule.priorities.begin();
           !hasWoken && next != schedule.priorities.end(); ++next)
        for (Thread &thread = threads[*next];
             !thread.hasExited && !hasWoken &&
             execute(thread, code.steps[thread.position]);)
          if (++steps > maxMachineSteps)
            giveUp();
      idlePasses = hasWoken || now != before ? 0 : idlePasses + 1;
    }
    if (!llvm::all_of(threads, std::mem_fn(&Thread::hasExited)) ||
        llvm::any_of(inFlight,
                     [](const OpRef &op) { return op->read != nullptr; }))
      stop(Fault::Deadlock);
    for (const OpRef &op : inFlight)
      finish(*op);
    for (const auto &[page, bytes] : memory)
      for (auto [offset, byte] : llvm::enumerate(bytes))
        observation.fingerprint +=
            byte.history ? hashOf(page, offset, byte.history) : 0;
  } catch (Stop &) {
    return observation;
  }
  return observation;
}

} // namespace relayout::fuzz
