// The shape of a kernel's control flow: its loops, and where paths join.
//
//     0  x = ...              Steps 1 to 4 are a loop, whose header is 1.
//     1  @p branch 3          The paths of this branch join at 3,
//     2  store
//     3  barrier
//     4  @q branch 1          and those of this one at 5.
//     5  exit

#ifndef RELAYOUT_VERIFY_PTX_DECODE_FLOW_H
#define RELAYOUT_VERIFY_PTX_DECODE_FLOW_H

#include "relayout/verify/ptx/decode/Code.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace relayout::ptx {

class Flow {
public:
  static constexpr unsigned none = ~0U;

  struct Loop {
    /// The step at which each iteration starts.
    unsigned header;
    unsigned parent = none;
    /// 1 for an outermost loop.
    unsigned depth = 0;
  };

  explicit Flow(const Code &code);

  /// The innermost loop around a step, or `none`.
  unsigned loopOf(unsigned step) const { return blockOf(step).loop; }
  const Loop &loop(unsigned number) const { return loops[number]; }
  bool contains(unsigned loop, unsigned step) const;
  bool startsBlock(unsigned step) const { return blockOf(step).first == step; }
  /// Orders steps so that each comes after those that lead to it, except along
  /// a loop's way back. A loop's steps are consecutive.
  uint64_t rank(unsigned step) const {
    return uint64_t(blockOf(step).rank) << 32 | step;
  }

  /// The first step that every path from the branch reaches, leaving out those
  /// that trap. `none` if no path ends.
  unsigned joinOf(unsigned branch) const;
  /// Whether any step between the branch and its join meets `test`.
  bool anyBeforeJoin(unsigned branch,
                     llvm::function_ref<bool(const Step &)> test) const;
  /// Whether every path from `from` to the exit then comes to `to`.
  bool mustReach(unsigned from, unsigned to) const;
  /// Whether every path from here traps.
  bool isDoomed(unsigned step) const { return blockOf(step).isDoomed; }
  /// Whether all that follows is the exit.
  bool onlyExits(unsigned step) const;
  void forEachStepOf(unsigned loop,
                     llvm::function_ref<void(const Step &)> visit) const;
  /// The registers that may be read after the start of a block.
  const llvm::BitVector &liveAt(unsigned step) const;

  /// How the result of an mbarrier's test is used.
  enum class TestUse {
    /// It is tried again until it holds, and nothing else happens meanwhile.
    Wait,
    /// It only decides whether to skip a later wait.
    Peek,
    Other,
  };
  TestUse useOfTest(unsigned step) const;
  /// Whether a peek may skip this wait. Known once `useOfTest` has seen the
  /// peek.
  bool isSkippable(unsigned wait) const { return skippable.contains(wait); }

private:
  struct Block {
    unsigned first;
    unsigned end;
    SmallVector<unsigned, 2> successors;
    SmallVector<unsigned, 2> predecessors;
    unsigned rank = none;
    unsigned loop = none;
    unsigned join = none;
    bool isDoomed = false;
  };

  const Block &blockOf(unsigned step) const {
    return blocks[blockNumbers[step]];
  }
  void findBlocks();
  /// From `start`, each block after all that lead to it.
  std::vector<unsigned>
  reversePostorder(unsigned start,
                   SmallVector<unsigned, 2> Block::*edges) const;
  void findLoops(ArrayRef<unsigned> order);
  void rankBlocks(std::vector<unsigned> order);
  void findJoins();
  void findDoomed();
  bool isWaitLoop(unsigned test) const;
  bool isPeek(unsigned test) const;

  const Code &code;
  /// The last has no step, and follows every exit.
  std::vector<Block> blocks;
  std::vector<unsigned> blockNumbers;
  std::vector<Loop> loops;
  mutable std::vector<llvm::BitVector> live;
  mutable llvm::DenseMap<unsigned, TestUse> testUses;
  mutable llvm::DenseSet<unsigned> skippable;
};

} // namespace relayout::ptx

#endif
