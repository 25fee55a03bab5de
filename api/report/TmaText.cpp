// A TMA plan in words, and as JSON.

#include "relayout/api/report/Reports.h"
#include "relayout/core/TypeRules.h"
#include "relayout/lowering/tma/DescriptorCode.h"

namespace relayout::report {

static std::string listText(ArrayRef<int64_t> values) {
  return formatted("[{0}]", listed(values));
}

std::string describe(const tma::Plan &plan, const tma::Request &request) {
  const tma::Descriptor &descriptor = plan.descriptor;
  tma::ElementTraits element = tma::traitsOf(descriptor.element);
  std::string text;
  llvm::raw_string_ostream out(text);
  auto row = [&](StringRef name, const std::string &value) {
    out << formatted("  {0:<17}{1}\n", name, value);
  };
  out << formatted("proved: {0} {1}; lists go innermost first\n",
                   descriptor.isIm2col ? "im2col" : "tiled",
                   request.isStore ? "store" : "load");
  row("element type",
      formatted("{0} (driver {1}, device {2})", element.driverName,
                unsigned(descriptor.element), element.deviceNumber));
  row("sizes", listText(descriptor.sizes));
  row("strides (bytes)", listText(descriptor.strides));
  row("box", listText(descriptor.box));
  row("tile axes", listText(llvm::to_vector_of<int64_t>(request.tile.axes())));
  row("element strides", listText(descriptor.elementStrides));
  if (descriptor.isIm2col) {
    row("lower corner", listText(descriptor.lowerCorner));
    row("upper corner", listText(descriptor.upperCorner));
  }
  row("swizzle (bytes)", std::to_string(descriptor.swizzleBytes));
  row("fill", descriptor.fill == tma::Fill::NaN ? "nan" : "zero");
  row("shared memory",
      formatted("{0} x {1} bytes, aligned to {2}", request.tile.stages,
                allocationBytes(request.tile.type), plan.sharedAlignment));
  out << formatted("copies, of {0} bytes each\n", descriptor.copyBytes());
  for (const tma::Copy &copy : plan.copies)
    out << formatted(
        "  {}CTA {}{}, offset {}: origin + {}\n",
        copy.view.empty() ? "" : formatted("view at {}, ", listText(copy.view)),
        copy.cta,
        copy.ctaMask ? formatted(" with mask {:#b}", copy.ctaMask) : "",
        copy.offset, listText(copy.start));
  return text;
}

void addTmaPlan(llvm::json::OStream &json, const tma::Plan &plan,
                const tma::Request &request) {
  const tma::Descriptor &descriptor = plan.descriptor;
  auto list = [&](StringRef key, const auto &values) {
    json.attribute(key, llvm::json::Array(values));
  };
  auto code = [&](StringRef key, Expected<std::string> text) {
    json.attribute(key, llvm::expectedToOptional(std::move(text)));
  };
  json.attribute("mode", descriptor.isIm2col ? "im2col" : "tiled");
  list("box", descriptor.box);
  json.attribute("swizzle_bytes", descriptor.swizzleBytes);
  json.attributeObject("element_type", [&] {
    json.attribute("driver", unsigned(descriptor.element));
    json.attribute("device", tma::traitsOf(descriptor.element).deviceNumber);
  });
  list("global_dim", descriptor.sizes);
  list("global_strides", descriptor.strides);
  list("element_strides", descriptor.elementStrides);
  if (descriptor.isIm2col) {
    list("lower_corner", descriptor.lowerCorner);
    list("upper_corner", descriptor.upperCorner);
  }
  json.attribute("swizzle_mode", descriptor.swizzleMode());
  json.attribute("fill_mode", unsigned(descriptor.fill));
  list("tile_axes", request.tile.axes());
  json.attribute("global_alignment", descriptor.globalAlignment());
  json.attribute("shared_alignment", plan.sharedAlignment);
  json.attribute("stages", request.tile.stages);
  json.attribute("stage_bytes", allocationBytes(request.tile.type));
  json.attribute("copy_bytes", descriptor.copyBytes());
  json.attributeArray("copies", [&] {
    for (const tma::Copy &copy : plan.copies)
      json.object([&] {
        json.attribute("cta", copy.cta);
        json.attribute("offset", copy.offset);
        list("start", copy.start);
        if (copy.ctaMask)
          json.attribute("cta_mask", copy.ctaMask);
        if (!copy.view.empty())
          list("view", copy.view);
      });
  });
  code("cuda", tma::emitHostCode(descriptor));
  code("ptx", tma::emitDeviceCode(descriptor, *request.target));
}

} // namespace relayout::report
