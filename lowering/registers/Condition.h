// Affine conditions that decide which threads take part in an instruction.

#ifndef RELAYOUT_LOWERING_REGISTERS_CONDITION_H
#define RELAYOUT_LOWERING_REGISTERS_CONDITION_H

#include "relayout/lowering/builder/ProgramBuilder.h"
#include "relayout/lowering/registers/RegisterLayout.h"

namespace relayout {

/// A linear function of an instruction's number and the thread bits, to be
/// compared with a constant.
struct Condition {
  BitMatrix byInstruction;
  BitMatrix byThread;

  /// The share of (instruction, thread) pairs for which it is zero.
  double shareOfZeros() const {
    return 1.0 / double(unitVector(rank(concat({byInstruction, byThread}))));
  }
  bool dependsOnThread() const { return !isZero(byThread); }
  bool dependsOnLane(ThreadBits threadBits) const {
    return !isZero(Columns(byThread).take_front(threadBits.lane));
  }
};

/// The thread part of a Condition, evaluated in the Program.
class ConditionValue {
public:
  ConditionValue(ProgramBuilder &builder, const Condition &condition);

  /// The same for two offsets exactly if a thread makes up their difference.
  Bits classOf(Bits offset) const { return byThread.reduce(offset); }

  /// Zero in the threads whose part equals `offset`, which must be of class
  /// zero. Absent if that is all threads.
  std::optional<Index> differenceFrom(Bits offset) const;

private:
  ProgramBuilder &builder;
  Span byThread;
  ThreadFunction function;
};

} // namespace relayout

#endif
