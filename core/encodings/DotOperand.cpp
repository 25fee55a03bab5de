#include "relayout/core/encodings/DotOperand.h"

#include "relayout/core/encodings/AmdMfma.h"
#include "relayout/core/encodings/AmdWmma.h"
#include "relayout/core/encodings/AttributeReader.h"
#include "relayout/core/encodings/AttributeWriter.h"
#include "relayout/core/encodings/Blocked.h"
#include "relayout/core/encodings/EncodingRules.h"
#include "relayout/core/encodings/NvidiaMma.h"
#include "relayout/core/encodings/Tiler.h"
#include "relayout/core/encodings/VoltaMma.h"

namespace relayout {

/// Calls `use` on the fields of `parent`, if its family has operands.
template <typename Use> static bool visit(const Encoding &parent, Use use) {
  auto tryFamily = [&](const auto *family) {
    if (family)
      use(*family);
    return family != nullptr;
  };
  return tryFamily(parent.as<NvidiaMmaEncoding>()) ||
         tryFamily(parent.as<BlockedEncoding>()) ||
         tryFamily(parent.as<AmdMfmaEncoding>()) ||
         tryFamily(parent.as<AmdWmmaEncoding>());
}

void DotOperandEncoding::check(EncodingRules &rules) const {
  if (!rules.require(parent.verify()) || !rules.oneOf("opIdx", opIdx, {0, 1}))
    return;
  bool hasOperands = visit(parent, [&](const auto &family) {
    family.checkOperand(rules, opIdx, kWidth);
  });
  rules.require(hasOperands, "parent",
                "the parent of a dot operand must be blocked, nvidia_mma, "
                "amd_mfma or amd_wmma");
}

Expected<Layout> DotOperandEncoding::layout(Shape shape) const {
  std::optional<Expected<Layout>> result;
  visit(parent, [&](const auto &family) {
    result.emplace(family.operandLayout(shape, opIdx, kWidth));
  });
  return std::move(*result);
}

void DotOperandEncoding::print(AttributeWriter &writer) const {
  writer.open("#ttg.dot_op<{")
      .field("opIdx", opIdx)
      .field("parent", parent)
      .fieldIf(kWidth != 0, "kWidth", kWidth)
      .close("}>");
}

Encoding DotOperandEncoding::read(AttributeReader &reader) {
  DotOperandEncoding operand;
  reader.dictionary({{"opIdx", &operand.opIdx},
                     {"parent", &operand.parent},
                     {"kWidth", &operand.kWidth, Key::Optional}});
  // Old releases leave it to the instruction, which fills one register.
  if (reader.isOldDialect() && !operand.kWidth && reader.elementBits() &&
      operand.parent.as<NvidiaMmaEncoding>() && !isVoltaMma(operand.parent))
    operand.kWidth = std::clamp(32U / reader.elementBits(), 1U, 4U);
  return operand;
}

} // namespace relayout
