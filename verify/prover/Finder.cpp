#include "relayout/verify/prover/Finder.h"

#include "relayout/verify/smt/Tables.h"

namespace relayout::smt {

Term overlap(const ByteSet &first, const ByteSet &second) {
  Term sameLocation = equal(first.location, atSecondPoint(second.location));
  return first.guard && atSecondPoint(second.guard) && sameLocation;
}

const Finder::Listing &Finder::list(const ByteSet &set) {
  Term relative = set.location ^ set.location.constant;
  auto [entry, isNew] = listings.try_emplace({set.guard, relative});
  Listing &listing = entry->second;
  if (!isNew)
    return listing;

  proof.checkDeadline();
  Evaluator guard(set.guard);
  Evaluator location(relative);
  AffineFit fit;
  bool isAffine = true;
  for (Bits point = 0; point < unitVector(set.bits); ++point)
    if (guard(point) &&
        listing.firstPoints.try_emplace(location(point), point).second)
      isAffine = isAffine && fit.add(location(point), point);
  if (isAffine)
    listing.inverse = fit.apply(proof.point());
  return listing;
}

Match Finder::find(const ByteSet &wanted, const ByteSet &among) {
  Bits origin = among.location.constant;
  Match &match = matches[{{wanted.guard, wanted.location ^ origin},
                          {among.guard, among.location ^ origin}}];
  if (match.found.node)
    return match;

  proof.checkDeadline();
  const auto &firstPoints = list(among).firstPoints;
  Evaluator guard(wanted.guard);
  Evaluator location(wanted.location ^ origin);
  bool anyFound = false;
  bool anyMissing = false;
  auto there = [&](Bits point) -> std::optional<Term> {
    if (!guard(point))
      return std::nullopt;
    auto entry = firstPoints.find(location(point));
    bool found = entry != firstPoints.end();
    (found ? anyFound : anyMissing) = true;
    return found ? std::optional(proof.constant(entry->second)) : std::nullopt;
  };
  auto isThere = [&](Bits point) -> std::optional<Term> {
    if (!guard(point))
      return std::nullopt;
    return proof.constant(there(point).has_value());
  };
  match.point = lookUp(there, proof.point(), wanted.bits);
  match.found =
      wanted.guard &&
      (anyFound && anyMissing ? lookUp(isThere, proof.point(), wanted.bits)
                              : proof.constant(anyFound));
  proof.addLemma(implies(match.found, compose(among.guard, match.point)));
  proof.addLemma(
      implies(match.found,
              equal(compose(among.location, match.point), wanted.location)));
  return match;
}

std::optional<Term> Finder::guessPoint(const ByteSet &set, Term location) {
  std::optional<Term> inverse = list(set).inverse;
  if (!inverse)
    return std::nullopt;
  return compose(*inverse, location ^ set.location.constant);
}

std::optional<Bits> Finder::pointAt(const ByteSet &set, Bits location) {
  const auto &firstPoints = list(set).firstPoints;
  auto entry = firstPoints.find(location ^ set.location.constant);
  return entry == firstPoints.end() ? std::nullopt
                                    : std::optional<Bits>(entry->second);
}

} // namespace relayout::smt
