#include "relayout/lowering/tma/DescriptorCode.h"

#include "llvm/Support/MathExtras.h"

namespace relayout::tma {
namespace {

constexpr unsigned descriptorBytes = 128;

/// Whether the tensor spans under 128 KiB, for which drivers up to 13.1 set a
/// bit that must be clear.
bool needsDriverRepair(const Descriptor &descriptor) {
  uint64_t span = descriptor.sizes[0] * traitsOf(descriptor.element).bits / 8;
  for (auto [size, stride] :
       llvm::zip(llvm::drop_begin(descriptor.sizes), descriptor.strides))
    span = llvm::SaturatingMultiplyAdd<uint64_t>(size - 1, stride, span);
  return span < (128 << 10);
}

} // namespace

Expected<std::string> emitHostCode(const Descriptor &descriptor) {
  if (Error error = validate(descriptor))
    return error;
  std::string text;
  llvm::raw_string_ostream out(text);
  auto array = [&](StringRef type, StringRef name, ArrayRef<int64_t> values) {
    out << "  const " << type << " " << name << "[] = {";
    llvm::interleaveComma(values, out);
    // C++ has no empty arrays, and the driver takes no null pointer.
    out << (values.empty() ? "0};\n" : "};\n");
  };

  out << "#include <cuda.h>\n\n"
      << "// `tensor` must be aligned to " << descriptor.globalAlignment()
      << " bytes.\n"
      << "inline CUresult make_descriptor(CUtensorMap *descriptor, void "
         "*tensor) {\n";
  array("cuuint64_t", "sizes", descriptor.sizes);
  array("cuuint64_t", "strides", descriptor.strides);
  std::string box = "box";
  if (descriptor.isIm2col) {
    array("int", "lowerCorner", descriptor.lowerCorner);
    array("int", "upperCorner", descriptor.upperCorner);
    box = formatted("lowerCorner, upperCorner, {0}, {1}", descriptor.box[0],
                    descriptor.box[1]);
  } else {
    array("cuuint32_t", "box", descriptor.box);
  }
  array("cuuint32_t", "elementStrides", descriptor.elementStrides);

  constexpr StringRef swizzles[] = {"NONE", "32B", "64B", "128B"};
  out << formatted(
      R"(  CUresult result = cuTensorMapEncode{0}(
      descriptor, CU_TENSOR_MAP_DATA_TYPE_{1}, {2}, tensor,
      sizes, strides, {3}, elementStrides,
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_{4},
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_{5});
)",
      descriptor.isIm2col ? "Im2col" : "Tiled",
      traitsOf(descriptor.element).driverName, descriptor.sizes.size(), box,
      swizzles[descriptor.swizzleMode()],
      descriptor.fill == Fill::NaN ? "NAN_REQUEST_ZERO_FMA" : "NONE");
  if (needsDriverRepair(descriptor))
    out << R"(  // Drivers up to 13.1 set this bit wrongly for a tensor under 128 KiB.
  int version = 0;
  if (result == CUDA_SUCCESS)
    result = cuDriverGetVersion(&version);
  if (result == CUDA_SUCCESS && version <= 13010)
    descriptor->opaque[1] &= ~(1ull << 21);
)";
  out << "  return result;\n}\n";
  return text;
}

Expected<std::string> emitDeviceCode(const Descriptor &descriptor,
                                     const Target &target) {
  if (Error error = validate(descriptor))
    return error;
  if (descriptor.isIm2col)
    return makeError("tensormap.replace builds tiled descriptors only; an "
                     "im2col descriptor must come from the host");
  if (!llvm::all_of(descriptor.sizes, llvm::isUInt<32>))
    return makeError("tensormap.replace takes sizes of 32 bits; a descriptor "
                     "with a size of 2^32 must come from the host");

  std::string text;
  llvm::raw_string_ostream out(text);
  // Assemblers of PTX 8.5 and before would take the strides in another unit.
  unsigned version = std::max(target.ptxVersion, 87U);
  out << formatted(".version {}.{}\n.target {}a\n.address_size 64\n",
                   version / 10, version % 10, target.name)
      << R"(
// One thread calls this. Both addresses are global, and the descriptor's is
// aligned to 128 bytes. After synchronising with that thread, a CTA that uses
// the descriptor must first run
//   fence.proxy.tensormap::generic.acquire.gpu [descriptor], 128;
.visible .func make_descriptor(.param .b64 descriptor, .param .b64 tensor)
{
  .reg .b64 %map, %base, %zero;
  ld.param.b64 %map, [descriptor];
  ld.param.b64 %base, [tensor];
  mov.b64 %zero, 0;
)";
  for (unsigned offset = 0; offset < descriptorBytes; offset += 16)
    out << "  st.global.v2.b64 [%map+" << offset << "], {%zero, %zero};\n";

  auto replace = [&](StringRef field, unsigned bits, const auto &operands) {
    out << formatted(
        "  tensormap.replace.tile.{0}.global.b1024.b{1} [%map], {2};\n", field,
        bits, operands);
  };
  auto replaceEach = [&](StringRef field, unsigned bits,
                         ArrayRef<int64_t> values) {
    for (auto [dim, value] : llvm::enumerate(values))
      replace(field, bits, formatted("{0}, {1}", dim, value));
  };
  replace("global_address", 64, StringRef("%base"));
  replace("rank", 32, descriptor.sizes.size() - 1);
  replaceEach("box_dim", 32, descriptor.box);
  replaceEach("global_dim", 32, descriptor.sizes);
  replaceEach("global_stride", 64, descriptor.strides);
  replaceEach("element_stride", 32, descriptor.elementStrides);
  replace("elemtype", 32, traitsOf(descriptor.element).deviceNumber);
  replace("interleave_layout", 32, 0);
  replace("swizzle_mode", 32, descriptor.swizzleMode());
  replace("fill_mode", 32, unsigned(descriptor.fill));
  out << "  fence.proxy.tensormap::generic.release.gpu;\n  ret;\n}\n";
  return text;
}

} // namespace relayout::tma
