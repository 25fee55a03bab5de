// Whether two accesses that are out of order are a fault.
//
// They are not if their conditions exclude each other, if their addresses
// cannot meet, or if both store the same value.

#include "relayout/verify/kernel/Run.h"

#include "relayout/verify/kernel/Sources.h"

namespace relayout::ptx {

/// Past this many questions of one access, each cluster is better run on its
/// own.
constexpr size_t fewQuestions = 32;
constexpr uint64_t clustersWorthRunning = 4096;

static Fault faultOf(const Conflict &conflict) {
  return conflict.lacksOnlyFence ? Fault::Proxy : Fault::Race;
}

StringRef howToWait(const Event &event) {
  static constexpr StringRef ways[] = {
      "",
      "with cp.async.wait_group",
      "with cp.async.bulk.wait_group.read",
      "with cp.async.bulk.wait_group, without .read",
      "with tcgen05.wait::ld",
      "with tcgen05.wait::st",
      "on the mbarrier of a tcgen05.commit",
      "with wgmma.wait_group",
      "on its mbarrier"};
  return ways[std::to_underlying(event.agent)];
}

const PerThread &Run::nameOfPart(const Event &event, unsigned part,
                                 bool ignoresFusion) const {
  auto &names = event.names[ignoresFusion];
  if (names.empty())
    for (const Value &value :
         llvm::concat<const Value>(event.values, event.copied))
      names.push_back(ignoresFusion ? terms.looseNameOf(value)
                                    : terms.nameOf(value));
  return names[part];
}

bool Run::copyTheSame(const Conflict &conflict) {
  auto [first, one] = conflict.earlier;
  auto [second, other] = conflict.later;
  // The parts are the source's base, its offset, and the bytes that are read.
  auto fillsZeros = [](const Event &event, unsigned thread) {
    return event.copied[2].isKnown() && !event.copied[2].offset[thread];
  };
  auto sourceOf = [&](const Event &event, unsigned thread) {
    return std::pair(terms.nameOf({event.copied[0].term})[thread],
                     event.copied[0].offset[thread] +
                         event.copied[1].offset[thread]);
  };
  return (fillsZeros(*first, one) && fillsZeros(*second, other)) ||
         (first->bytes == second->bytes &&
          sourceOf(*first, one) == sourceOf(*second, other) &&
          nameOfPart(*first, 2)[one] == nameOfPart(*second, 2)[other]);
}

std::optional<Relation> Run::findDifference(const Conflict &conflict,
                                            bool ignoresFusion) {
  struct Byte {
    const Value *value;
    unsigned thread, number;
    uint64_t name;
  };
  auto byteOf = [&](Party party, unsigned column) {
    const Event &event = *party.event;
    auto [thread, held] =
        holderOfByte(event, party.thread, column % event.width());
    unsigned partBytes = event.bytes / event.values.size(),
             number = held % partBytes;
    const Value &value = event.values[held / partBytes];
    return Byte{&value, thread, number,
                value.term ? nameOfPart(event, held / partBytes,
                                        ignoresFusion)[thread] +
                                 number
                           : value.offset[thread] >> 8 * number & 0xFF};
  };
  // In different families, the narrower may lie at any aligned place in the
  // wider.
  uint32_t widest =
      std::max(conflict.earlier.event->width(), conflict.later.event->width());
  for (uint64_t rest = conflict.bytes ? conflict.bytes : lowMask(widest); rest;
       rest &= rest - 1) {
    auto columnIn = [&](Party party) {
      return std::countr_zero(rest) +
             (conflict.bytes
                  ? conflict.cell - party.event->form.constant[party.thread]
                  : 0);
    };
    Byte first = byteOf(conflict.earlier, columnIn(conflict.earlier)),
         second = byteOf(conflict.later, columnIn(conflict.later));
    if (first.name != second.name)
      return Relation{Relation::BytesDiffer,
                      {*first.value, first.thread},
                      {*second.value, second.thread},
                      first.number,
                      second.number};
  }
  return std::nullopt;
}

// Floating-point arithmetic is not followed, so nothing shows that two results
// differ. They are taken to if only one of them is computed from some input.
bool Run::comeFromOtherData(const Sample &first, const Sample &second) const {
  bool isFollowed = true;
  auto inputsOf = [&](const Sample &sample) {
    std::set<uint64_t> inputs, seen;
    SmallVector<std::pair<const Term *, unsigned>> next;
    auto visit = [&](const Term &term, unsigned thread) {
      if (seen.insert(mix(term.id, thread)).second)
        next.emplace_back(&term, thread);
    };
    if (sample.value.term)
      visit(*sample.value.term, sample.thread);
    while (isFollowed && !next.empty()) {
      auto [term, thread] = next.pop_back_val();
      isFollowed = seen.size() < 100'000 && term->kind != Term::Unknown &&
                   term->kind != Term::Unset &&
                   (term->kind != Term::Load || term->region);
      bool mixesLanes = term->kind == Term::Transpose ||
                        (term->kind == Term::Opaque &&
                         term->part != action::Opaque::OwnThread);
      if (term->kind == Term::Load)
        inputs.insert(terms.nameOf({term})[thread]);
      else
        for (unsigned lane = 0; lane < (mixesLanes ? warpSize : 1); ++lane)
          forEachSource(*term, thread ^ lane, visit);
    }
    return inputs;
  };
  return inputsOf(first) != inputsOf(second) && isFollowed;
}

void Run::addOverlap(const Conflict &conflict, Scenario &scenario) {
  Relation &overlap = scenario.emplace_back(Relation::Overlap);
  auto span = [&](Party party, Sample &sample, uint64_t &size) {
    const Event &event = *party.event;
    uint64_t start = event.isCollective() ? UINT32_MAX : 0,
             end = event.isCollective() ? 0 : event.width();
    for (Extent extent : event.extents) {
      start = std::min<uint64_t>(start, extent.start);
      end = std::max<uint64_t>(end, uint64_t(extent.start) + extent.size);
    }
    sample = {{event.place.offset.term,
               event.place.offset.offset[party.thread] + start},
              party.thread};
    size = end - start;
    return std::pair(event.form.family[party.thread],
                     event.form.constant[party.thread] + start);
  };
  auto [family, constant] = span(conflict.earlier, overlap.left, overlap.a);
  auto [otherFamily, otherConstant] =
      span(conflict.later, overlap.right, overlap.b);
  overlap.distance = mix(otherFamily - family, otherConstant - constant);
}

void Run::examine(const Conflict &conflict) {
  auto [first, one] = conflict.earlier;
  auto [second, other] = conflict.later;
  if (findings.isKnown(faultOf(conflict), *first->step, *second->step))
    return;
  bool areStores = !first->values.empty() && !second->values.empty();
  bool areCopies = !first->copied.empty() && !second->copied.empty();
  if (areStores && options.storesOfALapAgree && first->lap == second->lap &&
      first->place.region->kind == Region::Shared)
    return;
  auto isUnnamed = [&](const Event *event) {
    return (
        (areStores || areCopies) &&
        llvm::any_of(llvm::concat<const Value>(event->values, event->copied),
                     [&](const Value &value) { return isAnonymous(value); }));
  };
  if (isUnnamed(first) || isUnnamed(second) ||
      (areCopies && copyTheSame(conflict)))
    return;
  std::optional<Relation> difference =
      areStores ? findDifference(conflict, false) : std::nullopt;
  // In a sum over lanes, each may fuse its own product with the first addition.
  if (difference) {
    difference = findDifference(conflict, true);
    if (!difference)
      assumptions.insert("Stores count as the same if they differ only in "
                         "whether a multiply-add is fused.");
  }
  if ((areStores && !difference) || isAnonymous(first->condition) ||
      isAnonymous(second->condition))
    return;

  Questions &questions = pending[{first->step, conflict.lacksOnlyFence}];
  // If the first needs no solver, the others would add nothing.
  if (questions.scenarios.size() == 1 && questions.scenarios[0].empty())
    return;
  Scenario scenario;
  for (Party party : {conflict.earlier, conflict.later})
    if (party.event->condition.term)
      scenario.push_back(Relation::holds(party.event->condition, party.thread));
  if (difference) {
    const Sample &left = difference->left, &right = difference->right;
    bool isGuess =
        (dependenceOf(left.value) | dependenceOf(right.value)) & OnGuess;
    if (isGuess && questions.conflicts.empty())
      questions.comeFromOtherData = comeFromOtherData(left, right);
    if ((left.value.term || right.value.term) &&
        !(isGuess && questions.comeFromOtherData))
      scenario.push_back(*difference);
  }
  if (!conflict.bytes)
    addOverlap(conflict, scenario);
  if (questions.conflicts.size() % 256 == 255)
    path.checkDeadline();
  questions.conflicts.push_back(conflict);
  questions.events.emplace_back(first);
  questions.scenarios.push_back(std::move(scenario));
}

void Run::answerPending() {
  for (auto &[key, questions] : std::exchange(pending, {})) {
    const Conflict &some = questions.conflicts.front();
    if (findings.isKnown(faultOf(some), *key.first, *some.later.event->step))
      continue;
    unsigned dependence = 0;
    for (const Relation &relation : questions.scenarios.front())
      dependence |= dependenceOf(relation.left.value) |
                    dependenceOf(relation.right.value);
    if (questions.scenarios.size() > fewQuestions &&
        !(dependence & ~(OnGrid | OnGuess)))
      lessons.preferEnumerating(dependence, launch, clustersWorthRunning);
    // Many pairs of threads ask the same of their addresses, if of nothing
    // else.
    std::vector<Scenario> overlaps;
    for (auto [conflict, scenario] :
         llvm::zip(questions.conflicts, questions.scenarios))
      if (!conflict.bytes)
        overlaps.push_back({scenario.back()});
    if (overlaps.size() == questions.scenarios.size() &&
        path.allows(overlaps).kind == Answer::No)
      continue;
    Answer answer = path.allows(questions.scenarios);
    if (answer.kind != Answer::No)
      reportConflict(questions.conflicts[answer.scenario], answer);
  }
}

void Run::reportConflict(const Conflict &conflict, Answer answer) {
  auto [first, one] = conflict.earlier;
  auto [second, other] = conflict.later;
  auto unless = [&](bool isSo, StringRef doubt) {
    if (isSo && answer.kind == Answer::Yes)
      answer = {.kind = Answer::Maybe, .doubt = doubt.str()};
  };
  unless(order.mayHaveForgotten(conflict.earlier, other),
         "a warp barrier under a condition on data may order them");
  auto isVolatile = [](const Event &event) {
    const auto *transfer = std::get_if<action::Transfer>(&event.step->action);
    return transfer && transfer->isVolatile;
  };
  // A volatile load in a loop may be the very one that waits for the flag.
  bool isFlag =
      isVolatile(*first) && isVolatile(*second) &&
      ((!first->writes && first->lap) || (!second->writes && second->lap));
  unless(hasFences && one != other &&
             (pollers[one] || pollers[other] || isFlag),
         "a flag in memory may order them, which is not modelled");
  unless(!conflict.bytes &&
             (first->extents.size() > 1 || second->extents.size() > 1),
         "the address may fall between a matrix's rows");

  const Region &region = *first->place.region;
  std::optional<uint64_t> byte;
  if (!conflict.bytes)
    byte = answer.value;
  else if (!first->form.family[one])
    byte = conflict.cell + std::countr_zero(conflict.bytes);
  std::string where =
      byte ? describeByte(region, *byte) : "one byte of " + region.name;

  bool isOtherCta = one / terms.threadsPerCta != other / terms.threadsPerCta;
  StringRef barrier =
      isOtherCta ? "a barrier.cluster"
      : one / warpSize == other / warpSize && !second->isCollective()
          ? "a bar.warp.sync"
          : "a barrier of both warps";
  std::string remedy = formatted("Put {} between them", barrier);
  if (conflict.lacksOnlyFence)
    remedy = formatted("Put a fence.proxy.async after the first{}",
                       first->agent == Agent::Copy ? " is complete" : "");
  else if (first->agent != Agent::Thread)
    remedy = formatted("Wait for the first {}{}, before the second",
                       howToWait(*first),
                       one == other || first->agent == Agent::Mbarrier ||
                               first->agent == Agent::TensorCore
                           ? ""
                           : formatted(", and then pass {}", barrier));
  auto verb = [](const Event &event) {
    return event.isAtomic && event.writes ? "updates"
           : event.writes                 ? "writes"
                                          : "reads";
  };
  findings.report(
      faultOf(conflict), {{first->step, one}, {second->step, other}}, answer,
      byte, [&](StringRef earlier, StringRef later) {
        return formatted(
            "{} on {}: {} {} it, and {} {} it{}. {}",
            conflict.lacksOnlyFence ? "no proxy fence" : "race", where, earlier,
            verb(*first), later, verb(*second),
            conflict.lacksOnlyFence ? " through the asynchronous proxy" : "",
            remedy);
      });
}

} // namespace relayout::ptx
