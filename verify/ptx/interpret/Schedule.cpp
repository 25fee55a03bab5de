// Groups of threads: which runs next, where they branch, and when they meet.

#include "relayout/verify/ptx/interpret/Interpreter.h"

namespace relayout::ptx {

/// Together these stop a loop that never ends within seconds.
constexpr uint64_t maxSteps = 30'000'000;
constexpr size_t maxTermBytes = size_t(600) << 20;

Interpreter::Interpreter(const Code &code, const Flow &flow,
                         const Launch &launch, Terms &terms, Sink &sink,
                         Explorer *explorer, Lessons &lessons,
                         Deadline deadline)
    : code(code), flow(flow), launch(launch), terms(terms), sink(sink),
      explorer(explorer), lessons(lessons), deadline(deadline),
      exited(terms.threads), registerBits(code.registerBits),
      contents(terms, explorer && lessons.namesData),
      clusterArrived(terms.threads), clusterOwed(terms.threads) {}

bool Interpreter::run() {
  layOutRegions();
  registers.resize(registerBits.size());
  if (code.hasAny([](const Step &each) { return each.is<action::Wgmma>(); }))
    warpgroups.resize(llvm::divideCeil(terms.threads, warpgroupSize),
                      {.uses = std::vector<MmaUse>(registers.size())});
  // The lanes that a last warp lacks have exited from the start.
  for (unsigned thread = 0; thread < terms.threads; ++thread)
    exited[thread] = thread % terms.threadsPerCta >= productOf(launch.threads);
  Group all{Threads(exited).flip()};
  moveTo(all, 0);
  try {
    enqueue(std::move(all));
    schedule();
  } catch (PathEnded &) {
    // The data may go round this, and what follows has not been run.
    if (side || guard.term)
      throw Sink::Stuck{formatted("{} cannot be run past, for some data",
                                  step->statement->place()),
                        true};
    return false;
  }
  for (auto [cta, columns] : llvm::enumerate(tensorColumns))
    if (unsigned thread = cta * terms.threadsPerCta; columns.any())
      fault(Fault::Deadlock,
            formatted("the CTA exits with {} columns of tensor memory "
                      "allocated, for which later CTAs "
                      "would wait. Free what line {} allocates",
                      columns.count(), lastAllocation->statement->line),
            {{lastAllocation, thread}});
  return true;
}

// The group that is furthest behind goes first, so that it catches up with the
// others where paths join. In a loop, an earlier iteration is further behind:
// threads are together only at the same step of the same iteration.
std::strong_ordering Interpreter::compare(const Group &first,
                                          const Group &second) const {
  for (auto [a, b] : llvm::zip(first.laps, second.laps)) {
    if (a.loop != b.loop)
      break;
    if (a.iteration != b.iteration)
      return a.iteration <=> b.iteration;
  }
  return flow.rank(first.position) <=> flow.rank(second.position);
}

void Interpreter::schedule() {
  while (!groups.empty()) {
    auto next = groups.end();
    for (auto each = groups.begin(); each != groups.end(); ++each)
      if (each->state == Group::Running &&
          (next == groups.end() || std::is_lt(compare(*each, *next))))
        next = each;
    if (next == groups.end()) {
      if (!gatherAcrossPaths())
        reportStall();
      continue;
    }
    current = std::move(*next);
    groups.erase(next);
    runCurrent();
  }
}

void Interpreter::runCurrent() {
  if (!current.laps.empty() &&
      flow.loop(current.laps.back().loop).header == current.position) {
    Lap &lap = current.laps.back();
    watchIfLong(lap);
    if (lap.watch && !observeIteration(lap)) {
      if (!side)
        throw PathEnded();
      return;
    }
  }
  auto isMet = [&](const Group &other) {
    return other.position == current.position;
  };
  do {
    execute();
    if (current.threads.none())
      return;
    advance(current);
  } while (!flow.startsBlock(current.position) && llvm::none_of(groups, isMet));
  enqueue(std::move(current));
}

void Interpreter::execute() {
  step = terms.step = &code.steps[current.position];
  if (++stepsRun % 1024 == 0 && std::chrono::steady_clock::now() > deadline)
    throw TimedOut();
  if (stepsRun >
          maxSteps / std::max(terms.threads / 512, 1U) / (explorer ? 1 : 10) ||
      terms.countBytes() > maxTermBytes)
    refuse("is past the limit on the instructions that are run; is the kernel "
           "that long, or does a loop never end?");

  active = current.threads;
  guard = known(1);
  if (!step->is<action::Branch>() &&
      (step->guard.isRegister() || !step->guard.constant)) {
    Value predicate = read(step->guard);
    if (predicate.term && (synchronises(*step) ||
                           step->is<action::Refuse, action::WarpBarrier>()))
      predicate = known(settle(predicate));
    if (!step->isPure() && !step->is<action::Transfer, action::AsyncCopy>())
      lessons.needNames(predicate);
    active.reset(where(Terms::truthOf(predicate), 0));
    if (active.none())
      return;
    if (predicate.term && where(Terms::truthOf(predicate)) != active)
      guard = predicate;
  }
  if (explorer && step->gathering == Gathering::Members &&
      !step->is<action::WarpBarrier, action::Elect>() &&
      read(step->sources.back()).term) {
    assumptions.insert("A mask of members that depends on data names the lanes "
                       "that run its shuffle or vote.");
    sink.issue(*step, active);
    for (const Slot &result : step->results)
      write(result, unknownData(result.bits));
    return;
  }
  if (step->gathering != Gathering::None)
    gather();
  if (active.none())
    return;
  if (!warpgroups.empty())
    checkMmaRegisters();
  sink.issue(*step, active);
  std::visit([&](const auto &action) { perform(action); }, step->action);
}

void Interpreter::moveTo(Group &group, unsigned position) const {
  group.position = position;
  while (!group.laps.empty() &&
         !flow.contains(group.laps.back().loop, position))
    group.laps.pop_back();
  if (!group.laps.empty() &&
      flow.loop(group.laps.back().loop).header == position)
    ++group.laps.back().iteration;
  size_t kept = group.laps.size();
  for (unsigned loop = flow.loopOf(position);
       loop != Flow::none && flow.loop(loop).depth > kept;
       loop = flow.loop(loop).parent)
    group.laps.insert(group.laps.begin() + kept, {loop});
}

void Interpreter::advance(Group &group) const {
  if (flow.startsBlock(++group.position))
    moveTo(group, group.position);
}

void Interpreter::enqueue(Group group) {
  if (group.threads.none())
    return;
  if (side && group.state == Group::Running && group.position == side->join) {
    if (side->arrived)
      side->arrived->threads |= group.threads;
    else
      side->arrived = std::move(group);
    return;
  }
  if (group.state == Group::Running &&
      code.steps[group.position].is<action::Exit>())
    return exit(group.threads);
  for (Group &other : groups) {
    if (other.position != group.position ||
        std::is_neq(compare(other, group)) ||
        (other.state == Group::Held) != (group.state == Group::Held) ||
        (group.state == Group::Held && other.channel != group.channel))
      continue;
    other.threads |= group.threads;
    for (auto [own, theirs] : llvm::zip_equal(other.laps, group.laps))
      own.watch = own.watch ? own.watch : theirs.watch;
    if (other.state != group.state || group.state == Group::Gathering)
      other.state = Group::Running;
    return;
  }
  groups.push_back(std::move(group));
}

Interpreter::Group Interpreter::split(const Threads &threads) {
  Group part{threads, current.position, current.laps};
  current.threads.reset(part.threads);
  active.reset(part.threads);
  return part;
}

void Interpreter::park(const Threads &threads, Group::State state) {
  Group part = split(threads);
  part.state = state;
  enqueue(std::move(part));
}

void Interpreter::wake(Group::State state) {
  for (Group &group : groups)
    if (group.state == state)
      group.state = Group::Running;
}

/// Those without whom a group cannot go on, unless they exit.
Threads Interpreter::neededBy(const Group &waiting) {
  const Step &at = code.steps[waiting.position];
  const auto *barrier = std::get_if<action::CtaBarrier>(&at.action);
  Threads needed(terms.threads);
  if (waiting.state == Group::Held && barrier->isAligned &&
      !at.sources[1].isRegister() && !at.sources[1].constant) {
    unsigned first = waiting.threads.find_first() / terms.threadsPerCta *
                     terms.threadsPerCta;
    needed.set(first, first + terms.threadsPerCta);
  } else if (waiting.state == Group::Gathering) {
    Threads running = std::exchange(active, waiting.threads);
    PerThread masks = at.gathering == Gathering::Members
                          ? read(at.sources.back()).offset
                          : UINT32_MAX;
    active = std::move(running);
    for (unsigned thread : waiting.threads.set_bits())
      for (uint32_t rest = masks[thread]; rest; rest &= rest - 1)
        needed.set(thread / warpSize * warpSize + std::countr_zero(rest));
    // Those that wait with a mask that leaves them out are at fault themselves.
    if (llvm::any_of(waiting.threads.set_bits(),
                     [&](unsigned thread) { return !needed[thread]; }))
      needed.reset();
  }
  return needed;
}

// A thread that exits is waited for no longer (9.7.12.7), which makes an early
// return safe. One that skips a barrier and goes on to what follows it is
// another matter: it does not evaluate the barrier's condition as the others
// do.
void Interpreter::noteOvertaking() {
  for (const Group &group : groups)
    if ((group.state == Group::Held || group.state == Group::Gathering) &&
        std::is_lt(compare(group, current)) &&
        flow.mustReach(group.position, current.position))
      overtakers.try_emplace(group.position, terms.threads).first->second |=
          neededBy(group) &= active;
}

void Interpreter::exit(const Threads &threads) {
  for (const Group &group : groups) {
    auto found = overtakers.find(group.position);
    if (int other =
            found == overtakers.end()
                ? -1
                : ((neededBy(group) &= found->second) &= threads).find_first();
        other >= 0) {
      const Step &at = code.steps[group.position];
      unsigned thread = group.threads.find_first();
      fault(
          Fault::Divergence,
          formatted("{} needs {} too, which goes on past it without running it",
                    describe(at, thread), describeThread(terms, other)),
          {{&at, thread}, {&at, other}});
    }
  }
  exited |= threads;
  wake(Group::Gathering);
  for (auto &[key, barrier] : namedBarriers)
    completeIfFull(barrier, key.first);
  completeClusterIfFull();
}

/// Those of `present` whose members are all present too, or have exited.
Threads Interpreter::readyMembers(const Threads &present,
                                  const PerThread &masks) {
  Threads ready = present;
  for (unsigned first = 0; first < terms.threads; first += warpSize) {
    auto lanesOf = [&](const Threads &set) {
      return uint32_t(set.getData()[first / 64] >> first % 64);
    };
    uint32_t here = lanesOf(present), missing = ~here & ~lanesOf(exited);
    if (!here || (masks == PerThread(UINT32_MAX) && !missing))
      continue;
    for (unsigned lane = 0; lane < warpSize; ++lane) {
      if (!(here >> lane & 1))
        continue;
      uint32_t mask = masks[first + lane];
      bool agrees = mask >> lane & 1;
      for (uint32_t rest = mask & here; rest; rest &= rest - 1)
        agrees &= masks[first + std::countr_zero(rest)] == mask;
      ready[first + lane] = agrees && !(mask & missing);
    }
  }
  return ready;
}

/// Narrows `active` to the threads that have all of their companions.
void Interpreter::gather() {
  unsigned unit =
      step->gathering == Gathering::Warpgroup ? warpgroupSize : warpSize;
  Threads late = active;
  if (step->gathering == Gathering::Members) {
    late.reset(readyMembers(active, settle(step->sources.back())));
  } else if (!active.all() || terms.threads % unit) {
    Threads present = active;
    if (step->gathering == Gathering::LiveWarp)
      present |= exited;
    for (unsigned first = 0; first + unit <= terms.threads; first += unit)
      if (present.find_first_in(first, first + unit, /*Set=*/false) < 0)
        late.reset(first, first + unit);
  } else {
    late.reset();
  }
  if (late.any())
    park(late, Group::Gathering);
  if (active.none())
    return;
  // Where the other side of each branch only exits, nobody waits for its
  // threads.
  bool othersExit = step->gathering <= Gathering::LiveWarp;
  for (const Side *each = side; each; each = each->outer)
    othersExit &= each->onlyExitsOtherwise;
  if (Value taken = othersExit ? guard : terms.both(condition, guard, active);
      taken.term) {
    lessons.needNames(taken);
    if (!explorer)
      settle(taken);
    PerThread masks = step->gathering == Gathering::Members
                          ? settle(step->sources.back())
                          : 0;
    forEachDistinct([&](unsigned at) { return masks[at]; },
                    [&](unsigned, const Threads &members) {
                      explorer->mayDiffer(taken, members, unit, step);
                    });
  }
  if (step->gathering != Gathering::Members ||
      read(step->sources.back()).isAlways(UINT32_MAX))
    sink.converge(active);
}

// A shuffle, a vote or a warp barrier is not aligned: its members may come in
// different iterations and, for a barrier, to different steps (9.7.13.2).
bool Interpreter::gatherAcrossPaths() {
  auto keyOf = [&](const Group &group) {
    const Step &at = code.steps[group.position];
    bool isLoose =
        group.state == Group::Gathering && at.gathering == Gathering::Members;
    return !isLoose                       ? Flow::none
           : at.is<action::WarpBarrier>() ? Flow::none - 1
                                          : group.position;
  };
  guard = known(1);
  for (const Group &leader : std::vector(groups)) {
    unsigned key = keyOf(leader);
    Threads present(terms.threads);
    Value masks;
    for (const Group &group : groups)
      if (key != Flow::none && keyOf(group) == key) {
        step = &code.steps[group.position];
        present |= active = group.threads;
        masks = terms.choose(known(terms.tabulate([&](unsigned at) {
                               return bool(active[at]);
                             })),
                             known(settle(step->sources.back())), masks, 32);
      }
    active = readyMembers(present, masks.offset);
    if (active.none())
      continue;

    terms.step = step;
    sink.issue(*step, active);
    if (step->is<action::WarpBarrier>())
      joinMembers(active, masks.offset);
    else
      std::visit([&](const auto &action) { perform(action); }, step->action);
    Threads done = active;
    for (Group &group : std::exchange(groups, {})) {
      Group passed = group;
      passed.threads &= done;
      passed.state = Group::Running;
      group.threads.reset(done);
      if (group.threads.any())
        groups.push_back(std::move(group));
      if (passed.threads.any()) {
        advance(passed);
        groups.push_back(std::move(passed));
      }
    }
    for (Group &group : std::exchange(groups, {}))
      enqueue(std::move(group));
    return true;
  }
  return false;
}

void Interpreter::reportStall() {
  auto gathering = llvm::find_if(groups, [](const Group &group) {
    return group.state == Group::Gathering;
  });
  if (gathering == groups.end()) {
    // The others most likely wait for whoever waits at an mbarrier.
    const Group &stuck = *std::ranges::min_element(groups, {}, &Group::state);
    const Step *at = &code.steps[stuck.position];
    unsigned thread = stuck.threads.find_first();
    fault(Fault::Deadlock,
          formatted("{} waits for ever: {}", describe(*at, thread),
                    describeWait(Group(stuck))),
          {{at, thread}});
    throw PathEnded();
  }

  step = &code.steps[gathering->position];
  active = gathering->threads;
  unsigned thread = active.find_first();
  unsigned unit =
      step->gathering == Gathering::Warpgroup ? warpgroupSize : warpSize;
  uint64_t mask = step->gathering == Gathering::Members
                      ? settle(step->sources.back())[thread]
                      : UINT32_MAX;
  std::string why = "its mask leaves it out, or differs from another member's";
  unsigned other = thread;
  for (unsigned each = thread / unit * unit + unit;
       each-- > thread / unit * unit;)
    if (each < terms.threads && !active[each] &&
        (mask >> each % warpSize & 1) &&
        (!exited[each] || step->gathering >= Gathering::Warp ||
         other == thread))
      other = each;
  if (!(mask >> thread % warpSize & 1))
    other = thread;
  if (other != thread)
    why = formatted("{} does not run it in the same iteration",
                    describeThread(terms, other));
  for (const Group &group : groups)
    if (group.threads[other] && group.position != gathering->position &&
        step->gathering == Gathering::Members &&
        code.steps[group.position].statement->modifiers ==
            step->statement->modifiers)
      refuse("would be joined by another instruction of its kind, which is not "
             "modelled");
  fault(Fault::Divergence,
        formatted("{} needs every thread of its {}, but {}",
                  describe(*step, thread),
                  step->gathering == Gathering::Members ? "mask"
                  : unit == warpSize                    ? "warp"
                                                        : "warpgroup",
                  why),
        {{step, thread}, {step, other}});
  throw PathEnded();
}

void Interpreter::perform(const action::Branch &branch) {
  Value predicate = read(step->guard);
  const PerThread &truth = Terms::truthOf(predicate);
  if (where(truth, 2).any()) {
    if (branch.targets.size() == 1)
      return branchOnData(predicate, branch.targets[0]);
    predicate = known(settle(predicate));
  }
  active = where(Terms::truthOf(predicate));
  if (branch.isUniform && active != current.threads)
    for (unsigned first = 0; first < terms.threads; first += warpSize) {
      Threads staying = range(first, warpSize) &= current.threads;
      if (staying.anyCommon(active) && staying.test(active))
        refuse("diverges within a warp, which .uni forbids");
    }
  if (active.none())
    return;

  PerThread index = step->sources.empty() ? 0 : settle(step->sources[0]);
  forEachDistinct([&](unsigned at) { return index[at]; },
                  [&](unsigned first, const Threads &threads) {
                    if (index[first] >= branch.targets.size())
                      refuse("has an index past its targets");
                    Group taken = split(threads);
                    moveTo(taken, branch.targets[index[first]]);
                    enqueue(std::move(taken));
                  });
}

void Interpreter::perform(const action::Trap &) {
  if (!explorer || (!guard.term && !side && decisions.empty()))
    refuse("is reached");
  assumptions.insert(
      "No assertion fails: runs that trap because of their data are left out.");
  if (!guard.term && !side)
    throw PathEnded();
  explorer->assume(terms.negation(terms.both(condition, guard, active), active),
                   active);
  if (!guard.term)
    split(Threads(active));
}

void Interpreter::refuse(StringRef why) const {
  throw Sink::Stuck{step ? formatted("{} {}", step->statement->place(), why)
                         : why.str()};
}

void Interpreter::fault(Fault kind, std::string message,
                        ArrayRef<std::pair<const Step *, unsigned>> culprits) {
  sink.fault(makeFinding(kind, std::move(message), code, terms.threadsPerCta,
                         culprits),
             culprits,
             terms.both(condition, guard, Threads(terms.threads, true)));
}

Threads Interpreter::where(const PerThread &predicate, uint64_t wanted) const {
  Threads threads = active;
  if (predicate.isUniform())
    return predicate[0] == wanted ? threads : threads.reset();
  for (unsigned thread : active.set_bits())
    if (predicate[thread] != wanted)
      threads.reset(thread);
  return threads;
}

Threads Interpreter::range(unsigned first, unsigned count) const {
  Threads threads(terms.threads);
  return threads.set(first, std::min(first + count, terms.threads));
}

void Interpreter::forEachDistinct(
    llvm::function_ref<uint64_t(unsigned)> key,
    llvm::function_ref<void(unsigned, const Threads &)> visit) {
  Threads all = active;
  for (Threads rest = active; rest.any();) {
    unsigned first = rest.find_first();
    uint64_t wanted = key(first);
    Threads same = rest;
    for (unsigned thread : rest.set_bits())
      if (key(thread) != wanted)
        same.reset(thread);
    rest.reset(same);
    active = same;
    visit(first, same);
  }
  active = all &= current.threads;
}

void Interpreter::forEachUnit(unsigned unit,
                              llvm::function_ref<void(unsigned)> visit) {
  Threads all = active;
  for (int first = all.find_first(); first >= 0;) {
    unsigned start = first / unit * unit;
    active = range(start, unit) &= all;
    visit(first);
    first = start + unit < terms.threads
                ? all.find_first_in(start + unit, terms.threads)
                : -1;
  }
  active = all &= current.threads;
}

} // namespace relayout::ptx
