#include "relayout/core/tma/TileText.h"

#include "relayout/core/encodings/NvmmaShared.h"
#include "relayout/core/encodings/RankChange.h"
#include "relayout/core/encodings/SwizzledShared.h"
#include "relayout/core/syntax/SourceText.h"
#include "relayout/core/text/WrittenType.h"

#include "llvm/ADT/StringSwitch.h"

namespace relayout::tma {
namespace {

Element elementOf(const WrittenType &type) {
  const auto *nvmma = type.encoding.as<NvmmaSharedEncoding>();
  if (nvmma && nvmma->fp4Padded)
    return Element::PaddedFp4;
  constexpr Element unsignedTypes[] = {Element::U8, Element::U16, Element::U32,
                                       Element::U64};
  // Not TF32 for tf32: a copy must not round.
  return llvm::StringSwitch<Element>(type.element)
      .Case("f16", Element::F16)
      .Case("bf16", Element::BF16)
      .Cases({"f32", "tf32"}, Element::F32)
      .Case("f64", Element::F64)
      .Case("si32", Element::S32)
      .Case("si64", Element::S64)
      .Default(unsignedTypes[std::bit_width(type.elementBits / 16)]);
}

unsigned contiguousAxisOf(const Encoding &encoding, const TensorType &type) {
  unsigned last = type.shape.size() - 1;
  if (const auto *nvmma = encoding.as<NvmmaSharedEncoding>())
    return nvmma->transposed ? 0 : last;
  if (const auto *swizzled = encoding.as<SwizzledSharedEncoding>())
    return swizzled->order.front();
  Columns bases = type.layout.bases(Dim::Offset);
  if (bases.empty() || type.shape.back() == 1)
    return last;
  Coordinates step = type.layout.unpack(bases.front());
  return std::min<unsigned>(llvm::find(step, 1) - step.begin(), last);
}

bool needsAnotherRank(const WrittenType &type, unsigned boxRank) {
  if (!type.encoding.isShared() || type.encoding.rank() == 0 ||
      type.shape.empty() || type.encoding.rank() == type.shape.size())
    return false;
  if (!type.countsBuffers())
    return true;
  const auto *nvmma = type.encoding.as<NvmmaSharedEncoding>();
  return nvmma && !nvmma->rank && nvmma->cgaLayout.empty() &&
         !nvmma->transposed && type.allocation.empty() &&
         type.shape.size() == boxRank &&
         std::has_single_bit(uint64_t(type.shape.front()));
}

Expected<Tile> readTile(StringRef text, unsigned boxRank) {
  Expected<WrittenType> written = WrittenType::read(text);
  if (!written)
    return written.takeError();
  if (needsAnotherRank(*written, boxRank)) {
    Expected<Encoding> adjusted =
        withRank(written->encoding, written->shape.size());
    if (!adjusted) {
      Violation violation = Violation::from(adjusted.takeError());
      violation.place = written->encodingPlace;
      return violation.toError();
    }
    written->encoding = *adjusted;
  }
  Expected<TensorType> type = written->resolve();
  if (!type)
    return type.takeError();

  Tile tile{*type, elementOf(*written),
            contiguousAxisOf(written->encoding, *type)};
  for (const Sizes *sizes : {&written->shape, &written->allocation})
    if (sizes->size() > type->shape.size())
      tile.stages = std::max(tile.stages, sizes->front());
  return tile;
}

} // namespace

Expected<Tile> parseTile(StringRef text, unsigned boxRank) {
  Expected<Tile> tile = readTile(text, boxRank);
  if (tile)
    return tile;
  return pointAt(Violation::from(tile.takeError()), text, "type");
}

} // namespace relayout::tma
