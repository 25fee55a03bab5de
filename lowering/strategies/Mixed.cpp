// Shuffles are limited by their selects, and shared memory by the crossbar.
// Sending a part of the words each way keeps both busy.

#include "relayout/lowering/strategies/Strategies.h"

namespace relayout {
namespace {

/// A conversion cut into equal parts along word bits that both sides have.
struct Partition {
  Conversion part;
  /// The word bits of each side that number the parts, in the order of cutting.
  SmallVector<unsigned, 2> sourceBits;
  SmallVector<unsigned, 2> destinationBits;

  bool cutInHalf() {
    RegisterLayout &source = part.source;
    RegisterLayout &destination = part.destination;
    for (unsigned bit = source.words().size(); bit-- > 0;) {
      const Bits *twin = llvm::find(destination.words(), source.words()[bit]);
      if (twin == destination.words().end())
        continue;
      unsigned twinBit = twin - destination.words().begin();
      Conversion half = part;
      half.source.slots.erase(&half.source.slots[source.byteBits + bit]);
      half.destination.slots.erase(
          &half.destination.slots[destination.byteBits + twinBit]);
      if (!*twin || !half.staysInWarp())
        continue;
      part = std::move(half);
      sourceBits.push_back(bit);
      destinationBits.push_back(twinBit);
      return true;
    }
    return false;
  }
};

/// The number in the whole of word `number` of part `part`.
size_t wholeNumber(size_t number, size_t part, ArrayRef<unsigned> bits) {
  for (unsigned cut = bits.size(); cut-- > 0;) {
    Bits low = lowMask(bits[cut]);
    number =
        (number & ~low) << 1 | (part >> cut & 1) << bits[cut] | (number & low);
  }
  return number;
}

/// Offers: the first `inMemory` parts by `memory`, the others by `shuffles`.
void offerMix(const Partition &partition, const Candidate &memory,
              size_t inMemory, const Candidate &shuffles, Shortlist &list) {
  size_t numParts = unitVector(partition.sourceBits.size());
  const Work &viaMemory = memory.cost.work;
  const Work &viaShuffles = shuffles.cost.work;
  Work work;
  for (size_t part = 0; part < numParts; ++part)
    work += part < inMemory ? viaMemory : viaShuffles;
  // The parts run side by side, and share their addresses and lane numbers.
  work.selectDepth = std::max(viaMemory.selectDepth, viaShuffles.selectDepth);
  work.shuffleDepth = 0;
  work.loadDepth = viaMemory.loadDepth;
  work.indexValues = viaMemory.indexValues + viaShuffles.indexValues;
  // They also take turns in one scratch buffer.
  Scope scope = viaMemory.ctaBarriers ? Scope::Cta : Scope::Warp;
  work.addBarriers(scope, inMemory - 1);

  list.offer(work, [&] {
    auto build = [=](ProgramBuilder &builder, Words words) {
      Words results(partition.part.destination.numWords() * numParts);
      for (size_t part = 0; part < numParts; ++part) {
        Words some(words.size() / numParts);
        for (auto [number, word] : llvm::enumerate(some))
          word = words[wholeNumber(number, part, partition.sourceBits)];
        if (part && part < inMemory)
          builder.barrier(scope);
        some = (part < inMemory ? memory : shuffles)
                   .build(builder, std::move(some));
        for (auto [number, word] : llvm::enumerate(some))
          results[wholeNumber(number, part, partition.destinationBits)] = word;
      }
      return results;
    };
    return Candidate{formatted("{0} x ({1}) beside {2} x ({3})", inMemory,
                               memory.summary, numParts - inMemory,
                               shuffles.summary),
                     build};
  });
}

} // namespace

void proposeMixed(const Conversion &conversion, Shortlist &list) {
  if (!conversion.staysInWarp() || conversion.staysInThread())
    return;
  Partition partition{conversion};
  for (size_t numParts = 2; numParts <= 4 && partition.cutInHalf();
       numParts *= 2) {
    std::optional<Candidate> memory =
        cheapest(partition.part, proposeShared, list);
    if (!memory)
      return;
    Candidate shuffles =
        *cheapest(partition.part, {proposeShip, proposeSwap}, list);
    for (size_t inMemory = 1; inMemory < numParts; inMemory += 2)
      offerMix(partition, *memory, inMemory, shuffles, list);
  }
}

} // namespace relayout
