// Picks the cheapest instructions by which lanes read each other's words.

#ifndef RELAYOUT_LOWERING_REGISTERS_LANEROUTE_H
#define RELAYOUT_LOWERING_REGISTERS_LANEROUTE_H

#include "relayout/lowering/Cost.h"
#include "relayout/lowering/builder/ProgramBuilder.h"

namespace relayout {

/// Each lane reads from its own number XOR `byThread` times its thread bits,
/// XOR an offset that `byWord` gives for each word's number.
class LaneRoute {
public:
  LaneRoute(const Target &target, BitMatrix byThread, BitMatrix byWord);

  /// How many words no lane needs from another.
  size_t numStaying() const;

  Work work() const;
  std::string describe() const;
  Words build(ProgramBuilder &builder, Words words) const;

private:
  struct Pattern {
    op::MoveLanes::Kind kind;
    uint64_t control;
  };
  using Patterns = SmallVector<Pattern, 2>;

  /// The fixed patterns, in order, for the words with this offset. Absent if
  /// they need a shuffle.
  std::optional<Patterns> patternsFor(Bits offset) const;
  /// Whether the lane read depends on the first `bits` lane bits alone, and
  /// differs from the reader, apart from the offset, only in those.
  bool staysWithin(unsigned bits) const;
  Bits sourceOf(Bits lane, Bits offset) const;

  const Target *target;
  BitMatrix byThread;
  BitMatrix byWord;
};

} // namespace relayout

#endif
