#include "relayout/verify/prover/Races.h"

#include "relayout/verify/smt/Tables.h"

namespace relayout::smt {
namespace {

Term sameAtBothPoints(Term term) { return equal(term, atSecondPoint(term)); }

} // namespace

Term RaceChecker::accessor() const {
  const Places &places = proof.places;
  return field(proof.point(), 0,
               places.threadBits + (acrossCluster ? places.ctaBits : 0));
}

Term RaceChecker::sameAbove(unsigned bits) const {
  return sameAtBothPoints(accessor() & ~lowMask(bits));
}

std::optional<Bits> RaceChecker::findClash(const ByteSet &stores) {
  auto agreesWith = [&](Term other) {
    Term sameThread = equal(accessor(), compose(accessor(), other));
    return equal(stores.content, compose(stores.content, other)) &&
           (isElement(stores.content) || sameThread);
  };
  Term claim = implies(overlap(stores, stores),
                       agreesWith(field(proof.point(), secondPointShift, 32)));

  // Stores that agree with one that depends on the location alone agree with
  // each other. That needs one point, and spares Z3 inverting the addresses.
  if (std::optional<Term> chosen = finder.guessPoint(stores, stores.location)) {
    std::optional<Bits> point =
        proof.counterexample(implies(stores.guard, agreesWith(*chosen)));
    if (!point)
      return std::nullopt;
    Bits pair = (*point & lowMask(stores.bits)) | evaluate(*chosen, *point)
                                                      << secondPointShift;
    if (!evaluate(claim, pair))
      return pair;
  }
  return proof.counterexample(claim);
}

std::optional<unsigned> RaceChecker::checkWithin(const Batch &stores) {
  std::optional<Bits> pair = findClash(stores.set);
  if (!pair)
    return std::nullopt;
  unsigned first = stores.byteAt(*pair).instruction;
  unsigned second = stores.byteAt(*pair >> secondPointShift).instruction;
  if (first != second && evaluate(sameAtBothPoints(accessor()), *pair))
    return std::max(first, second);
  Entry entry{&stores, true};
  report(entry, entry, first <= second ? *pair : std::rotl(*pair, 32));
}

void RaceChecker::add(const Batch &batch, bool isStore, Joins since) {
  if (joinsAll(since).isTrue()) {
    unordered.clear();
    settledLoads.clear();
    settledStores.clear();
    numSettled = 0;
  }
  for (; since.warp.isTrue() && numSettled < unordered.size(); ++numSettled) {
    const Entry &entry = unordered[numSettled];
    (entry.isStore ? settledStores : settledLoads)
        .insert(entry.batch->set.location);
  }
  auto staysInWarp = [&](Term location) {
    Term same = equal(location, atSecondPoint(batch.set.location));
    return !proof.counterexample(implies(same, sameWarp()));
  };
  bool skipSettled = llvm::all_of(settledStores, staysInWarp) &&
                     (!isStore || llvm::all_of(settledLoads, staysInWarp));

  Entry entry{&batch, isStore, since};
  Joins between = since;
  for (const Entry &earlier : llvm::reverse(
           ArrayRef(unordered).drop_front(skipSettled ? numSettled : 0))) {
    proof.checkDeadline();
    if (isStore || earlier.isStore)
      checkPair(earlier, entry, between);
    between = combine(proof, between, earlier.since);
  }
  unordered.push_back(entry);
}

void RaceChecker::checkPair(const Entry &first, const Entry &second,
                            Joins between) {
  Term ordered = between.cluster ||
                 (between.cta && sameAbove(proof.places.threadBits)) ||
                 sameAtBothPoints(accessor()) || (between.warp && sameWarp());
  Term claim = implies(overlap(first.batch->set, second.batch->set), ordered);

  // Without the contents, every round makes the same claim. So try that first.
  std::optional<Bits> pair = proof.counterexample(claim);
  if (pair && first.isStore && second.isStore) {
    Term content = first.batch->set.content;
    Term harmless = isElement(content) &&
                    equal(content, atSecondPoint(second.batch->set.content));
    if (evaluate(harmless, *pair))
      pair = proof.counterexample(claim || harmless);
  }
  if (pair)
    report(first, second, *pair);
}

void RaceChecker::report(const Entry &first, const Entry &second, Bits pair) {
  auto verb = [](const Entry &entry) {
    return entry.isStore ? "stores" : "loads";
  };
  proof.refute(
      Fault::Race,
      formatted("race on {0} byte {1}: {2} {3} it and {4} {5} it, and no "
                "barrier between them joins both",
                bufferName, evaluate(first.batch->set.address, pair),
                first.batch->describe(pair), verb(first),
                second.batch->describe(pair >> secondPointShift), verb(second)),
      second.batch->witness(
          pair >> secondPointShift,
          first.batch->witness(
              pair, {.byte = evaluate(first.batch->set.address, pair)})));
}

} // namespace relayout::smt
