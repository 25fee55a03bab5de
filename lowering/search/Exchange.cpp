#include "relayout/lowering/search/Exchange.h"

#include "relayout/lowering/registers/Rearrangement.h"

namespace relayout {

/// Whether the bytes of a destination word that stay in their thread all come
/// from one source word, the same in every thread.
static bool staysFromOneWord(const RegisterLayout &source,
                             const RegisterLayout &destination) {
  BitMatrix reach(destination.bytes());
  for (auto [from, to] : llvm::zip_equal(source.threads, destination.threads))
    reach.push_back(from ^ to);
  return Span(source.bytes()).contains(intersection(reach, source.slots));
}

void offerExchange(const RegisterLayout &source,
                   const RegisterLayout &destination, const Exchange &exchange,
                   Shortlist &list, llvm::function_ref<Candidate()> make) {
  if (!list.wants(exchange.work) && !list.isLogging())
    return;
  Rearrangement before(source, exchange.sent);
  Rearrangement after(exchange.received, destination);
  Work work = before.work() + exchange.work + after.work();
  // The builder then reads what stays straight from the source.
  if (before.soleParity() && before.soleParity() == after.soleParity() &&
      2 * exchange.wordsThatStay == before.work().selects &&
      staysFromOneWord(source, destination)) {
    work.selects -= exchange.wordsThatStay;
    work.wordSelects -= before.work().wordSelects / 2;
  }

  list.offer(work, [&] {
    Candidate candidate = make();
    candidate.build = [=, move = std::move(candidate.build)](
                          ProgramBuilder &builder, Words words) {
      return after.build(
          builder, move(builder, before.build(builder, std::move(words))));
    };
    return candidate;
  });
  list.logLayout("source", source);
  list.logLayout("sent", exchange.sent);
  list.logLayout("received", exchange.received);
  list.logLayout("destination", destination);
}

BitMatrix commonSlots(const RegisterLayout &source,
                      const RegisterLayout &destination, unsigned position) {
  BitMatrix common;
  Span inSource(source.slots);
  Span inDestination(destination.slots);
  auto consider = [&](Bits vector) {
    if (vector && inSource.contains(vector) && inDestination.contains(vector))
      common.push_back(vector);
  };
  for (const RegisterLayout *side : {&source, &destination})
    if (position < side->byteBits)
      consider(side->slots[position]);
  llvm::for_each(destination.bytes(), consider);
  common.append(intersection(source.slots, destination.slots));
  return common;
}

} // namespace relayout
