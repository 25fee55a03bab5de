// A copy lays out its box densely, innermost side first, and then swizzles the
// addresses. The swizzle is linear and its own inverse. With it undone, the
// layout's first offset bases must therefore count along one side of the box
// after another. The bases that remain number the copies.

#include "relayout/lowering/tma/Derivation.h"

#include "relayout/core/TypeRules.h"

#include "llvm/Support/MathExtras.h"

namespace relayout::tma {
namespace {

constexpr llvm::StringLiteral about = "<layout>";
/// A swizzle repeats after this many rows of its own width.
constexpr int64_t patternRows = 8;
/// The offset bit that leads to the unused half of 16 bytes of padded fp4.
constexpr size_t fp4GapBit = 3;

/// One way to cut a tile into boxes.
struct Boxing {
  int64_t swizzleBytes;
  /// In the tile's elements, innermost first.
  Coordinates box;
  /// The room that a box takes in shared memory.
  int64_t bytes;
  /// Where each bit of a box's number leads in the tile.
  BitMatrix between;
};

BitMatrix unswizzledBases(const TensorType &type, int64_t swizzleBytes) {
  BitMatrix bases(type.layout.bases(Dim::Offset));
  size_t chunkBit = llvm::Log2_64(chunkBytes / type.elementBytes());
  size_t lineBit = llvm::Log2_64(copyAlignment / type.elementBytes());
  for (size_t bit = 0;
       (chunkBytes << bit) < swizzleBytes && lineBit + bit < bases.size();
       ++bit)
    bases[lineBit + bit] ^= bases[chunkBit + bit];
  return bases;
}

/// The largest box under one swizzle. Nothing if its rows fall short of that.
std::optional<Boxing> largestBox(const Request &request, int64_t swizzleBytes) {
  const Tile &tile = request.tile;
  const Layout &layout = tile.type.layout;
  BitMatrix bases = unswizzledBases(tile.type, swizzleBytes);
  size_t taken = 0;
  auto takes = [&](unsigned axis, int64_t side) {
    if (tile.element == Element::PaddedFp4 && taken == fp4GapBit) {
      if (taken == bases.size() || bases[taken])
        return false;
      ++taken;
    }
    if (side == tile.type.shape[axis] || taken == bases.size())
      return false;
    Coordinates point(tile.type.shape.size());
    point[axis] = side;
    Bits step = layout.pack(point);
    // Every box must start at a multiple of its sides.
    auto disturbs = [&](Bits basis) { return (basis & step) != 0; };
    return bases[taken] == step &&
           llvm::none_of(Columns(bases).drop_front(taken + 1), disturbs) &&
           llvm::none_of(layout.bases(Dim::Block), disturbs);
  };

  int64_t swizzledRow =
      swizzleBytes / tile.type.elementBytes() / tile.valuesPerElement();
  Coordinates box(request.boxRank(), 1);
  for (auto [dim, axis] : llvm::enumerate(tile.axes())) {
    if (dim == box.size())
      break;
    int64_t most = request.im2col && dim == 1 ? maxPixels : maxBoxSide;
    if (dim == 0 && swizzleBytes)
      most = swizzledRow;
    for (; box[dim] < most && takes(axis, box[dim]); box[dim] *= 2)
      ++taken;
  }
  if (swizzleBytes && box[0] != swizzledRow)
    return std::nullopt;
  return Boxing{swizzleBytes, box, int64_t(tile.type.elementBytes()) << taken,
                BitMatrix(Columns(bases).drop_front(taken))};
}

Expected<Boxing> chooseBoxing(const Request &request) {
  if (request.tile.element == Element::PaddedFp4) {
    if (std::optional<Boxing> boxing = largestBox(request, 128))
      return *boxing;
    return makeError("padded fp4 needs the 128-byte swizzle, on rows of at "
                     "least 128 values (64 bytes)");
  }
  Boxing best = *largestBox(request, 0);
  for (int64_t swizzleBytes : {32, 64, 128})
    if (std::optional<Boxing> boxing = largestBox(request, swizzleBytes);
        boxing && boxing->bytes > best.bytes)
      best = std::move(*boxing);
  return best;
}

Coordinates reversed(ArrayRef<int64_t> list) {
  return Coordinates(list.rbegin(), list.rend());
}

Descriptor describe(const Request &request, const Boxing &boxing) {
  Descriptor descriptor{.element = request.tile.element,
                        .address = request.address,
                        .sizes = reversed(request.shape),
                        .strides = reversed(request.strides),
                        .box = boxing.box,
                        .elementStrides = Coordinates(request.shape.size(), 1),
                        .swizzleBytes = boxing.swizzleBytes,
                        .fill = request.fill};
  descriptor.sizes[0] *= request.tile.valuesPerElement();
  descriptor.box[0] *= request.tile.valuesPerElement();
  if (const std::optional<Window> &window = request.im2col) {
    descriptor.isIm2col = true;
    descriptor.lowerCorner = reversed(window->lower);
    descriptor.upperCorner = reversed(window->upper);
    for (auto [stride, wanted] :
         llvm::zip(llvm::drop_begin(descriptor.elementStrides),
                   llvm::reverse(window->strides)))
      stride = wanted;
  }
  return descriptor;
}

/// A place in the tile, as an offset from the origin in the descriptor's terms.
Coordinates startOf(const Request &request, Bits place) {
  Coordinates point = request.tile.type.layout.unpack(place);
  Coordinates start;
  for (unsigned axis : request.tile.axes())
    start.push_back(point[axis]);
  start.resize(request.boxRank());
  start[0] *= request.tile.valuesPerElement();
  return start;
}

Error checkPlacement(const Request &request, const Boxing &boxing,
                     int64_t alignment) {
  Rules rules;
  rules.require(boxing.bytes >= copyAlignment ||
                    llvm::none_of(boxing.between, std::identity()),
                about,
                "every copy must start at a multiple of {0} bytes of shared "
                "memory, but under any of TMA's swizzles the largest box in "
                "this layout is {1} ({2} bytes)",
                copyAlignment, formatShape(reversed(boxing.box)), boxing.bytes);
  uint64_t stageBytes = allocationBytes(request.tile.type);
  rules.require(request.tile.stages == 1 || stageBytes % alignment == 0, about,
                "every stage must start at a multiple of {0} bytes of shared "
                "memory, but each of the {1} stages has {2} bytes",
                alignment, request.tile.stages, stageBytes);
  if (request.im2col)
    for (Bits basis : boxing.between)
      rules.require(startOf(request, basis)[1] == 0, about,
                    "one im2col copy must take all of a CTA's pixels, of which "
                    "there may be {0} at most, but here a copy can take only "
                    "{1}",
                    maxPixels, boxing.box[1]);
  return rules.takeError();
}

std::vector<Copy> listCopies(const Request &request, const Boxing &boxing) {
  const Layout &layout = request.tile.type.layout;
  Columns blockBases = layout.bases(Dim::Block);
  Span held(layout.bases(Dim::Offset));
  Bits idleCtas = 0;
  for (auto [bit, basis] : llvm::enumerate(blockBases))
    if (!held.extend(basis) && request.isStore)
      idleCtas |= unitVector(bit);
  Bits unusedBoxes = 0;
  for (auto [bit, basis] : llvm::enumerate(boxing.between))
    if (!basis)
      unusedBoxes |= unitVector(bit);

  // CTAs that differ only in these bits hold the same, and one loads for all.
  Bits replicaCtas = 0;
  for (auto [bit, basis] : llvm::enumerate(blockBases))
    if (!basis && request.multicasts)
      replicaCtas |= unitVector(bit);
  Coordinates last = request.tile.type.shape;
  for (int64_t &size : last)
    --size;
  Bits withinView = layout.pack(last);

  std::vector<Copy> copies;
  unsigned ctas = unitVector(blockBases.size());
  for (unsigned cta = 0; cta < ctas; ++cta)
    for (Bits box = 0; box < unitVector(boxing.between.size()); ++box) {
      if (cta & (idleCtas | replicaCtas) || box & unusedBoxes)
        continue;
      Bits place = multiply(blockBases, cta) ^ multiply(boxing.between, box);
      Copy &copy = copies.emplace_back(cta, uint32_t(box * boxing.bytes),
                                       startOf(request, place & withinView));
      for (unsigned other = 0; replicaCtas && other < ctas; ++other)
        copy.ctaMask |= unsigned((other & ~replicaCtas) == cta) << other;
      if (withinView != lowMask(layout.outputBits()))
        copy.view = startOf(request, place & ~withinView);
    }
  return copies;
}

} // namespace

Expected<Plan> derive(const Request &request) {
  if (Error error = validate(request))
    return error;
  Expected<Boxing> boxing = chooseBoxing(request);
  if (!boxing)
    return boxing.takeError();
  int64_t alignment =
      std::max(copyAlignment, patternRows * boxing->swizzleBytes);
  if (Error error = checkPlacement(request, *boxing, alignment))
    return error;
  Descriptor descriptor = describe(request, *boxing);
  if (Error error = validate(descriptor))
    return error;
  return Plan{std::move(descriptor), uint32_t(alignment),
              listCopies(request, *boxing)};
}

} // namespace relayout::tma
