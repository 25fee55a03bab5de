#include "relayout/lowering/strategies/MoveMatrix.h"

#include "relayout/lowering/search/Exchange.h"
#include "relayout/lowering/strategies/Strategies.h"

namespace relayout {

// A column number is the half of the word and lane bits 0 and 1. A row number
// is lane bits 2 to 4.
RegisterLayout afterMoveMatrix(RegisterLayout layout) {
  std::swap(layout.slots[1], layout.threads[2]);
  std::swap(layout.threads[0], layout.threads[3]);
  std::swap(layout.threads[1], layout.threads[4]);
  return layout;
}

void proposeMoveMatrix(const Conversion &conversion, Shortlist &list) {
  if (!conversion.target->has(Target::LoadMatrix) || !conversion.staysInWarp())
    return;
  const RegisterLayout &source = conversion.source;
  const RegisterLayout &destination = conversion.destination;
  Aligner aligner(source, destination);

  // What the destination needs before the transposition, with the slots of
  // either side still free to choose.
  RegisterLayout wanted =
      afterMoveMatrix({BitMatrix{0, 0}, {}, destination.threads});
  RegisterLayout sent = wanted;
  for (auto [vector, from] : llvm::zip_equal(sent.threads, source.threads)) {
    std::optional<Bits> common = aligner.meet(from, vector);
    if (!common)
      return;
    vector = *common;
  }
  std::optional<Bits> half = aligner.meet(0, wanted.slots[1]);
  if (!half)
    return;

  BitMatrix others =
      complement(sent.threads[2], commonSlots(source, destination, 0));
  if (others.empty())
    return;
  sent.slots = concat({others.front(), *half, Columns(others).drop_front()});
  RegisterLayout received = afterMoveMatrix(sent);
  if (!staysInGroup(received, destination, 0))
    return;

  Work work;
  work.crossbarCycles = work.crossbarInstructions = sent.numWords();
  work.shuffleDepth = 1;
  offerExchange(source, destination, {sent, received, work}, list, [&] {
    return Candidate{formatted("{0} movmatrix", sent.numWords()),
                     [](ProgramBuilder &builder, Words words) {
                       for (Word &word : words)
                         word = builder.moveMatrix(word);
                       return words;
                     }};
  });
}

} // namespace relayout
