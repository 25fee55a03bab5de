#include "relayout/verify/ptx/decode/Flow.h"

namespace relayout::ptx {

Flow::Flow(const Code &code) : code(code) {
  findBlocks();
  std::vector<unsigned> order = reversePostorder(0, &Block::successors);
  findLoops(order);
  rankBlocks(std::move(order));
  findJoins();
  findDoomed();
}

static bool endsBlock(const Step &step) {
  return step.is<action::Branch, action::Exit, action::Trap>();
}

void Flow::findBlocks() {
  unsigned count = code.steps.size();
  llvm::BitVector starts(count + 1);
  starts.set(0).set(count);
  for (auto [number, step] : llvm::enumerate(code.steps)) {
    if (endsBlock(step))
      starts.set(number + 1);
    if (const auto *branch = std::get_if<action::Branch>(&step.action))
      for (unsigned target : branch->targets)
        starts.set(target);
  }
  for (unsigned first : starts.set_bits()) {
    unsigned end = first == count ? count : starts.find_next(first);
    blockNumbers.resize(std::max(end, first + 1), blocks.size());
    blocks.push_back({first, end});
  }

  for (unsigned number = 0; number + 1 < blocks.size(); ++number) {
    auto link = [&](unsigned step) {
      blocks[number].successors.push_back(blockNumbers[step]);
      blocks[blockNumbers[step]].predecessors.push_back(number);
    };
    const Step &last = code.steps[blocks[number].end - 1];
    if (const auto *branch = std::get_if<action::Branch>(&last.action))
      llvm::for_each(branch->targets, link);
    if (last.is<action::Exit>())
      link(count);
    if (!endsBlock(last) || last.guard.isRegister() || !last.guard.constant)
      link(blocks[number].end);
  }
}

std::vector<unsigned>
Flow::reversePostorder(unsigned start,
                       SmallVector<unsigned, 2> Block::*edges) const {
  std::vector<unsigned> order;
  llvm::BitVector seen(blocks.size());
  // A block, and how many of its edges have been followed.
  std::vector<std::pair<unsigned, unsigned>> path{{start, 0}};
  seen.set(start);
  while (!path.empty()) {
    auto &[block, followed] = path.back();
    if (followed == (blocks[block].*edges).size()) {
      order.push_back(block);
      path.pop_back();
    } else if (unsigned next = (blocks[block].*edges)[followed++];
               !seen[next]) {
      seen.set(next);
      path.emplace_back(next, 0);
    }
  }
  std::ranges::reverse(order);
  return order;
}

// A block is a header if a later one leads back to it. Its loop is all that
// lies on such a way back. Inner loops come later in the order, and are found
// first.
void Flow::findLoops(ArrayRef<unsigned> order) {
  for (auto [position, block] : llvm::enumerate(order))
    blocks[block].rank = position;
  for (unsigned header : llvm::reverse(order)) {
    SmallVector<unsigned> pending;
    auto follow = [&](unsigned block) {
      for (unsigned earlier : blocks[block].predecessors)
        if (blocks[earlier].rank != none &&
            blocks[earlier].rank >= blocks[header].rank)
          pending.push_back(earlier);
    };
    follow(header);
    if (pending.empty())
      continue;
    unsigned number = blocks[header].loop = loops.size();
    loops.push_back({blocks[header].first});
    while (!pending.empty()) {
      unsigned block = pending.pop_back_val();
      unsigned outermost = blocks[block].loop;
      if (outermost == none) {
        blocks[block].loop = number;
        follow(block);
        continue;
      }
      while (loops[outermost].parent != none)
        outermost = loops[outermost].parent;
      if (outermost != number) {
        loops[outermost].parent = number;
        follow(blockNumbers[loops[outermost].header]);
      }
    }
  }
  for (Loop &each : llvm::reverse(loops))
    each.depth = 1 + (each.parent == none ? 0 : loops[each.parent].depth);
}

void Flow::rankBlocks(std::vector<unsigned> order) {
  // The headers around each block, outermost first, and then the block itself.
  std::vector<SmallVector<unsigned, 4>> keys(blocks.size());
  for (unsigned block : order) {
    keys[block].push_back(blocks[block].rank);
    for (unsigned loop = blocks[block].loop; loop != none;
         loop = loops[loop].parent)
      keys[block].push_back(blockOf(loops[loop].header).rank);
    std::ranges::reverse(keys[block]);
  }
  std::ranges::sort(order,
                    [&](unsigned a, unsigned b) { return keys[a] < keys[b]; });
  for (auto [position, block] : llvm::enumerate(order))
    blocks[block].rank = position;
}

// Dominators of the reversed graph, by the method of Cooper, Harvey and
// Kennedy.
void Flow::findJoins() {
  unsigned exit = blocks.size() - 1;
  std::vector<unsigned> order = reversePostorder(exit, &Block::predecessors);
  std::vector<unsigned> position(blocks.size());
  for (auto [at, block] : llvm::enumerate(order))
    position[block] = at;
  auto meet = [&](unsigned a, unsigned b) {
    while (a != b) {
      unsigned &further = position[a] > position[b] ? a : b;
      further = blocks[further].join;
    }
    return a;
  };
  blocks[exit].join = exit;
  for (bool changed = true; std::exchange(changed, false);)
    for (unsigned block : llvm::drop_begin(order)) {
      unsigned join = none;
      for (unsigned next : blocks[block].successors)
        if (blocks[next].join != none)
          join = join == none ? next : meet(join, next);
      changed |= std::exchange(blocks[block].join, join) != join;
    }
}

void Flow::findDoomed() {
  SmallVector<unsigned> pending;
  for (unsigned block = 0; block + 1 < blocks.size(); ++block)
    if (blocks[block].successors.empty())
      pending.push_back(block);
  while (!pending.empty()) {
    Block &block = blocks[pending.pop_back_val()];
    if (!block.isDoomed && llvm::all_of(block.successors, [&](unsigned next) {
          return blocks[next].isDoomed;
        })) {
      block.isDoomed = true;
      pending.append(block.predecessors);
    }
  }
}

bool Flow::contains(unsigned loop, unsigned step) const {
  unsigned inner = loopOf(step);
  while (inner != none && inner != loop)
    inner = loops[inner].parent;
  return inner == loop;
}

unsigned Flow::joinOf(unsigned branch) const {
  unsigned join = blockOf(branch).join;
  return join >= blocks.size() - 1 ? none : blocks[join].first;
}

bool Flow::anyBeforeJoin(unsigned branch,
                         llvm::function_ref<bool(const Step &)> test) const {
  llvm::DenseSet<unsigned> seen;
  SmallVector<unsigned, 2> pending = blockOf(branch).successors;
  while (!pending.empty()) {
    unsigned number = pending.pop_back_val();
    const Block &block = blocks[number];
    if (number == blockOf(branch).join || block.isDoomed ||
        !seen.insert(number).second)
      continue;
    if (llvm::any_of(
            ArrayRef(code.steps).slice(block.first, block.end - block.first),
            test))
      return true;
    pending.append(block.successors);
  }
  return false;
}

bool Flow::mustReach(unsigned from, unsigned to) const {
  if (blockNumbers[from] == blockNumbers[to])
    return from < to;
  unsigned block = blockOf(from).join;
  while (block < blocks.size() - 1 && block != blockNumbers[to])
    block = blocks[block].join;
  return block == blockNumbers[to];
}

bool Flow::onlyExits(unsigned step) const {
  for (;;) {
    const Step &at = code.steps[step];
    const auto *branch = std::get_if<action::Branch>(&at.action);
    if (!branch || at.guard.isRegister() || !at.guard.constant ||
        !at.sources.empty() || branch->targets[0] <= step)
      return at.is<action::Exit>();
    step = branch->targets[0];
  }
}

void Flow::forEachStepOf(unsigned loop,
                         llvm::function_ref<void(const Step &)> visit) const {
  for (const Block &block : blocks)
    if (contains(loop, block.first))
      llvm::for_each(
          ArrayRef(code.steps).slice(block.first, block.end - block.first),
          visit);
}

const llvm::BitVector &Flow::liveAt(unsigned step) const {
  bool changed = live.empty();
  live.resize(blocks.size(), llvm::BitVector(code.registerBits.size()));
  while (std::exchange(changed, false))
    for (unsigned number = blocks.size(); number-- > 0;) {
      llvm::BitVector now(code.registerBits.size());
      for (unsigned next : blocks[number].successors)
        now |= live[next];
      for (unsigned at = blocks[number].end; at-- > blocks[number].first;) {
        const Step &each = code.steps[at];
        for (Slot result : each.results)
          if (result.isRegister() && !each.guard.isRegister() &&
              each.guard.constant)
            now.reset(result.id);
        each.forEachRead([&](uint32_t id) { now.set(id); });
      }
      changed |= std::exchange(live[number], now) != now;
    }
  return live[blockNumbers[step]];
}

} // namespace relayout::ptx
