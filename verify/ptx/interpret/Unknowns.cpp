// What the Interpreter does where control depends on data.

#include "relayout/verify/ptx/interpret/Interpreter.h"

#include <ranges>

namespace relayout::ptx {

constexpr unsigned maxSides = 600;
/// Running this many clusters is cheaper than following both ways, and exact.
constexpr uint64_t fewClusters = 16;
/// And this many are worth it where nothing else would do.
constexpr uint64_t manyClusters = 1 << 20;

void Lessons::needNames(const Value &value) {
  if (!isKind(value, Term::Anonymous))
    return;
  namesData = true;
  throw Learned();
}

void Lessons::preferEnumerating(unsigned dependence, const Launch &launch,
                                uint64_t limit) {
  decisiveAxes |= dependence & OnGrid;
  unsigned axes = enumeratedAxes | (dependence & OnGrid);
  double count = 1;
  for (unsigned axis = 0; axis < 3; ++axis)
    count *= axes >> axis & 1 ? launch.clustersAlong(axis) : 1;
  if (axes == enumeratedAxes || count > limit)
    return;
  enumeratedAxes = axes;
  throw Learned();
}

bool Interpreter::synchronises(const Step &each) {
  using namespace action;
  return each.is<Tile, CtaBarrier, ClusterBarrier, action::Mbarrier, BulkCopy,
                 RemoteStore, Commit, WaitForGroups, EditMap, PublishMap,
                 AcquireMap, Wgmma, WgmmaFence, TensorAllocate, TensorFree,
                 TensorTransfer, TensorMma, TensorCopy>() ||
         (each.is<Fence>() && std::get<Fence>(each.action).kinds >
                                  (Fence::Release | Fence::Acquire));
}

void Interpreter::giveUp(StringRef why, const Value &unknown) const {
  lessons.preferEnumerating(dependenceOf(unknown), launch, manyClusters);
  throw Sink::Stuck{formatted("{} {}", step->statement->place(), why), true,
                    missingFrom(unknown)};
}

bool Interpreter::decide(const Value &predicate, std::optional<bool> only) {
  if (!(dependenceOf(predicate) & (OnInput | OnMissing)))
    lessons.preferEnumerating(dependenceOf(predicate), launch, fewClusters);
  unsigned thread = active.find_first();
  auto [known, isNew] = decisions.try_emplace(terms.nameOf(predicate)[thread]);
  if (isNew)
    known->second = explorer->decide(predicate, thread, only);
  return known->second;
}

std::optional<Value> Interpreter::trySettling(const Value &value,
                                              unsigned depth) {
  const Term *term = value.term;
  if (!term || term->kind == Term::Base)
    return value;
  bool isLogic = term->kind == Term::Apply &&
                 term->operation->family == Operation::Family::Logic;
  // What a side has decided would not hold past its end.
  if (term->bits == 1 && explorer && !side && !isLogic &&
      terms.nameOf(value).isUniformIn(active))
    return known(decide(value));
  if (!depth || (term->kind != Term::Apply && term->kind != Term::Choice))
    return std::nullopt;

  SmallVector<Value, 4> operands(term->operands.begin(), term->operands.end());
  for (Value &operand : llvm::reverse(operands)) {
    std::optional<Value> settled = trySettling(operand, depth / 2);
    if (!settled)
      return std::nullopt;
    operand = *settled;
    if (term->kind == Term::Choice && &operand == &operands.back() &&
        operand.offset.isUniformIn(active)) {
      settled = trySettling(operands[!operand.offset[active.find_first()]],
                            depth - 1);
      return settled.transform([&](const Value &side) {
        return terms.plus(side, value.offset, term->bits);
      });
    }
  }
  Value result =
      term->kind == Term::Choice
          ? terms.choose(operands[2], operands[0], operands[1], term->bits)
          : terms.apply(*term->operation, operands, active);
  return terms.plus(result, value.offset, term->bits);
}

PerThread Interpreter::settle(const Value &value) {
  if (value.isKnown())
    return value.offset;
  lessons.needNames(value);
  lessons.preferEnumerating(dependenceOf(value), launch, fewClusters);
  if (Terms::truthOf(value).allOf(active,
                                  [](uint64_t truth) { return truth != 2; }))
    return terms.tabulate(
        [&](unsigned at) { return Terms::truthOf(value)[at] == 1; });
  Value settled = trySettling(value, 4096).value_or(value);
  if (settled.isKnown())
    return settled.offset;
  if (!isKind(settled, Term::Base)) {
    if (auto sampled =
            explorer ? explorer->sample(settled, active) : std::nullopt)
      return *sampled;
    giveUp("needs an integer that is not known", value);
  }
  if (!terms.placesShared || settled.term->region->kind != Region::Shared)
    giveUp("uses a pointer as an integer", value);
  terms.usedPlacement = true;
  return terms.plus(known(settled.offset), terms.addressOf(*settled.term), 64)
      .offset;
}

// There are two ways to follow both sides. If neither side has a barrier, both
// are run in turn, their accesses are made under a condition, and the registers
// are merged where they join. Otherwise all threads must go one way, and this
// run takes one while another run takes the other.
void Interpreter::branchOnData(const Value &predicate, unsigned target) {
  lessons.needNames(predicate);
  unsigned position = current.position;
  auto take = [&](const PerThread &taken) {
    Group leaving = split(where(taken));
    moveTo(leaving, target);
    enqueue(std::move(leaving));
  };
  if (!explorer)
    return take(settle(predicate));
  if (dependenceOf(predicate) & OnFlag)
    explorer->poll(active);
  if (bool trapsIfTaken = flow.isDoomed(target);
      trapsIfTaken != flow.isDoomed(position + 1)) {
    assumptions.insert("No assertion fails: runs that trap because of their "
                       "data are left out.");
    Value trapping =
        trapsIfTaken ? predicate : terms.negation(predicate, active);
    explorer->assume(
        terms.negation(terms.both(condition, trapping, active), active),
        active);
    return take(!trapsIfTaken);
  }

  if (std::optional<PerThread> taken = explorer->sample(predicate, active))
    return take(*taken);

  std::optional<unsigned> outside;
  for (unsigned next : {target, position + 1})
    if (!current.laps.empty() && !flow.contains(current.laps.back().loop, next))
      outside = next;
  if (outside && !(dependenceOf(predicate) & ~(OnGrid | OnGuess)))
    lessons.preferEnumerating(dependenceOf(predicate), launch, fewClusters);
  bool isUniform = terms.nameOf(predicate).isUniformIn(active);
  bool hasBarrier =
      !side && flow.anyBeforeJoin(position, [&](const Step &each) {
        return synchronises(each) ||
               (isUniform && each.is<action::WarpBarrier>());
      });
  if (outside)
    watchLoopsLeftBy(predicate, *outside);
  if (!hasBarrier)
    return followBothSides(predicate, target);

  if (!isUniform) {
    lessons.preferEnumerating(dependenceOf(predicate), launch, manyClusters);
    if (std::optional<Value> settled = trySettling(predicate, 4096);
        settled && settled->isKnown())
      return take(settled->offset);
    // Threads that exit are no part of a barrier.
    const Step *barrier = nullptr;
    bool exits = flow.joinOf(position) >= code.steps.size() - 1;
    flow.anyBeforeJoin(position, [&](const Step &each) {
      const auto *action = std::get_if<action::CtaBarrier>(&each.action);
      barrier = !exits && action && action->isAligned &&
                        !each.sources[1].isRegister() &&
                        !each.sources[1].constant && !each.guard.isRegister()
                    ? &each
                    : nullptr;
      return barrier != nullptr;
    });
    if (explorer->mayDiffer(predicate, active, terms.threadsPerCta, barrier) ||
        explorer->mayDiffer(predicate, active, terms.threads, nullptr))
      giveUp(
          "branches around a barrier, on data that may differ between threads",
          predicate);
  }
  std::optional<bool> only;
  if (outside && !mayLeaveLoop(*outside))
    only = *outside != target;
  take(decide(predicate, only));
}

Interpreter::Side Interpreter::followSide(const Value &predicate,
                                          unsigned position, unsigned otherwise,
                                          unsigned join) {
  Side own{join, side, side ? side->depth + 1 : 0, flow.onlyExits(otherwise)};
  if (own.depth == maxSides)
    giveUp("lies within too many branches on data", predicate);
  Group entering{Threads(active).reset(where(Terms::truthOf(predicate), 0)),
                 current.position, current.laps};
  if (entering.threads.none())
    return own;
  moveTo(entering, position);

  auto outer =
      std::tuple(std::exchange(groups, {}), current, step, active, condition);
  bool hasWarpBarrier =
      flow.anyBeforeJoin(current.position, [](const Step &each) {
        return each.is<action::WarpBarrier>();
      });
  condition = terms.both(condition, predicate, entering.threads);
  side = &own;
  auto follow = [&] {
    enqueue(std::move(entering));
    schedule();
  };
  hasWarpBarrier ? explorer->withoutItsBarriers(follow) : follow();
  side = own.outer;
  std::tie(groups, current, step, active, condition) = std::move(outer);
  terms.step = step;
  guard = known(1);
  for (auto &[id, held] : own.changed)
    std::swap(held, registers[id]);
  return own;
}

void Interpreter::followBothSides(const Value &predicate, unsigned target) {
  unsigned join = flow.joinOf(current.position);
  Side taken = followSide(predicate, target, current.position + 1, join);
  Side passed = followSide(terms.negation(predicate, active),
                           current.position + 1, target, join);
  split(active);
  if (!taken.arrived && !passed.arrived)
    return;

  // A thread that only one side brings here has that side's registers.
  Group joined = taken.arrived ? *taken.arrived : *passed.arrived;
  Threads none(terms.threads);
  const Threads &byTaken = taken.arrived ? taken.arrived->threads : none;
  const Threads &byPassed = passed.arrived ? passed.arrived->threads : none;
  joined.threads |= byPassed;
  std::set<uint32_t> changed(std::from_range, std::views::keys(taken.changed));
  changed.insert_range(std::views::keys(passed.changed));
  for (uint32_t id : changed) {
    if (id < code.registerBits.size() && !flow.liveAt(join)[id])
      continue;
    auto valueAfter = [&](const Side &each, const Threads &threads) {
      auto found = each.changed.find(id);
      active = threads;
      return read(found == each.changed.end() ? registers[id] : found->second,
                  registerBits[id]);
    };
    SmallVector<Piece, 3> pieces;
    if (Threads some = Threads(byTaken).reset(byPassed); some.any())
      pieces.push_back({some, valueAfter(taken, some)});
    if (Threads some = Threads(byPassed).reset(byTaken); some.any())
      pieces.push_back({some, valueAfter(passed, some)});
    if (Threads some = Threads(byTaken) &= byPassed; some.any())
      pieces.push_back(
          {some, terms.choose(predicate, valueAfter(taken, some),
                              valueAfter(passed, some), registerBits[id])});
    for (const Piece &piece : pieces)
      assign(id, piece.threads, piece.value);
  }
  enqueue(std::move(joined));
}

} // namespace relayout::ptx
