#include "relayout/api/ExplainKernel.h"

#include "relayout/lowering/analysis/BankSchedule.h"

#include <set>

namespace relayout {

namespace {

using Use = ptx::InstructionUsage;

/// Advice is judged on about so many patterns of each instruction.
constexpr size_t patternsForAdvice = 16;
constexpr uint32_t bankRowBytes = 128;

BankSchedule scheduleUse(const Target &target, const Use &use,
                         ptx::LaneAddresses addresses, Relocation change = {}) {
  for (std::optional<uint32_t> &address : addresses)
    address = address.transform(change);
  BankSchedule schedule = scheduleBanks(
      target, use.access,
      use.kind == Use::Load ? Direction::Load : Direction::Store, addresses);
  // Atomics on one word take turns, where loads and stores would share it.
  if (use.kind == Use::Atomic) {
    std::array<unsigned, bankRowBytes / bankBytes> queues{};
    for (const BankRequest &request : schedule.requests)
      schedule.cycles =
          std::max(schedule.cycles,
                   ++queues[request.address % bankRowBytes / bankBytes]);
  }
  return schedule;
}

PricedInstruction priceUse(const Target &target, Use use) {
  PricedInstruction priced{std::move(use)};
  if (priced.kind == Use::Shuffle)
    priced.cycles = priced.executions;
  for (const auto &[addresses, count] : priced.patterns) {
    BankSchedule schedule = scheduleUse(target, priced, addresses);
    priced.cycles += count * schedule.cycles;
    priced.conflictCycles += count * (schedule.cycles - schedule.idealCycles);
    if (schedule.worst &&
        (!priced.worst || schedule.worst->lanesAndAddresses.size() >
                              priced.worst->lanesAndAddresses.size()))
      priced.worst = schedule.worst;
  }
  return priced;
}

using ArrayUses = std::vector<const PricedInstruction *>;

double conflictsAfter(const Target &target, const ArrayUses &uses,
                      Relocation change) {
  double total = 0;
  for (const PricedInstruction *use : uses) {
    double all = 0, judged = 0, conflicts = 0;
    // An odd step does not keep to one warp.
    size_t step = use->patterns.size() / patternsForAdvice | 1;
    for (auto [number, pattern] : llvm::enumerate(use->patterns)) {
      all += pattern.second;
      if (number % step)
        continue;
      BankSchedule schedule = scheduleUse(target, *use, pattern.first, change);
      judged += pattern.second;
      conflicts += pattern.second * (schedule.cycles - schedule.idealCycles);
    }
    total += conflicts * all / judged;
  }
  return total;
}

/// The paddings, and the swizzles. None splits an access; simplest come first.
std::array<std::vector<Relocation>, 2> relocationsFor(const ArrayUses &uses) {
  uint32_t chunk = bankBytes;
  // Lanes that collide are a whole number of rows apart, so that is a guess at
  // the length of a row.
  std::set<uint32_t> rows;
  for (const PricedInstruction *use : uses) {
    chunk = std::max<uint32_t>(
        chunk, use->access.kind == AccessKind::Vector ? use->access.bytes : 16);
    if (use->worst && !use->addressesAreData) {
      const auto &lanes = use->worst->lanesAndAddresses;
      rows.insert(std::max(lanes[0].second, lanes[1].second) -
                  std::min(lanes[0].second, lanes[1].second));
    }
  }
  for (uint32_t row = 32; row <= 2048; row *= 2)
    rows.insert(row);
  std::vector<Relocation> paddings, swizzles;
  for (uint32_t pad = chunk; pad <= 32; pad *= 2)
    for (uint32_t row : llvm::reverse(rows))
      if (row > pad && row % chunk == 0)
        paddings.push_back({.interval = row, .pad = pad});
  for (uint32_t span = bankRowBytes; span > chunk; span /= 2)
    for (uint32_t from = bankRowBytes; from <= 4096; from *= 2)
      swizzles.push_back({.mask = span - chunk,
                          .shift = uint32_t(std::countr_zero(from / chunk))});
  return {paddings, swizzles};
}

void adviseOn(const Target &target, const ArrayUses &uses,
              std::vector<ArrayAdvice> &advice) {
  double now = conflictsAfter(target, uses, {});
  if (now == 0)
    return;
  for (const std::vector<Relocation> &changes : relocationsFor(uses)) {
    // A change must remove half of the conflicts.
    ArrayAdvice best{uses.front()->array, {}, now, now / 2 + 0.5};
    for (Relocation change : changes) {
      double after = conflictsAfter(target, uses, change);
      if (after < best.conflictCyclesAfter)
        best = {best.array, change, now, after};
      if (after == 0)
        break;
    }
    if (best.change.pad || best.change.mask)
      advice.push_back(best);
  }
}

} // namespace

Expected<KernelExplanation> explainKernel(StringRef ptx, StringRef name,
                                          const ptx::CheckOptions &options) {
  Expected<ptx::KernelUsage> usage = ptx::measureKernel(ptx, options);
  if (!usage)
    return makeError("{}: error: {}", name, llvm::toString(usage.takeError()));
  // The banks are the same on all of NVIDIA's GPUs, and this one has every
  // access.
  Target target = llvm::cantFail(findTarget("sm_100"));
  KernelExplanation explanation{.caveats = std::move(usage->caveats)};
  for (Use &use : usage->instructions)
    explanation.instructions.push_back(priceUse(target, std::move(use)));
  std::map<StringRef, ArrayUses> arrays;
  for (const PricedInstruction &each : explanation.instructions)
    if (!each.patterns.empty())
      arrays[each.array].push_back(&each);
  for (const ArrayUses &uses : llvm::make_second_range(arrays))
    adviseOn(target, uses, explanation.advice);
  return explanation;
}

} // namespace relayout
