#include "relayout/core/encodings/Blocked.h"

#include "relayout/core/encodings/AttributeReader.h"
#include "relayout/core/encodings/AttributeWriter.h"
#include "relayout/core/encodings/EncodingRules.h"
#include "relayout/core/encodings/Tiler.h"

namespace relayout {

void BlockedEncoding::check(EncodingRules &rules) const {
  rules.order("order", order);
  rules.sizes("sizePerThread", sizePerThread, order.size());
  rules.sizes("threadsPerWarp", threadsPerWarp, order.size());
  rules.sizes("warpsPerCTA", warpsPerCTA, order.size());
  rules.cluster(cgaLayout, order.size());
}

Expected<Layout> BlockedEncoding::layout(Shape shape) const {
  Tiler tile(shape, cgaLayout);
  tile.spread(Dim::Register, order, sizePerThread);
  tile.spread(Dim::Lane, order, threadsPerWarp);
  tile.spread(Dim::Warp, order, warpsPerCTA);
  return tile.finishDistributed(order);
}

void BlockedEncoding::checkOperand(EncodingRules &rules, unsigned /*opIdx*/,
                                   int64_t kWidth) const {
  rules.require(order.size() >= 2, "parent",
                "the parent of a dot operand must have rank 2 or more");
  rules.require(kWidth == 0, "kWidth",
                "kWidth must be absent or 0 under a blocked parent");
}

Expected<Layout> BlockedEncoding::operandLayout(Shape shape, unsigned opIdx,
                                                int64_t /*kWidth*/) const {
  OperandAxes axes(opIdx, shape.size());
  Sizes perThread = sizePerThread;
  perThread[axes.k] = shape[axes.k];
  Tiler tile(shape, axes.withoutK(cgaLayout));
  tile.spread(Dim::Register, order, perThread);
  tile.spreadExcept(Dim::Lane, order, threadsPerWarp, axes.k);
  tile.spreadExcept(Dim::Warp, order, warpsPerCTA, axes.k);
  return tile.finishDistributed(order);
}

void BlockedEncoding::print(AttributeWriter &writer) const {
  writer.open("#ttg.blocked<{")
      .field("sizePerThread", sizePerThread)
      .field("threadsPerWarp", threadsPerWarp)
      .field("warpsPerCTA", warpsPerCTA)
      .field("order", order)
      .cluster(cgaLayout)
      .close("}>");
}

Encoding BlockedEncoding::read(AttributeReader &reader) {
  BlockedEncoding blocked;
  reader.dictionary({{"sizePerThread", &blocked.sizePerThread},
                     {"threadsPerWarp", &blocked.threadsPerWarp},
                     {"warpsPerCTA", &blocked.warpsPerCTA},
                     {"order", &blocked.order}},
                    blocked.cgaLayout);
  return blocked;
}

} // namespace relayout
