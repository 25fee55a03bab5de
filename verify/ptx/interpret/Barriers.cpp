// Barriers of the CTA, the warp and the cluster, and mbarriers.

#include "relayout/verify/ptx/interpret/Interpreter.h"

namespace relayout::ptx {

constexpr int64_t maxCount = (1 << 20) - 1;

// 9.7.13.1.
void Interpreter::perform(const action::CtaBarrier &barrier) {
  PerThread names = settle(step->sources[0]), counts = settle(step->sources[1]);
  unsigned perCta = terms.threadsPerCta;
  auto isValid = [&](uint64_t count) {
    return count % warpSize == 0 && count <= perCta;
  };
  if (launch.group && (!names.allOf(active, [&](uint64_t name) {
        return name == launch.group->barrier;
      }) || !counts.allOf(active, [&](uint64_t count) {
        return count == perCta;
      })))
    refuse(formatted("is not the group's barrier {} for its {} threads",
                     launch.group->barrier, perCta));
  if (!names.allOf(active, [](uint64_t name) { return name < 16; }) ||
      !counts.allOf(active, isValid))
    refuse("needs a barrier from 0 to 15, and a count of whole warps that the "
           "CTA has");

  // Whole CTAs at a barrier that no smaller group has used need no bookkeeping.
  bool isPlain =
      barrier.kind == action::CtaBarrier::Sync && names.isUniformIn(active) &&
      counts.allOf(active, [&](uint64_t count) { return count % perCta == 0; });
  for (unsigned first = 0; isPlain && first < terms.threads; first += perCta)
    isPlain =
        active.find_first_in(first, first + perCta, !active[first]) < 0 &&
        !namedBarriers.contains({first / perCta, names[active.find_first()]});
  if (isPlain)
    return sink.join(*step, active, perCta);

  forEachDistinct(
      [&](unsigned at) {
        return mix(mix(at / warpSize, names[at]), counts[at]);
      },
      [&](unsigned first, const Threads &warp) {
        auto [found, isNew] =
            namedBarriers.try_emplace({first / perCta, names[first]});
        if (isNew)
          found->second = {
              {Signal::Named, channels++, 1, true}, 0, Threads(terms.threads)};
        arriveAt(found->second, barrier, warp, counts[first]);
        completeIfFull(found->second, first / perCta);
      });
}

void Interpreter::arriveAt(NamedBarrier &barrier,
                           const action::CtaBarrier &action,
                           const Threads &warp, unsigned count) {
  unsigned thread = warp.find_first();
  if (barrier.arrived.none()) {
    barrier.count = count;
    barrier.opener = {warp, current.position, current.laps};
    barrier.votes = 0;
  }
  const Step &opening = code.steps[barrier.opener.position];
  const auto &first = std::get<action::CtaBarrier>(opening.action);
  auto reportMismatch = [&](StringRef what) {
    unsigned other = barrier.opener.threads.find_first();
    fault(Fault::Divergence,
          formatted("{} and {} meet at one barrier, but {}",
                    describe(opening, other), describe(*step, thread), what),
          {{&opening, other}, {step, thread}});
  };
  auto lacksCount = [](const Step &each) {
    return !each.sources[1].isRegister() && !each.sources[1].constant;
  };
  bool mustBeTogether = (action.isAligned && lacksCount(*step)) ||
                        (first.isAligned && lacksCount(opening));
  bool countsDiffer =
      count % terms.threadsPerCta != barrier.count % terms.threadsPerCta;
  barrier.count = std::max(barrier.count, count);
  if (countsDiffer || barrier.arrived.anyCommon(warp)) {
    reportMismatch(countsDiffer ? "give different counts"
                                : "the second has arrived already");
    throw PathEnded();
  }
  if (mustBeTogether && action.kind != action::CtaBarrier::Arrive &&
      first.kind != action::CtaBarrier::Arrive &&
      std::is_neq(compare(barrier.opener, current)))
    reportMismatch("an aligned barrier needs every thread of the CTA at the "
                   "same instruction, in the same iteration");
  else if (std::max(action.kind, first.kind) > action::CtaBarrier::Arrive &&
           action.kind != first.kind)
    reportMismatch("only one of them is that reduction");

  if (action.kind > action::CtaBarrier::Arrive) {
    Value vote = read(step->sources[2]);
    barrier.votes =
        barrier.votes && vote.isKnown()
            ? std::optional(*barrier.votes + where(vote.offset).count())
            : std::nullopt;
  }
  // One warp is the same barrier whenever it comes.
  Signal signal = barrier.signal;
  signal.isFirst |= count == warpSize;
  sink.arrive(*step, signal, warp, Agent::Thread, /*isRelaxed=*/false);
  barrier.arrived |= warp;
  if (action.kind == action::CtaBarrier::Arrive)
    return;
  Group held = split(warp);
  held.state = Group::Held;
  held.channel = barrier.signal.channel;
  enqueue(std::move(held));
}

void Interpreter::completeIfFull(NamedBarrier &barrier, unsigned cta) {
  if (barrier.arrived.none())
    return;
  // A warp counts as 32 once all its lanes have arrived or exited.
  Threads accounted = Threads(barrier.arrived) |= exited;
  unsigned present = 0, absent = 0;
  for (unsigned first = cta * terms.threadsPerCta;
       first < (cta + 1) * terms.threadsPerCta; first += warpSize) {
    bool isWhole =
        accounted.find_first_in(first, first + warpSize, /*Set=*/false) < 0;
    absent += !isWhole;
    present +=
        isWhole && barrier.arrived.find_first_in(first, first + warpSize) >= 0
            ? warpSize
            : 0;
  }
  if (barrier.count ? present < barrier.count : absent)
    return;

  sink.complete(barrier.signal);
  Signal signal = barrier.signal;
  unsigned voters = barrier.arrived.count();
  barrier.arrived.reset();
  barrier.signal = {Signal::Named, signal.channel, signal.phase + 1};
  std::optional<Value> unknownVote;
  std::vector<Group> released;
  std::erase_if(groups, [&](const Group &group) {
    bool isReleased =
        group.state == Group::Held && group.channel == signal.channel;
    if (isReleased)
      released.push_back(group);
    return isReleased;
  });
  for (Group &group : released) {
    const Step &at = code.steps[group.position];
    sink.wait(at, signal, group.threads, /*isRelaxed=*/false);
    if (!at.results.empty() && at.results[0].isRegister()) {
      auto kind = std::get<action::CtaBarrier>(at.action).kind;
      unsigned votes = barrier.votes.value_or(0);
      if (!barrier.votes && !unknownVote)
        unknownVote = lessons.namesData ? terms.unknown(at.results[0].bits, 0)
                                        : Terms::anonymous();
      assign(at.results[0].id, group.threads,
             unknownVote.value_or(
                 known(kind == action::CtaBarrier::Count ? votes
                       : kind == action::CtaBarrier::All ? votes == voters
                                                         : votes > 0)));
    }
    group.state = Group::Running;
    advance(group);
    enqueue(std::move(group));
  }
}

void Interpreter::perform(const action::WarpBarrier &) {
  joinMembers(active, settle(step->sources[0]));
}

void Interpreter::joinMembers(const Threads &threads, const PerThread &masks) {
  if (masks.allOf(threads, [](uint64_t mask) { return mask == UINT32_MAX; }))
    return sink.join(*step, threads, warpSize);
  std::map<std::pair<unsigned, uint64_t>, Threads> parties;
  for (unsigned thread : threads.set_bits())
    parties.try_emplace({thread / warpSize, masks[thread]}, terms.threads)
        .first->second.set(thread);
  for (const auto &entry : parties)
    sink.join(*step, entry.second, warpSize);
}

// 9.7.13.3.
void Interpreter::perform(const action::ClusterBarrier &barrier) {
  if (launch.group)
    refuse("needs warps that are not of the group");
  Threads wrong = barrier.waits ? Threads(active).reset(clusterOwed)
                                : Threads(active) &= clusterOwed;
  if (wrong.any())
    refuse(
        "is modelled only as an arrival and then a wait, by the same threads");
  if (!barrier.waits) {
    sink.arrive(*step, clusterSignal, active, Agent::Thread, barrier.isRelaxed);
    clusterArrived |= active;
    clusterOwed |= active;
    return completeClusterIfFull();
  }
  park(Threads(active) &= clusterArrived, Group::Waiting);
  if (active.none())
    return;
  sink.wait(*step, {Signal::Cluster, 0, clusterSignal.phase - 1, true}, active,
            /*isRelaxed=*/false);
  clusterOwed.reset(active);
}

void Interpreter::completeClusterIfFull() {
  Threads accounted = clusterArrived;
  accounted |= exited;
  if (clusterArrived.none() || !accounted.all())
    return;
  sink.complete(clusterSignal);
  ++clusterSignal.phase;
  clusterArrived.reset();
  wake(Group::Waiting);
}

Interpreter::Mbarrier &Interpreter::touchMbarrier(const Place &place,
                                                  Agent agent, bool writes) {
  if (place.region->kind != Region::Shared)
    refuse("needs an mbarrier in shared memory");
  if (place.offset.term)
    giveUp("has an mbarrier whose address is not known", place.offset);
  unsigned thread = active.find_first();
  Mbarrier &mbarrier = mbarriers[{
      place.cta[thread], place.region->start + place.offset.offset[thread]}];
  Touch touch = touchOf(place);
  touch.writes = true;
  touch.isAtomic = !writes;
  touch.isMbarrier = true;
  touch.bytes = touch.alignment = 8;
  touch.agent = agent;
  touch.signal = mbarrier.signal;
  if (writes || mbarrier.isValid)
    send(touch);
  return mbarrier;
}

Interpreter::Mbarrier &Interpreter::mbarrierAt(const Place &place,
                                               Agent agent) {
  Mbarrier &mbarrier = touchMbarrier(place, agent, /*writes=*/false);
  if (unsigned thread = active.find_first(); !mbarrier.isValid) {
    fault(Fault::Race,
          formatted("{} may use an mbarrier that is not initialised. Put an "
                    "mbarrier.init, and then a barrier, before it",
                    describe(*step, thread)),
          {{step, thread}});
    throw PathEnded();
  }
  return mbarrier;
}

// 9.7.13.15.6.
void Interpreter::count(Mbarrier &mbarrier, int64_t arrivals, int64_t bytes) {
  mbarrier.pending -= arrivals;
  mbarrier.bytes += bytes;
  if (unsigned thread = active.find_first();
      mbarrier.pending < 0 || std::abs(mbarrier.bytes) > maxCount) {
    fault(Fault::Deadlock,
          formatted("{} gives its mbarrier more {} than the phase can take; it "
                    "still lacks {} bytes",
                    describe(*step, thread),
                    mbarrier.pending < 0 ? "arrivals" : "bytes",
                    mbarrier.bytes - bytes),
          {{step, thread}});
    throw PathEnded();
  }
  if (mbarrier.pending || mbarrier.bytes)
    return;
  sink.complete(mbarrier.signal);
  mbarrier.signal = {Signal::Mbarrier, mbarrier.signal.channel,
                     mbarrier.signal.phase + 1};
  mbarrier.pending = mbarrier.expected;
  wake(Group::Waiting);
}

void Interpreter::perform(const action::Mbarrier &action) {
  PerThread operands = settle(step->sources[0]);
  locate(step->addresses[0], [&](const Place &place) {
    auto key = [&](unsigned at) {
      return mix(mix(place.cta[at], place.offset.offset[at]), operands[at]);
    };
    forEachDistinct(key, [&](unsigned first, const Threads &) {
      operate(action, place, operands[first]);
    });
  });
}

/// For threads that agree on the mbarrier and the operand.
void Interpreter::operate(const action::Mbarrier &action, const Place &place,
                          uint64_t operand) {
  using enum action::Mbarrier::Kind;
  if (action.kind == WaitForParity || action.kind == WaitForState)
    return test(action, place, operand);
  if (action.kind == Init || action.kind == Invalidate) {
    if (action.kind == Init && (!operand || operand > maxCount))
      refuse("needs a count from 1 to 2^20 - 1");
    Mbarrier &mbarrier = touchMbarrier(place, Agent::Thread, /*writes=*/true);
    // One phase is skipped, so that no wait of the last life counts in this
    // one.
    uint32_t phase = mbarrier.signal.phase + 2;
    mbarrier = {{Signal::Mbarrier,
                 mbarrier.signal.channel ? mbarrier.signal.channel : channels++,
                 phase, true},
                phase,
                action.kind == Init,
                int64_t(operand),
                int64_t(operand)};
    return;
  }

  Agent agent = action.kind == ArriveAfterCopies       ? Agent::Copy
                : action.kind == ArriveAfterTensorCore ? Agent::TensorCore
                                                       : Agent::Thread;
  auto arrive = [&](const Place &at) {
    Mbarrier &mbarrier = mbarrierAt(at, agent);
    int64_t arrivals =
        action.kind == Arrive || action.kind == ArriveAfterCopies    ? operand
        : action.kind == ExpectBytes || action.kind == CompleteBytes ? 0
                                                                     : 1;
    int64_t bytes = action.kind == ArriveExpecting || action.kind == ExpectBytes
                        ? operand
                    : action.kind == CompleteBytes ? -int64_t(operand)
                                                   : 0;
    auto arriveTogether = [&](unsigned) {
      int64_t threads = active.count();
      bool onlyCounts =
          action.kind == ExpectBytes || action.kind == CompleteBytes;
      sink.arrive(*step, mbarrier.signal, active,
                  onlyCounts ? Agent::Mbarrier : agent,
                  action.isRelaxed || onlyCounts);
      if (!step->results.empty())
        write(step->results[0], known(mbarrier.signal.phase));
      mbarrier.expected -= action.drops ? threads * arrivals : 0;
      count(mbarrier, threads * arrivals, threads * bytes);
    };
    // More arrivals than the phase lacks spill into the next.
    int64_t(active.count()) * arrivals <= mbarrier.pending
        ? arriveTogether(0)
        : forEachUnit(1, arriveTogether);
  };
  if (action.kind != ArriveAfterTensorCore ||
      step->statement->operands.size() == 1)
    return arrive(place);
  if (operand >> launch.ctas())
    refuse("has a mask that names a CTA outside its cluster");
  for (uint64_t rest = operand; rest; rest &= rest - 1)
    arrive({place.region, place.offset, std::countr_zero(rest)});
}

// 9.7.13.15.16.
void Interpreter::test(const action::Mbarrier &action, const Place &place,
                       uint64_t operand) {
  Flow::TestUse use = flow.useOfTest(current.position);
  if (use == Flow::TestUse::Other)
    refuse("is modelled only where it is tried until it holds, or decides "
           "whether to skip such a wait");
  Mbarrier &mbarrier = mbarrierAt(place);
  bool byParity = action.kind == action::Mbarrier::WaitForParity;
  uint32_t phase = mbarrier.signal.phase;
  uint64_t parity = (byParity ? operand : operand - mbarrier.firstPhase) & 1;
  Threads &peeking =
      peeks.try_emplace({&mbarrier, parity}, terms.threads).first->second;
  if (use == Flow::TestUse::Peek) {
    peeking |= active;
    return write(step->results[0], known(0));
  }
  if (flow.isSkippable(current.position) && active.test(peeking))
    refuse(
        "may be skipped after a test of another phase, which is not modelled");
  if (parity == ((phase - mbarrier.firstPhase) & 1))
    return park(Threads(active), Group::Waiting);

  peeking.reset(active);
  trace += parity;
  sink.wait(*step,
            {Signal::Mbarrier, mbarrier.signal.channel, phase - 1,
             phase <= mbarrier.firstPhase + 1},
            active, action.isRelaxed);
  write(step->results[0], known(1));
}

std::string Interpreter::describeWait(const Group &group) {
  step = &code.steps[group.position];
  unsigned thread = group.threads.find_first();
  current = group;
  active = range(thread, 1);
  if (step->is<action::TensorAllocate>())
    return "too few columns are free";
  if (step->is<action::ClusterBarrier>())
    return formatted(
        "{} never arrives",
        describeThread(terms,
                       (Threads(clusterArrived) |= exited).find_first_unset()));
  if (step->is<action::CtaBarrier>()) {
    const NamedBarrier &barrier = namedBarriers.at(
        {thread / terms.threadsPerCta, settle(step->sources[0])[thread]});
    return formatted("only {} of {} threads arrive", barrier.arrived.count(),
                     barrier.count ? barrier.count : terms.threadsPerCta);
  }
  Place place = locateOne(step->addresses[0]);
  uint64_t address = place.region->start + place.offset.offset[thread];
  const Mbarrier &mbarrier = mbarriers.at({place.cta[thread], address});
  return formatted("phase {} of the mbarrier at shared byte {} lacks {} of its "
                   "{} arrivals, and {} {} bytes",
                   mbarrier.signal.phase - mbarrier.firstPhase, address,
                   mbarrier.pending, mbarrier.expected,
                   mbarrier.bytes < 0 ? "does not expect" : "lacks",
                   std::abs(mbarrier.bytes));
}

} // namespace relayout::ptx
