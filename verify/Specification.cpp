#include "relayout/verify/Specification.h"

#include "relayout/core/TypeRules.h"

#include "llvm/ADT/Sequence.h"

namespace relayout {

static Error checkAxisOrder(const Specification &copy) {
  auto axes = llvm::seq<unsigned>(copy.source.shape.size());
  if (!copy.axisOrder.empty() &&
      !std::is_permutation(copy.axisOrder.begin(), copy.axisOrder.end(),
                           axes.begin(), axes.end()))
    return makeError("the order must name each of the {0} axes once, from 0",
                     axes.size());
  return Error::success();
}

Specification Specification::ofTransfer(const Transfer &transfer) {
  return {.boundary = Boundary::Transfer,
          .source = transfer.source(),
          .destination = transfer.destination(),
          .target = &transfer.target()};
}

Specification Specification::ofTestKernel(const Transfer &transfer) {
  return {Boundary::TestKernel, transfer.source(), transfer.destination()};
}

Specification Specification::ofCopy(ArrayRef<int64_t> shape,
                                    unsigned elementBits) {
  TensorType dense{Coordinates(shape), elementBits};
  return {Boundary::Copy, dense, dense};
}

Expected<Specification>
Specification::ofPermutedCopy(ArrayRef<int64_t> shape, unsigned elementBits,
                              ArrayRef<unsigned> axisOrder) {
  Specification copy = ofCopy(shape, elementBits);
  copy.axisOrder.assign(axisOrder);
  if (Error error = checkAxisOrder(copy))
    return error;
  return copy;
}

Error validate(const Specification &specification) {
  using enum Specification::Boundary;
  const TensorType &source = specification.source;
  const TensorType &destination = specification.destination;
  if (source.shape != destination.shape ||
      source.elementBits != destination.elementBits)
    return makeError("the source and the destination must have the same shape "
                     "and element width");
  if (source.elementBits == 0 ||
      llvm::any_of(source.shape, [](int64_t size) { return size <= 0; }))
    return makeError("the tensor is empty, so a proof would be vacuous");
  if (specification.boundary == Copy)
    return checkAxisOrder(specification);

  for (const TensorType *type : {&source, &destination}) {
    if (Error error = validate(*type))
      return error;
    if (type->isShared() && specification.boundary == TestKernel)
      return makeError("a test kernel takes no shared layout");
  }
  if (source.isShared() && destination.isShared())
    return makeError("the source or the destination must be in registers");
  return Error::success();
}

} // namespace relayout
