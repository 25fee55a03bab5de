#include "relayout/verify/kernel/Phases.h"

namespace relayout::ptx {

Phases::Phase &Phases::phaseOf(unsigned channel, uint32_t number) {
  Phase &phase = channels[channel][number % 4];
  if (phase.number != number)
    phase = {number};
  return phase;
}

void Phases::checkNotEarly(const Use &use, Signal signal, bool isWait) {
  if (signal.isFirst || signal.kind == Signal::Cluster)
    return;
  for (unsigned thread : use.threads.set_bits()) {
    if (order.known(thread, PhasesPast, signal.channel) >= signal.phase - 1)
      continue;
    // A phase is also over once all its arrivals are.
    for (const Use &arrival :
         phaseOf(signal.channel, signal.phase - 1).arrivals)
      for (unsigned other : arrival.threads.set_bits()) {
        bool isInTurn =
            arrival.agent == Agent::Thread || arrival.agent == use.agent;
        if (arrival.agent != Agent::Mbarrier &&
            order.known(thread,
                        isInTurn ? unsigned(Progress) : unsigned(arrival.agent),
                        other) >= arrival.time)
          continue;
        return findings.report(
            Fault::Race, {{arrival.step, other}, {use.step, thread}},
            [&](auto first, auto second) {
              return formatted(
                  "race on a barrier: {} may {} an earlier phase, since "
                  "nothing orders it after the arrival of {}. "
                  "Wait for that phase first",
                  second, isWait ? "pass in" : "count in", first);
            });
      }
  }
}

void Phases::arrive(const Step &step, Signal signal, const Threads &threads,
                    Agent agent, bool isRelaxed) {
  // expect_tx is done at once, though it is no arrival.
  bool isOwnOp = agent == Agent::Mbarrier && step.is<action::Mbarrier>();
  Use use{&step, threads, order.tick(), isOwnOp ? Agent::Thread : agent};
  checkNotEarly(use, signal, /*isWait=*/false);
  Phase &phase = phaseOf(signal.channel, signal.phase);
  order.publish(phase.clock, threads, agent, isRelaxed);
  if (signal.kind != Signal::Cluster)
    phase.arrivals.push_back(std::move(use));
}

void Phases::complete(Signal signal) {
  Phase &phase = phaseOf(signal.channel, signal.phase),
        &previous = phaseOf(signal.channel, signal.phase - 1);
  for (unsigned row : {PhasesSeen, PhasesPast})
    phase.clock.raise(row, signal.channel, signal.phase);
  if (signal.kind != Signal::Mbarrier)
    return;
  // 8.8: the arrivals of one mbarrier are a chain of read-modify-writes.
  phase.clock.absorb(previous.clock);
  for (const Use &wait : previous.waits)
    for (unsigned thread : wait.threads.set_bits()) {
      if (phase.clock.at(Progress, thread) >= wait.time)
        continue;
      const Use &last = phase.arrivals.back();
      findings.report(
          Fault::Deadlock,
          {{wait.step, thread}, {last.step, last.threads.find_first()}},
          [](auto first, auto second) {
            return formatted("{} may come too late, and miss its phase: {} can "
                             "end the next one without it. "
                             "Have every thread that waits pass a barrier "
                             "before that arrival",
                             first, second);
          });
      break;
    }
}

void Phases::wait(const Step &step, Signal signal, const Threads &threads,
                  bool isRelaxed) {
  Use use{&step, threads, order.tick()};
  Phase &phase = phaseOf(signal.channel, signal.phase);
  if (signal.kind == Signal::Mbarrier) {
    checkNotEarly(use, signal, /*isWait=*/true);
    phase.waits.push_back(std::move(use));
  }
  order.acquire(phase.clock, threads, isRelaxed);
}

} // namespace relayout::ptx
