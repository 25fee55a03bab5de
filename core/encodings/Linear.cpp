#include "relayout/core/encodings/Linear.h"

#include "relayout/core/encodings/AttributeReader.h"
#include "relayout/core/encodings/AttributeWriter.h"
#include "relayout/core/encodings/EncodingRules.h"
#include "relayout/core/encodings/Tiler.h"

namespace relayout {

namespace {

unsigned rankOf(std::initializer_list<const Bases *> parts) {
  for (const Bases *part : parts)
    if (!part->empty())
      return part->front().size();
  return 0;
}

/// A coordinate outside a smaller tensor becomes zero.
Bits pack(const Tiler &tile, const Coordinates &coordinates) {
  Bits packed = 0;
  for (auto [axis, coordinate] : llvm::enumerate(coordinates))
    if (coordinate < tile.ctaSize(axis))
      packed |= tile.point(axis, coordinate);
  return packed;
}

bool isNonZero(int64_t coordinate) { return coordinate != 0; }

/// Repeats follow the axes in the order that the registers first step along
/// them, and then row-major.
Sizes repeatOrder(const Bases &registers, unsigned rank) {
  Sizes order;
  for (const Coordinates &basis : registers)
    if (const auto *step = llvm::find_if(basis, isNonZero); step != basis.end())
      order.push_back(step - basis.begin());
  order.append(rowMajorOrder(rank));
  return order;
}

} // namespace

unsigned LinearEncoding::tensorRank() const {
  return rankOf({&registers, &lanes, &warps, &blocks});
}

void LinearEncoding::check(EncodingRules &rules) const {
  unsigned rank = tensorRank();
  rules.bases("register", registers, Dim::Register, rank);
  rules.bases("lane", lanes, Dim::Lane, rank);
  rules.bases("warp", warps, Dim::Warp, rank);
  rules.bases("block", blocks, Dim::Block, rank);
}

Expected<Layout> LinearEncoding::layout(Shape shape) const {
  Tiler tile(shape, {});
  for (const Coordinates &basis : registers)
    // A register that a smaller tensor has no use for goes, rather than
    // turning into a replica.
    if (Bits packed = pack(tile, basis);
        packed || llvm::none_of(basis, isNonZero))
      tile.append(Dim::Register, packed);
  for (auto [input, bases] : {std::pair(Dim::Lane, &lanes),
                              {Dim::Warp, &warps},
                              {Dim::Block, &blocks}})
    for (const Coordinates &basis : *bases)
      tile.append(input, pack(tile, basis));

  Sizes spanned =
      spannedSizes({&registers, &lanes, &warps, &blocks}, shape.size());
  for (auto [axis, size] : llvm::enumerate(spanned))
    for (int64_t grown = 1; grown < size; grown *= 2)
      tile.grow(axis);

  return tile.finishDistributed(repeatOrder(registers, shape.size()));
}

void LinearEncoding::print(AttributeWriter &writer) const {
  writer.open(generic ? "#ttg.generic_linear<{" : "#ttg.linear<{")
      .field("register", registers)
      .field("lane", lanes)
      .field("warp", warps)
      .field("block", blocks)
      .close("}>");
}

Encoding LinearEncoding::read(AttributeReader &reader) {
  LinearEncoding linear{.generic = reader.mnemonic() == "generic_linear"};
  reader.dictionary({{"register", &linear.registers},
                     {"lane", &linear.lanes},
                     {"warp", &linear.warps},
                     {"block", &linear.blocks}});
  return linear;
}

unsigned SharedLinearEncoding::tensorRank() const {
  return rankOf({&offset, &block});
}

void SharedLinearEncoding::check(EncodingRules &rules) const {
  rules.bases("offset", offset, Dim::Offset, tensorRank());
  rules.bases("block", block, Dim::Block, tensorRank());
  rules.powerOfTwo("alignment", alignment);
}

Expected<Layout> SharedLinearEncoding::layout(Shape shape) const {
  Rules rules;
  Sizes spanned = spannedSizes({&offset, &block}, shape.size());
  if (Shape(spanned) != shape) {
    rules.require(false, subject::allocation,
                  "the bases must span the allocation, {0}, and miss no "
                  "element, but they span {1}",
                  formatShape(shape), formatShape(spanned));
    return rules.takeError();
  }
  Tiler tile(shape, {});
  for (const Coordinates &basis : offset)
    tile.append(Dim::Offset, pack(tile, basis));
  for (const Coordinates &basis : block)
    tile.append(Dim::Block, pack(tile, basis));
  return tile.finishShared({});
}

void SharedLinearEncoding::print(AttributeWriter &writer) const {
  writer.open("#ttg.shared_linear<{")
      .field("offset", offset)
      .fieldIf(!block.empty(), "block", block)
      .close("}")
      .field("alignment", alignment)
      .close(">");
}

Encoding SharedLinearEncoding::read(AttributeReader &reader) {
  SharedLinearEncoding linear;
  reader.dictionary(
      {{"offset", &linear.offset}, {"block", &linear.block, Key::Optional}});
  for (StringRef token : {",", "alignment", "="})
    reader.expect(token);
  linear.alignment = reader.integer();
  return linear;
}

} // namespace relayout
