// What all strategies that move data between threads have in common.

#ifndef RELAYOUT_LOWERING_SEARCH_EXCHANGE_H
#define RELAYOUT_LOWERING_SEARCH_EXCHANGE_H

#include "relayout/lowering/search/Candidate.h"

namespace relayout {

/// The part of a plan that crosses threads. It takes and leaves data in the
/// layouts that suit its instructions; rearrangements do the rest.
struct Exchange {
  const RegisterLayout &sent;
  const RegisterLayout &received;
  Work work;
  /// How many sent words are handed on as received ones without moving.
  size_t wordsThatStay = 0;
};

/// Offers: rearrange `source`, run the exchange that `make` builds, and
/// rearrange the result into `destination`.
void offerExchange(const RegisterLayout &source,
                   const RegisterLayout &destination, const Exchange &exchange,
                   Shortlist &list, llvm::function_ref<Candidate()> make);

/// Vectors that the slots of both layouts span, best first for use as byte
/// vector `place` of a word that travels: those that spare a permute.
BitMatrix commonSlots(const RegisterLayout &source,
                      const RegisterLayout &destination, unsigned position);

} // namespace relayout

#endif
