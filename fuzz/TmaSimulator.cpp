#include "relayout/fuzz/TmaSimulator.h"

#include "relayout/core/TypeRules.h"

#include "llvm/ADT/BitVector.h"

namespace relayout::fuzz {
namespace {

/// Every swizzle repeats within this many bytes.
constexpr uint64_t swizzlePeriod = 1024;

/// One stage of every CTA, at one address.
class Stage {
public:
  Stage(const tma::Descriptor &descriptor, const tma::Request &request,
        uint64_t address)
      : descriptor(descriptor), request(request), type(request.tile.type),
        address(address), bytes(allocationBytes(type)),
        ctas(unitVector(type.layout.bases(Dim::Block).size())),
        written(bytes * ctas) {}

  bool run(const tma::Copy &copy) {
    if (!copy.ctaMask)
      return runIn(copy.cta, copy);
    return copy.cta < ctas && !request.isStore &&
           llvm::all_of(
               llvm::seq(16U),
               [&](unsigned cta) {
                 return !(copy.ctaMask >> cta & 1) || runIn(cta, copy);
               });
  }

  bool runIn(unsigned cta, const tma::Copy &copy) {
    bool isFp4 = descriptor.element == tma::Element::PaddedFp4;
    int64_t width = type.elementBytes();
    if (cta >= ctas || (address + copy.offset) % 128 ||
        copy.start[0] * width % (isFp4 ? 128 : 16))
      return false;

    for (int64_t value = 0; value < descriptor.boxValues(); ++value) {
      uint64_t plain = address + copy.offset + value * width;
      uint64_t chunks = std::max<int64_t>(descriptor.swizzleBytes / 16, 1);
      uint64_t offset = (plain ^ (plain / 128 % chunks * 16)) - address;
      if (offset >= bytes || written[cta * bytes + offset])
        return false;
      written.set(cta * bytes + offset);

      // Sixteen values of fp4 are packed into the first half of their chunk.
      bool isGap = isFp4 && value % 16 >= 8;
      if (isGap != isUnused(offset))
        return false;
      auto [view, position] = wantedAt(cta, offset);
      if (!isGap &&
          (positionOf(copy, isFp4 ? value + value % 16 : value) != position ||
           copy.view != view))
        return false;
    }
    return true;
  }

  /// A load fills every slot. A store needs one slot of each element.
  bool isComplete() const {
    llvm::BitVector moved(unitVector(type.layout.outputBits()));
    for (uint64_t cta = 0; cta < ctas; ++cta)
      for (uint64_t at = 0; at < bytes; at += type.elementBytes()) {
        if (written[cta * bytes + at])
          moved.set(elementAt(cta, at));
        else if (!request.isStore && !isUnused(at))
          return false;
      }
    return moved.all();
  }

private:
  bool isUnused(uint64_t offset) const {
    Bits slot = offset / type.elementBytes();
    for (auto [bit, basis] : llvm::enumerate(type.layout.bases(Dim::Offset)))
      if (!basis && slot >> bit & 1)
        return true;
    return false;
  }

  Bits elementAt(uint64_t cta, uint64_t offset) const {
    return multiply(type.layout.columns(),
                    (cta * bytes + offset) / type.elementBytes());
  }

  /// The view that a slot belongs to, if there are views, and its place in
  /// that.
  std::pair<Coordinates, Coordinates> wantedAt(uint64_t cta,
                                               uint64_t offset) const {
    Coordinates element = type.layout.unpack(elementAt(cta, offset));
    Coordinates view, position;
    for (unsigned axis : request.tile.axes()) {
      int64_t scale = position.empty() ? request.tile.valuesPerElement() : 1;
      position.push_back(element[axis] % type.shape[axis] * scale);
      view.push_back(element[axis] * scale - position.back());
    }
    position.resize(descriptor.box.size());
    view.resize(type.shape == outputSizes(type.layout) ? 0 : position.size());
    return {view, position};
  }

  Coordinates positionOf(const tma::Copy &copy, int64_t value) const {
    Coordinates position = copy.start;
    for (auto [coordinate, side] : llvm::zip(position, descriptor.box)) {
      coordinate += value % side;
      value /= side;
    }
    return position;
  }

  const tma::Descriptor &descriptor;
  const tma::Request &request;
  const TensorType &type;
  uint64_t address;
  uint64_t bytes;
  uint64_t ctas;
  llvm::BitVector written;
};

} // namespace

bool movesTile(const tma::Plan &plan, const tma::Request &request) {
  uint64_t bytes = allocationBytes(request.tile.type);
  llvm::BitVector starts(swizzlePeriod);
  for (uint64_t base = 0; base < swizzlePeriod; base += plan.sharedAlignment)
    for (int64_t stage = 0; stage < request.tile.stages; ++stage)
      starts.set((base + stage * bytes) % swizzlePeriod);
  return llvm::all_of(starts.set_bits(), [&](unsigned address) {
    Stage stage(plan.descriptor, request, address);
    return llvm::all_of(
               plan.copies,
               [&](const tma::Copy &copy) { return stage.run(copy); }) &&
           stage.isComplete();
  });
}

} // namespace relayout::fuzz
