#include "relayout/core/encodings/SwizzledShared.h"

#include "relayout/core/encodings/AttributeReader.h"
#include "relayout/core/encodings/AttributeWriter.h"
#include "relayout/core/encodings/EncodingRules.h"
#include "relayout/core/encodings/Tiler.h"

namespace relayout {

void SwizzledSharedEncoding::check(EncodingRules &rules) const {
  rules.powerOfTwo("vec", vec);
  rules.powerOfTwo("perPhase", perPhase);
  rules.powerOfTwo("maxPhase", maxPhase);
  rules.order("order", order);
  rules.cluster(cgaLayout, order.size());
  if (rules.ok() && style == Style::LeadingOffset && order.size() > 1)
    rules.require(perPhase * maxPhase == 8 && maxPhase > 1, "maxPhase",
                  "with hasLeadingOffset, (perPhase, maxPhase) must be (4, 2), "
                  "(2, 4) or (1, 8)");
}

Expected<Layout> SwizzledSharedEncoding::layout(Shape shape) const {
  Tiler tile(shape, cgaLayout);
  if (shape.size() == 1)
    return tile.finishShared(order);

  unsigned column = order[0];
  unsigned row = order[1];
  int64_t columns = tile.ctaSize(column);
  int64_t rows = tile.ctaSize(row);
  if (style == Style::LeadingOffset) {
    Rules rules;
    if (!rules.require(columns >= vec * maxPhase && rows >= 8,
                       subject::allocation,
                       "with hasLeadingOffset, a CTA's share must have at "
                       "least 8 rows of {0} elements",
                       vec * maxPhase))
      return rules.takeError();
    columns = vec * maxPhase;
    rows = 8;
  }

  tile.spread(Dim::Offset, column, columns);
  for (int64_t index = 1; index < rows; index *= 2) {
    int64_t phase = index / perPhase % maxPhase;
    if (style == Style::Rotating)
      phase ^= index / perPhase / maxPhase % maxPhase;
    tile.append(Dim::Offset, tile.grow(row) ^ tile.point(column, vec * phase));
  }
  Sizes rest(llvm::drop_begin(order, 2));
  rest.append({row, column});
  return tile.finishShared(rest);
}

void SwizzledSharedEncoding::print(AttributeWriter &writer) const {
  bool isOld = style == Style::LeadingOffset;
  writer
      .open(isOld                      ? "#triton_gpu.shared<{"
            : style == Style::Rotating ? "#ttg.amd_rotating_shared<{"
                                       : "#ttg.swizzled_shared<{")
      .field("vec", vec)
      .field("perPhase", perPhase)
      .field("maxPhase", maxPhase)
      .field("order", order)
      .cluster(cgaLayout)
      .fieldIf(isOld, "hasLeadingOffset", true)
      .close("}>");
}

Encoding SwizzledSharedEncoding::read(AttributeReader &reader) {
  SwizzledSharedEncoding shared;
  bool hasLeadingOffset = false;
  Field fields[] = {{"vec", &shared.vec},
                    {"perPhase", &shared.perPhase},
                    {"maxPhase", &shared.maxPhase},
                    {"order", &shared.order},
                    {"hasLeadingOffset", &hasLeadingOffset, Key::Optional}};
  reader.dictionary(ArrayRef(fields).drop_back(reader.mnemonic() != "shared"),
                    shared.cgaLayout);
  if (reader.mnemonic() == "amd_rotating_shared")
    shared.style = Style::Rotating;
  if (hasLeadingOffset) {
    shared.style = Style::LeadingOffset;
    unsigned bits = reader.elementBits();
    reader.rules().require(
        !bits || shared.order.size() < 2 || shared.vec == 128 / bits, "vec",
        "with hasLeadingOffset, vec must span 16 bytes of {0}-bit elements",
        bits);
  }
  return shared;
}

} // namespace relayout
