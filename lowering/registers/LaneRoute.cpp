#include "relayout/lowering/registers/LaneRoute.h"

#include "relayout/lowering/registers/RegisterLayout.h"

#include "llvm/ADT/StringExtras.h"

namespace relayout {

using Kind = op::MoveLanes::Kind;

LaneRoute::LaneRoute(const Target &target, BitMatrix byThread, BitMatrix byWord)
    : target(&target), byThread(std::move(byThread)),
      byWord(std::move(byWord)) {}

size_t LaneRoute::numStaying() const {
  return isZero(byThread) ? unitVector(byWord.size() - rank(byWord)) : 0;
}

bool LaneRoute::staysWithin(unsigned bits) const {
  return isZero(Columns(byThread).drop_front(bits)) &&
         llvm::all_of(byThread, [&](Bits column) { return !(column >> bits); });
}

Bits LaneRoute::sourceOf(Bits lane, Bits offset) const {
  return lane ^ multiply(byThread, lane) ^ offset;
}

std::optional<LaneRoute::Patterns> LaneRoute::patternsFor(Bits offset) const {
  if (!offset && isZero(byThread))
    return Patterns();
  if (!target->isAmd() || offset >= 32)
    return std::nullopt;

  // The sources of the first 2^bits lanes, each in a field of `bits` bits.
  auto table = [&](unsigned bits, Bits rest) {
    uint64_t fields = 0;
    for (Bits lane = 0; lane < unitVector(bits); ++lane)
      fields |= (sourceOf(lane, rest) & lowMask(bits)) << bits * lane;
    return fields;
  };
  constexpr uint64_t unchangedQuad = 0b11'10'01'00;
  constexpr uint64_t rowXorMask = 0x160;

  if (target->family == Target::Family::Rdna) {
    if (offset < 16 && isZero(byThread))
      return Patterns{{Kind::Dpp, rowXorMask + offset}};
    if (staysWithin(4) && !(offset < 4 && staysWithin(2)))
      return Patterns{
          {offset < 16 ? Kind::WithinRow : Kind::AcrossRows, table(4, offset)}};
  }

  if (offset < 16 && staysWithin(2)) {
    // row_half_mirror, row_ror:8 and row_mirror XOR the lane with these.
    constexpr std::pair<Bits, uint64_t> acrossQuads[] = {
        {0, 0}, {7, 0x141}, {8, 0x128}, {15, 0x140}};
    auto [mask, control] = acrossQuads[offset / 4];
    Patterns patterns;
    if (mask)
      patterns.push_back({Kind::Dpp, control});
    if (uint64_t quad = table(2, offset ^ mask); quad != unchangedQuad)
      patterns.push_back({Kind::Dpp, quad});
    return patterns;
  }

  // ds_swizzle keeps or clears each lane bit, and needs no register for it.
  Bits kept = lowMask(5);
  for (auto [bit, column] : llvm::enumerate(byThread)) {
    if (column && (column != unitVector(bit) || bit >= 5))
      return std::nullopt;
    kept ^= column;
  }
  return Patterns{{Kind::Swizzle, kept | offset << 10}};
}

Work LaneRoute::work() const {
  BitMatrix offsets = basisOf(byWord);
  double wordsEach = unitVector(byWord.size() - offsets.size());
  Work work;
  for (Bits number = 0; number < unitVector(offsets.size()); ++number) {
    std::optional<Patterns> patterns = patternsFor(multiply(offsets, number));
    if (patterns &&
        (patterns->empty() || patterns->front().kind != Kind::Swizzle)) {
      work.selects += wordsEach * patterns->size();
      work.selectDepth = std::max<unsigned>(work.selectDepth, patterns->size());
      continue;
    }
    // The crossbar takes 32 lanes a cycle.
    work.crossbarCycles += wordsEach * unitVector(target->laneBits - 5);
    work.crossbarInstructions += wordsEach;
    work.shuffleDepth = 1;
    work.indexValues += !patterns && (target->isAmd() || !isZero(byThread));
  }
  return work;
}

std::string LaneRoute::describe() const {
  Work counts = work();
  if (!target->isAmd())
    return formatted("{0} shfl", size_t(counts.crossbarInstructions));
  SmallVector<std::string, 2> parts;
  if (size_t count = counts.crossbarInstructions; count || !counts.selects)
    parts.push_back(formatted("{0} ds_bpermute or ds_swizzle", count));
  if (size_t count = counts.selects)
    parts.push_back(formatted("{0} DPP or permlane", count));
  return llvm::join(parts, ", ");
}

Words LaneRoute::build(ProgramBuilder &builder, Words words) const {
  // A butterfly's lane is an immediate. Any other needs a register anyway.
  BitMatrix absolute = byThread;
  for (unsigned bit = 0; bit < target->laneBits; ++bit)
    absolute[bit] ^= unitVector(bit);
  bool isIndexed = target->isAmd() || !isZero(byThread);
  ThreadFunction lane = builder.linear(isIndexed ? absolute : byThread);

  for (auto [number, word] : llvm::enumerate(words)) {
    Bits offset = multiply(byWord, number);
    if (std::optional<Patterns> patterns = patternsFor(offset)) {
      for (Pattern pattern : *patterns)
        word = builder.moveLanes(pattern.kind, word, pattern.control);
      continue;
    }
    word = builder.shuffle(isIndexed ? op::Shuffle::Mode::Indexed
                                     : op::Shuffle::Mode::Xor,
                           word, builder.affine(lane, offset));
  }
  return words;
}

} // namespace relayout
