// gfx950 trades a register bit for lane bit 4 or 5 in one instruction for every
// two words, without selects. Other strategies finish what that leaves.

#include "relayout/lowering/registers/Rearrangement.h"
#include "relayout/lowering/strategies/Strategies.h"

namespace relayout {
namespace {

/// Rearranges, and then trades the lowest word bit for a lane bit.
struct Trade {
  Rearrangement before;
  unsigned laneBit;

  Words build(ProgramBuilder &builder, Words words) const {
    words = before.build(builder, std::move(words));
    for (size_t i = 0; i < words.size(); i += 2)
      std::tie(words[i], words[i + 1]) =
          builder.swapLanes(laneBit, words[i], words[i + 1]);
    return words;
  }
};

/// `layout` with `vector` as its lowest word vector, if it has words to spare.
std::optional<RegisterLayout> withFirstWord(const RegisterLayout &layout,
                                            Bits vector,
                                            const RegisterLayout &goal) {
  if (!vector || !Span(layout.slots).contains(vector))
    return std::nullopt;
  // If a byte vector must give way, one that the goal also has takes its place.
  BitMatrix others = complement(
      vector, concat({layout.bytes(), intersection(goal.slots, layout.slots),
                      layout.words()}));
  unsigned byteBits = std::min<unsigned>(others.size(), layout.byteBits);
  return RegisterLayout(Columns(others).take_front(byteBits),
                        concat({vector, Columns(others).drop_front(byteBits)}),
                        layout.threads);
}

} // namespace

void proposeLaneSwap(const Conversion &conversion, Shortlist &list) {
  if (!conversion.target->has(Target::LaneSwap) || !conversion.staysInWarp())
    return;
  const RegisterLayout &goal = conversion.destination;
  RegisterLayout current = conversion.source;
  std::vector<Trade> trades;
  Work work;
  // Lane 4 again, in case it wants what lane 5 gave up.
  for (unsigned laneBit : {4, 5, 4}) {
    if (current.threads[laneBit] == goal.threads[laneBit])
      continue;
    std::optional<RegisterLayout> ready =
        withFirstWord(current, goal.threads[laneBit], goal);
    if (!ready)
      continue;
    trades.push_back({Rearrangement(current, *ready), laneBit});
    work += trades.back().before.work();
    work += {.selects = double(ready->numWords()) / 2, .selectDepth = 1};
    current = *ready;
    std::swap(current.slots[current.byteBits], current.threads[laneBit]);
  }
  if (trades.empty())
    return;

  Candidate rest =
      *cheapest(conversion.between(current, goal),
                {proposeRegisters, proposeShip, proposeSwap}, list);
  list.offer(work + rest.cost.work, [&] {
    return Candidate{formatted("{0} passes of v_permlane_swap; then {1}",
                               trades.size(), rest.summary),
                     [=](ProgramBuilder &builder, Words words) {
                       for (const Trade &trade : trades)
                         words = trade.build(builder, std::move(words));
                       return rest.build(builder, std::move(words));
                     }};
  });
}

} // namespace relayout
