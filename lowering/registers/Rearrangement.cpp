// Levels are found from the top down. Throughout, a vector names a byte of the
// source, as word * 4 + byte; in the header's example, c1 is 9.
//
// The top level's first word holds bytes 0, 4, 8 and 12, so its byte vectors
// are (4, 8). Its other words start at the offsets (1, 2). The pivots are the
// steps from one source word to another that a result word takes: 4 and 8.
//
// A level removes one pivot. Without 4, a result's low operand must hold (0,
// 8), which is only half a word; so the offset 1, which another result needs
// anyway, fills it up to (1, 8). The high operand is the low one moved by the
// pivot. The level below then has the byte vectors (1, 8) and the offsets (2,
// 4), and removes the pivot 8 by reading the source itself.

#include "relayout/lowering/registers/Rearrangement.h"

namespace relayout {
namespace {

constexpr unsigned byteBits = RegisterLayout::maxByteBits;
constexpr uint16_t everyNibble = 0x1111;

/// A zero byte vector leaves its half of the word unused or repeated.
using ByteVectors = std::array<Bits, byteBits>;
constexpr ByteVectors sourceBytes{1, 2};

Bits wordOf(Bits vector) { return vector >> byteBits; }

/// Vectors whose words are a basis of all that one result word reads, in the
/// order in which levels remove them. Those along which results lie anyway come
/// first, since any other doubles the size of every level below its own.
BitMatrix choosePivots(const ByteVectors &bytes, Columns threads,
                       Columns offsets) {
  Span words;
  BitMatrix pivots;
  auto consider = [&](Columns vectors) {
    for (Bits vector : vectors)
      if (words.extend(wordOf(vector)))
        pivots.push_back(vector);
  };
  consider(bytes);
  if (llvm::all_of(threads, [&](Bits v) { return words.contains(wordOf(v)); }))
    return pivots;
  consider(intersection(concat({bytes, offsets}),
                        concat({sourceBytes, bytes, threads})));
  consider(threads);
  return pivots;
}

/// Fills the places of `bytes` that hold nothing new with vectors that the
/// level needs anyway and that add nothing to what a word reads.
void fillBytes(ByteVectors &bytes, Columns needed, Columns lowerPivots) {
  Span span;
  for (Bits &vector : bytes)
    if (!span.extend(vector))
      vector = 0;
  if (span.dimension() == byteBits)
    return;
  BitMatrix spare = complement(
      bytes, intersection(concat({sourceBytes, lowerPivots}), needed));
  unsigned used = 0;
  for (Bits &vector : bytes)
    if (!vector && used < spare.size())
      vector = spare[used++];
}

/// Numbers the words of a level by their offsets, in a basis that grows as the
/// level above asks for more of them.
struct WordNumbers {
  BitMatrix offsets;
  Span span;

  Bits numberOf(Bits offset) {
    if (span.extend(offset))
      offsets.push_back(offset);
    return span.coordinatesOf(offset);
  }
};

/// What the words of one level hold. Byte b of word w of thread t is the source
/// byte `bytes * b ^ words.offsets * w ^ threads * t`.
struct LevelContents {
  ByteVectors bytes{};
  WordNumbers words;
  BitMatrix threads;
};

/// The result, in terms of the source. `numbers` gets its words' numbers.
LevelContents locateInSource(const RegisterLayout &from,
                             const RegisterLayout &to, BitMatrix &numbers) {
  Span held(from.slots);
  auto locate = [&](Bits vector) {
    Bits slot = held.coordinatesOf(vector);
    return (slot & lowMask(from.byteBits)) | slot >> from.byteBits << byteBits;
  };
  LevelContents top;
  for (unsigned i = 0; i < to.byteBits; ++i) {
    // Among replicas, the byte that is already in place needs no permute.
    bool inPlace = i < from.byteBits && from.slots[i] == to.slots[i];
    top.bytes[i] = inPlace ? sourceBytes[i] : locate(to.slots[i]);
  }
  for (auto [have, want] : llvm::zip_equal(from.threads, to.threads))
    top.threads.push_back(have == want ? 0 : locate(have ^ want));
  for (Bits word : to.words())
    numbers.push_back(top.words.numberOf(locate(word)));
  return top;
}

} // namespace

/// Walks down from the result, a level at a time.
class Rearrangement::LevelFinder {
public:
  LevelFinder(LevelContents top, unsigned resultByteBits)
      : contents(std::move(top)), resultByteBits(resultByteBits),
        pivots(choosePivots(contents.bytes, contents.threads,
                            contents.words.offsets)) {
    for (Bits each : pivots)
      pivotWords.add(wordOf(each));
  }

  /// One even if no pivot is needed: bytes may still move within their word.
  unsigned countLevels() const { return std::max<unsigned>(pivots.size(), 1); }

