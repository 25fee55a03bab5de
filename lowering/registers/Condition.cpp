#include "relayout/lowering/registers/Condition.h"

namespace relayout {

ConditionValue::ConditionValue(ProgramBuilder &builder,
                               const Condition &condition)
    : builder(builder), byThread(condition.byThread) {
  // In the coordinates of their own span, the vectors fit in an Index.
  BitMatrix columns;
  for (Bits vector : condition.byThread)
    columns.push_back(byThread.coordinatesOf(vector));
  function = builder.linear(columns);
}

std::optional<Index> ConditionValue::differenceFrom(Bits offset) const {
  if (!function.value)
    return std::nullopt;
  return builder.affine(function, byThread.coordinatesOf(offset));
}

} // namespace relayout
