// The Interpreter's shuffles and barriers.

#include "relayout/verify/ptx/Interpreter.h"

namespace relayout::ptx {

bool Interpreter::hasWholeGroups(const Threads &threads, unsigned groupSize) {
  for (unsigned first = 0; first < threads.size(); first += groupSize)
    if (threads.find_first_in(first, first + groupSize, !threads[first]) >= 0)
      return false;
  return true;
}

void Interpreter::requireWholeWarp(const Operand &members) {
  if (!readInteger(members, 32).allOf(active, [](uint64_t mask) {
        return mask == UINT32_MAX;
      }))
    refuse("is modelled only for a whole warp");
}

void Interpreter::shuffle(Modifiers &modifiers) {
  std::optional<unsigned> mode =
      modifiers.takeOneOf({".up", ".down", ".bfly", ".idx"});
  if (!mode || !modifiers.take(".sync") || !modifiers.take(".b32"))
    return refuse();
  if (!hasOperands(5))
    return;
  requireWholeWarp(operand(4));
  Value value = read(operand(1), 32);
  Table distance = readInteger(operand(2), 32);
  Table clamp = readInteger(operand(3), 32);
  auto sourceOf = [&](unsigned thread) {
    return shuffleSource(ShuffleMode(*mode), thread % warpSize,
                         distance[thread], clamp[thread]);
  };
  Table lanes = tabulate([&](unsigned at) { return sourceOf(at).lane; });

  // A shuffle of integers has its op too, so that divergence is found.
  op::Shuffle shuffle{writer.newWord(), op::Shuffle::Mode::Indexed,
                      writer.word(dataOf(value, 32))};
  if (ShuffleMode(*mode) == ShuffleMode::Butterfly) {
    shuffle.mode = op::Shuffle::Mode::Xor;
    shuffle.lane = writer.index(
        tabulate([&](unsigned at) { return lanes[at] ^ at % warpSize; }));
  } else {
    shuffle.lane = writer.index(lanes);
  }
  writer.append(shuffle, active);

  auto shuffled = [&](const Table &table) {
    return tabulate(
        [&](unsigned at) { return table[at - at % warpSize + lanes[at]]; });
  };
  if (auto *number = std::get_if<Number>(&value)) {
    number->table = shuffled(number->table);
    if (number->cta)
      number->cta = shuffled(*number->cta);
  } else {
    value = dataOf(shuffle.result);
  }
  write(operand(0), value, u32Type);
  if (statement->secondResult)
    write(*statement->secondResult,
          Number{tabulate([&](unsigned at) { return sourceOf(at).inRange; })},
          predicateType);
}

void Interpreter::moveMatrix(Modifiers &modifiers) {
  for (StringRef required : {".sync", ".aligned", ".m8n8", ".trans", ".b16"})
    if (!modifiers.take(required))
      return refuse();
  if (!hasOperands(2))
    return;
  op::MoveMatrix transpose{writer.newWord(),
                           writer.word(dataOf(read(operand(1), 32), 32))};
  writer.append(transpose, active);
  write(operand(0), dataOf(transpose.result), u32Type);
}

// With no access between them, an arrival and its wait are one barrier.
void Interpreter::clusterBarrier(Modifiers &modifiers) {
  std::optional<unsigned> waits = modifiers.takeOneOf({".arrive", ".wait"});
  if (!waits || !statement->operands.empty())
    return refuse();
  modifiers.take(*waits ? ".acquire" : ".release");
  modifiers.take(".aligned");
  if (launch.group)
    return refuse("needs warps that are not of the group");
  if (*waits ? active != arrived : arrived.any())
    return refuse(
        "is modelled only as an arrival and then a wait, by the same threads");
  arrived = *waits ? Threads() : active;
  if (*waits)
    writer.append(op::Barrier{program.ctas > 1 ? Scope::Cluster : Scope::Cta},
                  active);
}

void Interpreter::barrier(Modifiers &modifiers) {
  if (modifiers.take(".cluster"))
    return clusterBarrier(modifiers);
  if (!modifiers.take(".sync") || statement->operands.empty())
    return refuse();
  if (modifiers.take(".warp")) {
    if (hasOperands(1))
      requireWholeWarp(operand(0));
    return writer.append(op::Barrier{Scope::Warp}, active);
  }

  modifiers.take(".cta");
  modifiers.take(".aligned");
  Table name = readInteger(operand(0), 32);
  uint64_t first = name[active.find_first()];
  bool joinsAll = name.allOf(active, [&](uint64_t id) { return id == first; });
  bool hasCount = statement->operands.size() > 1 && hasOperands(2);
  if (hasCount)
    joinsAll &= readInteger(operand(1), 32).allOf(active, [&](uint64_t count) {
      return count == program.threads;
    });
  if (launch.group &&
      (!joinsAll || !hasCount || first != launch.group->barrier))
    return refuse(
        formatted("is not the group's barrier {0} for its {1} threads",
                  launch.group->barrier, program.threads));
  if (!joinsAll || first > 15)
    return refuse("is modelled only as one barrier for the whole CTA");
  writer.append(op::Barrier{Scope::Cta}, active);
}

} // namespace relayout::ptx