  /// Makes the gathers of the next level, and steps to the one below.
  Level next() {
    pivot = pivots.empty() ? 0 : pivots[depth];
    ByteVectors lowerBytes = isBottom() ? sourceBytes : chooseLowerBytes();
    lowerWord = Span(lowerBytes);
    pivot = lowerWord.reduce(pivot);

    Level level;
    level.selector = takeSelector();
    for (Bits &vector : contents.threads)
      level.variation.push_back(vector ? takeNibble(vector) * everyNibble : 0);
    WordNumbers upper = std::exchange(contents.words, {});
    for (Bits offset : upper.offsets) {
      Bits byte = takeByte(offset);
      level.operands.push_back(lowerNumberOf(offset) << byteBits | byte);
    }
    level.partner = lowerNumberOf(pivot);
    contents.bytes = lowerBytes;
    ++depth;
    return level;
  }

private:
  bool isBottom() const { return depth + 1 == countLevels(); }

  /// Whether reaching `vector` takes this level's pivot.
  bool isInHighOperand(Bits vector) const {
    return vector && pivotWords.coordinatesOf(wordOf(vector)) >> depth & 1;
  }

  ByteVectors chooseLowerBytes() const {
    ByteVectors lower = contents.bytes;
    for (Bits &vector : lower)
      vector ^= isInHighOperand(vector) ? pivot : 0;
    fillBytes(lower, concat({contents.words.offsets, contents.bytes, pivot}),
              Columns(pivots).drop_front(depth + 1));
    return lower;
  }

  /// Takes from `vector` the part that is a byte of a lower word, and returns
  /// that byte's number.
  Bits takeByte(Bits &vector) const {
    Bits inside = vector ^ lowerWord.reduce(vector);
    vector ^= inside;
    return lowerWord.coordinatesOf(inside);
  }

  /// Likewise for both operands: 0 to 3 in the low one, 4 to 7 in the high.
  Bits takeNibble(Bits &vector) const {
    bool high = isInHighOperand(vector);
    vector ^= high ? pivot : 0;
    return high * 4 + takeByte(vector);
  }

  uint16_t takeSelector() {
    uint16_t selector = 0;
    for (unsigned i = 0; i < byteBits; ++i) {
      // An unused byte may be anything; this choice lets a copy look like one.
      bool isUnused = depth ? !contents.bytes[i] : i >= resultByteBits;
      Bits nibble = isUnused ? sourceBytes[i] : takeNibble(contents.bytes[i]);
      assert((isUnused || !contents.bytes[i]) &&
             "a gather reads only two words");
      // The nibbles of the result bytes whose number has bit i.
      selector ^= nibble * (i ? 0x1100 : 0x1010);
    }
    return selector;
  }

  Bits lowerNumberOf(Bits offset) {
    return isBottom() ? wordOf(offset) : contents.words.numberOf(offset);
  }

  LevelContents contents;
  unsigned resultByteBits;
  BitMatrix pivots;
  Span pivotWords;

  // Of the level being made.
  unsigned depth = 0;
  Bits pivot = 0;
  Span lowerWord;
};

Rearrangement::Rearrangement(const RegisterLayout &from,
                             const RegisterLayout &to) {
  LevelFinder finder(locateInSource(from, to, resultWords), to.byteBits);
  while (levels.size() < finder.countLevels())
    levels.push_back(finder.next());
}

size_t Rearrangement::Level::numGathers() const {
  size_t words = unitVector(operands.size());
  if (selector != ProgramBuilder::takeLow || !isZero(variation))
    return words;
  // The words whose bytes are in place are copies.
  Span moves;
  for (Bits operand : operands)
    moves.add(operand & lowMask(byteBits));
  return words - (words >> moves.dimension());
}

bool Rearrangement::Level::keepsWordsWhole() const {
  auto movesBytes = [](Bits column) { return column & lowMask(byteBits); };
  return selector == ProgramBuilder::takeLow &&
         llvm::none_of(operands, movesBytes) &&
         llvm::none_of(variation, movesBytes);
}

unsigned Rearrangement::depth() const {
  return llvm::count_if(levels,
                        [](const Level &level) { return level.numGathers(); });
}

Bits Rearrangement::soleParity() const {
  SelectorVariation variation(levels.front().variation);
  return levels.size() == 1 && variation.isBinary ? variation.parityMask : 0;
}

Work Rearrangement::work() const {
  Work work;
  for (const Level &level : levels) {
    work.selects += level.numGathers();
    work.wordSelects += level.keepsWordsWhole() ? level.numGathers() : 0;
  }
  work.selectDepth = depth();
  return work;
}

Words Rearrangement::build(ProgramBuilder &builder, Words source) const {
  for (const Level &level : llvm::reverse(levels)) {
    SelectorVariation variation(level.variation);
    Words made(unitVector(level.operands.size()));
    for (auto [number, word] : llvm::enumerate(made)) {
      Bits operand = multiply(level.operands, number);
      word = builder.gather(
          source[wordOf(operand)], source[wordOf(operand) ^ level.partner],
          level.selector ^ (operand & lowMask(byteBits)) * everyNibble,
          variation);
    }
    source = std::move(made);
  }
  Words result(unitVector(resultWords.size()));
  for (auto [number, word] : llvm::enumerate(result))
    word = source[multiply(resultWords, number)];
  return result;
}

} // namespace relayout
