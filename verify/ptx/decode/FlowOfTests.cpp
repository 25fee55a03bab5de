// How the result of an mbarrier's test is used.
//
// A test may fail at any time, so in general both results would have to be
// followed. Two uses cover what compilers emit, and need only one:
//
//     wait:  again: p = try_wait; @!p branch again      true, once it can be
//     peek:  p = try_wait; ...; @p branch past; wait    always false
//
// A peek that holds only moves the wait earlier, which orders more.

#include "relayout/verify/ptx/decode/Flow.h"

namespace relayout::ptx {

static bool isTest(const Step &step) {
  const auto *mbarrier = std::get_if<action::Mbarrier>(&step.action);
  return mbarrier && (mbarrier->kind == action::Mbarrier::WaitForParity ||
                      mbarrier->kind == action::Mbarrier::WaitForState);
}

static bool isIdle(const Step &step) {
  return step.isPure() || step.is<action::Branch>();
}

/// Whether the loop around `test` does nothing else, and ends only as it says.
bool Flow::isWaitLoop(unsigned test) const {
  unsigned loop = loopOf(test);
  if (loop == none)
    return false;
  // The registers that are functions of the test's result alone.
  llvm::DenseSet<uint32_t> verdicts{code.steps[test].results[0].id};
  const Block &own = blockOf(test);
  for (const Step &step :
       ArrayRef(code.steps).slice(test + 1, own.end - test - 1)) {
    bool follows =
        step.isPure() && !step.is<action::Opaque, action::ReadSpecial>();
    step.forEachRead([&](uint32_t id) { follows &= verdicts.contains(id); });
    for (Slot result : step.results)
      follows ? (void)verdicts.insert(result.id)
              : (void)verdicts.erase(result.id);
  }
  const Step &last = code.steps[own.end - 1];
  if (!last.guard.isRegister() || !verdicts.contains(last.guard.id))
    return false;

  // Failed tries are skipped, so what they would count may not be used later.
  llvm::BitVector counted(code.registerBits.size());
  bool isIdleLoop = true;
  forEachStepOf(loop, [&](const Step &step) {
    isIdleLoop &= isIdle(step) || &step == &code.steps[test];
    for (Slot result : step.results)
      if (result.isRegister() && !verdicts.contains(result.id))
        counted.set(result.id);
  });
  for (const Block &block : blocks)
    for (unsigned next : block.successors) {
      if (!isIdleLoop || !contains(loop, block.first) ||
          contains(loop, blocks[next].first) || blocks[next].isDoomed)
        continue;
      isIdleLoop =
          &block == &own && !counted.anyCommon(liveAt(blocks[next].first));
    }
  return isIdleLoop;
}

/// Follows the result through every register and branch that it may reach.
bool Flow::isPeek(unsigned test) const {
  llvm::BitVector reached(code.registerBits.size());
  llvm::DenseSet<unsigned> branches, waits;
  bool changed = false;
  auto reach = [&](Slot slot) {
    changed |= slot.isRegister() && !reached[slot.id];
    if (slot.isRegister())
      reached.set(slot.id);
  };
  auto isSkipped = [&](const Step &step, unsigned branch) {
    if (isTest(step))
      waits.insert(&step - code.steps.data());
    for (Slot result : step.results)
      if (result.isRegister() && liveAt(joinOf(branch))[result.id])
        reach(result);
    return isIdle(step) || isTest(step);
  };

  for (reach(code.steps[test].results[0]); std::exchange(changed, false);)
    for (auto [number, step] : llvm::enumerate(code.steps)) {
      bool isReached = false;
      step.forEachRead([&](uint32_t id) { isReached |= reached[id]; });
      if (!isReached)
        continue;
      if (!isIdle(step))
        return false;
      llvm::for_each(step.results, reach);
      unsigned branch = number;
      if (step.is<action::Branch>() && branches.insert(branch).second &&
          (joinOf(branch) == none ||
           anyBeforeJoin(branch, [&](const Step &each) {
             return !isSkipped(each, branch);
           })))
        return false;
    }
  skippable.insert_range(waits);
  return true;
}

Flow::TestUse Flow::useOfTest(unsigned step) const {
  if (auto known = testUses.find(step); known != testUses.end())
    return known->second;
  if (!code.steps[step].results[0].isRegister())
    return TestUse::Peek;
  return testUses[step] = isWaitLoop(step) ? TestUse::Wait
                          : isPeek(step)   ? TestUse::Peek
                                           : TestUse::Other;
}

} // namespace relayout::ptx
