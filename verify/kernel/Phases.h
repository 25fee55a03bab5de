// Barriers that have phases, and the check that each is used in step.
//
// A consumer waits for parity 0 of an mbarrier, and means phase 2. If it does
// not know that phase 1 is over, it may come during phase 1, and pass on the
// strength of phase 0. If phase 3 can end without it, it may come too late, and
// wait for phase 4. Likewise an arrival that is meant for phase 2 must know
// that phase 1 is over, or it may count there (9.7.13.15.4).

#ifndef RELAYOUT_VERIFY_KERNEL_PHASES_H
#define RELAYOUT_VERIFY_KERNEL_PHASES_H

#include "relayout/verify/kernel/Findings.h"
#include "relayout/verify/kernel/Order.h"

namespace relayout::ptx {

class Phases {
public:
  Phases(Order &order, Findings &findings) : order(order), findings(findings) {}

  void arrive(const Step &step, Signal signal, const Threads &threads,
              Agent agent, bool isRelaxed);
  void complete(Signal signal);
  void wait(const Step &step, Signal signal, const Threads &threads,
            bool isRelaxed);

private:
  struct Use {
    const Step *step;
    Threads threads;
    Time time;
    Agent agent = Agent::Thread;
  };
  struct Phase {
    uint32_t number = 0;
    Clock clock;
    std::vector<Use> arrivals, waits;
  };

  /// Only the latest few are kept, since nobody can name an earlier one.
  Phase &phaseOf(unsigned channel, uint32_t number);
  /// Reports a use that may come before the phase ahead of its own is over.
  void checkNotEarly(const Use &use, Signal signal, bool isWait);

  Order &order;
  Findings &findings;
  std::map<unsigned, std::array<Phase, 4>> channels;
};

} // namespace relayout::ptx

#endif
