#include "relayout/core/encodings/PaddedShared.h"

#include "relayout/core/Limits.h"
#include "relayout/core/encodings/AttributeReader.h"
#include "relayout/core/encodings/AttributeWriter.h"
#include "relayout/core/encodings/EncodingRules.h"
#include "relayout/core/encodings/Linear.h"
#include "relayout/core/encodings/Tiler.h"

namespace relayout {

unsigned PaddedSharedEncoding::tensorRank() const {
  return order.empty() ? SharedLinearEncoding{offset, block}.tensorRank()
                       : order.size();
}

void PaddedSharedEncoding::check(EncodingRules &rules) const {
  rules.require(!padding.empty(), subject::encoding,
                "padded_shared needs at least one interval");
  checkPadding(rules, padding);
  if (order.empty()) {
    rules.require(shape.empty() && cgaLayout.empty(), "offset",
                  "shape and CGALayout go with order, not with offset");
    return SharedLinearEncoding{offset, block}.check(rules);
  }
  rules.require(offset.empty() && block.empty(), "order",
                "give order, or offset and block, not both");
  rules.order("order", order);
  if (!shape.empty())
    rules.sizes("shape", shape, order.size());
  rules.cluster(cgaLayout, order.size());
}

Expected<Layout> PaddedSharedEncoding::layout(Shape allocation) const {
  if (order.empty())
    return SharedLinearEncoding{offset, block}.layout(allocation);
  if (!shape.empty() && Shape(shape) != allocation) {
    Rules rules;
    rules.require(false, subject::allocation,
                  "the allocation is {0}, but its encoding has shape {1}",
                  formatShape(allocation), formatShape(shape));
    return rules.takeError();
  }
  return Tiler(allocation, cgaLayout).finishShared(order);
}

void PaddedSharedEncoding::print(AttributeWriter &writer) const {
  writer.open("#ttg.padded_shared<[");
  for (Padding rule : padding)
    writer.item(formatted("{0}:+{1}", rule.interval, rule.pad));
  writer.open("] {");
  if (order.empty())
    writer.field("offset", offset).field("block", block);
  else
    writer.field("order", order)
        .fieldIf(!shape.empty(), "shape", shape)
        .cluster(cgaLayout);
  writer.close("}>");
}

Encoding PaddedSharedEncoding::read(AttributeReader &reader) {
  using enum Key;
  PaddedSharedEncoding padded;
  reader.list(limits::paddingRules, "padding intervals", [&] {
    uint32_t interval = reader.integer();
    reader.expect(":");
    reader.expect("+");
    padded.padding.push_back({interval, uint32_t(reader.integer())});
  });
  reader.dictionary({{"order", &padded.order, Optional},
                     {"shape", &padded.shape, Optional},
                     {"offset", &padded.offset, Optional},
                     {"block", &padded.block, Optional}},
                    padded.cgaLayout);
  reader.either("order", "offset", Required);
  return padded;
}

} // namespace relayout
