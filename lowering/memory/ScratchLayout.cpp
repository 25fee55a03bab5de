#include "relayout/lowering/memory/ScratchLayout.h"

namespace relayout {
namespace {

BitMatrix masked(Columns vectors, Bits mask) {
  BitMatrix result(vectors);
  for (Bits &vector : result)
    vector &= mask;
  return result;
}

/// A vector spanned by `basis` that neither subspace contains, as plain as
/// possible. A subspace that contains everything is ignored.
///
/// There always is one. Take a outside the first and b outside the second. If
/// neither will do, then a is in the second and b in the first, so a ^ b is in
/// neither: otherwise adding b, or a, would put the other one inside too.
Bits outsideBoth(const Span &first, const Span &second, const Span &taken,
                 Columns basis) {
  for (Bits vector : basis)
    if (!first.contains(vector) && !second.contains(vector))
      return vector;
  Bits sum = firstOutside(first, basis).value_or(0) ^
             firstOutside(second, basis).value_or(0);
  return sum ? sum : *firstOutside(taken, basis);
}

} // namespace

void ScratchLayout::changeBasis(Columns basis) {
  Span coordinates(basis);
  assert(coordinates.dimension() == bufferBits + roundBits &&
         "every byte must keep an address of its own");
  for (RegisterLayout *layout :
       {&source, &destination, &store.registers, &load.registers})
    *layout = layout->mapped(
        [&](Bits vector) { return inBasis(coordinates, vector); });
}

// The chunk, and the rows that a transposing access gives to one lane.
BitMatrix ScratchLayout::pinnedVectors() const {
  return concat({identityMatrix(chunkBits),
                 masked(store.fixedSlots(), ~lowMask(chunkBits)),
                 masked(load.fixedSlots(), ~lowMask(chunkBits))});
}

BitMatrix ScratchLayout::threadVectors() const {
  // Lanes first: a whole warp sits a round out more cheaply than a part of one.
  BitMatrix vectors;
  for (auto [writer, reader] :
       llvm::zip_equal(store.registers.threads, load.registers.threads))
    vectors.append({writer & ~lowMask(chunkBits),
                    ctaDistance.without(reader) & ~lowMask(chunkBits)});
  return basisOf(concat({pinnedVectors(), vectors}));
}

// One store by all threads must fit in the buffer, and so must one load, or
// some threads sit idle. This halves the span of what they touch together.
//
// Two threads hold a 2x2 matrix by rows and want it by columns, through a
// buffer of two words. The first stores are of a and c, but the first loads
// want a and b. So let thread 1 swap its two words, on both sides:
//
//                stores         loads
//     thread 0   a, then b      a, then c
//     thread 1   d, then c      d, then b
//
// Now round 0 passes a and d, and round 1 passes b and c. In general: take a
// word vector of each side, here the column and the row, and let the XOR of
// those two coordinates be the round. Each thread vector that changes that XOR
// has its side's word vector added to it.
bool ScratchLayout::staggerThreads() {
  BitMatrix touched = threadVectors();
  BitMatrix pinned = pinnedVectors();
  std::array<MemoryAccess *, 2> sides{&store, &load};
  std::array<Bits, 2> words;
  for (auto [side, word] : llvm::zip_equal(sides, words)) {
    BitMatrix choices =
        complement(pinned, intersection(side->freeWords(), touched));
    if (choices.empty())
      return false;
    word = choices.back();
  }

  BitMatrix basis = concat({complement(pinned, words), pinned});
  Bits roundCoordinates = lowMask(basis.size() - pinned.size());
  Span coordinates(concat({basis, touched}));
  for (auto [side, word] : llvm::zip_equal(sides, words))
    for (Bits &vector : side->registers.threads)
      if (parity(inBasis(coordinates, vector) & roundCoordinates))
        vector ^= word;
  return true;
}

bool ScratchLayout::fitInto(unsigned bits) {
  if (bufferBits <= bits)
    return true;
  if (rank(pinnedVectors()) > bits)
    return false;
  while (threadVectors().size() > bits && staggerThreads())
    ;
  // Rounds are numbered by words, never by warps, so that a region of the
  // buffer that is private to a warp is the same in every round.
  changeBasis(basisOf(concat(
      {threadVectors(), masked(store.registers.slots, ~lowMask(chunkBits))})));
  roundBits = bufferBits - bits;
  bufferBits = bits;
  for (MemoryAccess *side : {&store, &load}) {
    side->separateBy(~lowMask(bufferBits));
    // A collective instruction needs all of its warp.
    if (side->form->isCollective() &&
        changesRound(
            Columns(side->registers.threads).take_front(side->laneBits)))
      return false;
  }
  return true;
}

bool ScratchLayout::changesRound(Columns vectors) const {
  return llvm::any_of(
      vectors, [&](Bits v) { return ctaDistance.without(v) >> bufferBits; });
}

BitMatrix ScratchLayout::contended(const MemoryAccess &access) const {
  BitMatrix pass = masked(access.passVectors(), ~lowMask(firstBankBit));
  Bits swizzled = lowMask(bufferBits) & ~lowMask(chunkBits);
  return basisOf(multiply(pass, kernel(masked(pass, ~swizzled))));
}

unsigned ScratchLayout::cyclesPerPass(const MemoryAccess &access) const {
  int excess =
      int(chunkBits + contended(access).size() - access.form->segmentBit);
  return 1U << std::max(excess, 0);
}

// Take a 4x4 matrix of words and a toy memory of four banks. A pass of the
// writer covers a row, so its lanes differ in the column bits c0 and c1. A pass
// of the reader covers a column, and its lanes differ in the row bits r0 and
// r1.
//
// Two words share a bank if they differ by segment vectors alone. So these must
// span nothing that either side contends for. No single bit will do, but
// c0 ^ r0 and c1 ^ r1 do. The bank of each word is then its row XOR its column,
// and every row and every column has all four:
//
//     0 1 2 3
//     1 0 3 2
//     2 3 0 1
//     3 2 1 0
//
// The loop finds such vectors one at a time. Each lies outside what the writer
// contends for and what the reader does, and is then added to both, so that no
// sum of them can fall inside either. It ends when the segment is full.
void ScratchLayout::swizzle() {
  unsigned firstSegmentBit =
      std::min(store.form->segmentBit, load.form->segmentBit);
  if (bufferBits <= firstSegmentBit)
    return;
  BitMatrix units = identityMatrix(bufferBits + roundBits);
  Columns free = Columns(units).slice(chunkBits, bufferBits - chunkBits);

  Span written(contended(store));
  Span read(contended(load));
  Span taken;
  BitMatrix segments;
  for (unsigned bit = bufferBits; bit-- > firstSegmentBit;) {
    // To a side with more banks, the lowest of these is still a bank bit.
    Bits vector =
        outsideBoth(bit >= store.form->segmentBit ? written : taken,
                    bit >= load.form->segmentBit ? read : taken, taken, free);
    assert(!taken.contains(vector) && "segment vectors are independent");
    segments.push_back(vector);
    for (Span *span : {&written, &read, &taken})
      span->add(vector);
  }
  // That one was found last. The order of the others does not matter.
  if (store.form->segmentBit != load.form->segmentBit)
    std::rotate(segments.begin(), segments.end() - 1, segments.end());
  changeBasis(
      concat({Columns(units).take_front(chunkBits), complement(segments, free),
              segments, Columns(units).drop_front(bufferBits)}));
}

} // namespace relayout
