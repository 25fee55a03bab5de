// The operations on types and layouts.

#include "relayout/bindings/service/Call.h"

#include "relayout/core/LayoutAlgebra.h"
#include "relayout/core/Limits.h"
#include "relayout/core/Spelling.h"
#include "relayout/core/TypeRules.h"
#include "relayout/core/text/WrittenType.h"
#include "relayout/tools/render/Grid.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace relayout::service {

namespace {

using llvm::json::Array;

struct WrittenLayout {
  std::vector<std::string> inputs, outputs;
  std::vector<std::vector<std::vector<int64_t>>> bases;
  std::vector<int64_t> sizes;
};

bool fromJSON(const llvm::json::Value &value, WrittenLayout &layout,
              llvm::json::Path path) {
  llvm::json::ObjectMapper fields(value, path);
  return fields && fields.map("inputs", layout.inputs) &&
         fields.map("bases", layout.bases) &&
         fields.map("outputs", layout.outputs) &&
         fields.map("sizes", layout.sizes);
}

std::string spellDim(Dim dim) {
  return dim < Dim::FirstAxis
             ? report::dimName(dim).str()
             : "dim" + std::to_string(unsigned(dim) - unsigned(Dim::FirstAxis));
}

Dim dimNamed(StringRef name) {
  for (unsigned number = 0; Dim(number) < axis(limits::rank); ++number)
    if (spellDim(Dim(number)) == name)
      return Dim(number);
  throw Refusal(formatted("'{}' is no dimension; they are register, lane, "
                          "warp, block, offset, and dim0 to dim{}",
                          name, limits::rank - 1));
}

Extents extentsOf(ArrayRef<std::string> names, ArrayRef<int64_t> sizes) {
  if (names.size() != sizes.size())
    throw Refusal("each dimension needs one size");
  Extents extents;
  for (auto [name, size] : llvm::zip(names, sizes)) {
    if (size < 1 || !std::has_single_bit(Bits(size)))
      throw Refusal(formatted(
          "the size of {} must be a power of two, but is {}", name, size));
    extents.push_back({dimNamed(name), uint8_t(std::countr_zero(Bits(size)))});
  }
  return extents;
}

/// `point` has a coordinate for each of `extents`, the first in the low bits.
Bits packPoint(ArrayRef<Extent> extents, ArrayRef<int64_t> point) {
  if (point.size() != extents.size())
    throw Refusal(formatted("{} must have {}", report::formatPoint(point),
                            report::countOf(extents.size(), "coordinate")));
  Bits packed = 0;
  for (auto [extent, coordinate] : llvm::reverse(llvm::zip(extents, point))) {
    if (coordinate < 0 || coordinate >> extent.bits)
      throw Refusal(formatted("{} lies outside {}, whose size is {}",
                              coordinate, spellDim(extent.dim),
                              unitVector(extent.bits)));
    packed = packed << extent.bits | coordinate;
  }
  return packed;
}

Layout needLayout(Call &call, const char *name) {
  auto written = call.needJson<WrittenLayout>(name);
  if (written.inputs.size() != written.bases.size())
    throw Refusal("each input needs one list of bases");
  Extents inputs, outputs = extentsOf(written.outputs, written.sizes);
  BitMatrix columns;
  for (auto [input, bases] : llvm::zip(written.inputs, written.bases)) {
    if (bases.size() > 62)
      throw Refusal(formatted("{} has over 62 bases", input));
    inputs.push_back({dimNamed(input), uint8_t(bases.size())});
    for (const std::vector<int64_t> &basis : bases)
      columns.push_back(packPoint(outputs, basis));
  }
  return orRefuse(makeLayout(inputs, outputs, columns));
}

llvm::json::Value toValue(const Layout &layout) {
  Array inputs, bases, outputs;
  for (Extent input : layout.inputs()) {
    inputs.emplace_back(spellDim(input.dim));
    Array points;
    for (Bits basis : layout.bases(input.dim))
      points.emplace_back(Array(layout.unpack(basis)));
    bases.emplace_back(std::move(points));
  }
  for (Extent output : layout.outputs())
    outputs.emplace_back(spellDim(output.dim));
  return llvm::json::Object{{"inputs", std::move(inputs)},
                            {"bases", std::move(bases)},
                            {"outputs", std::move(outputs)},
                            {"sizes", Array(outputSizes(layout))}};
}

llvm::json::Value toValue(Expected<Layout> layout) {
  return toValue(orRefuse(std::move(layout)));
}

llvm::json::Value toValue(const std::optional<Layout> &layout) {
  return layout ? toValue(*layout) : nullptr;
}

/// The operands of one function of the algebra.
struct Operands {
  Call &call;
  Layout layout;

  Layout other() const { return needLayout(call, "other"); }
  SmallVector<Dim> dims(StringRef name = "dims") const {
    return llvm::map_to_vector(call.need<std::vector<StringRef>>(name),
                               dimNamed);
  }
  Extents extents() const {
    auto names = call.need<std::vector<std::string>>("dims");
    return extentsOf(names, call.need<Coordinates>("sizes"));
  }
};

using Value = llvm::json::Value;
using Given = const Operands &;

Value applyLayout(Given given) {
  Bits slot =
      packPoint(given.layout.inputs(), given.call.need<Coordinates>("point"));
  return Array(given.layout.unpack(multiply(given.layout.columns(), slot)));
}

constexpr std::pair<StringRef, Value (*)(Given)> functions[] = {
    {"validate", [](Given a) { return toValue(a.layout); }},
    {"apply", applyLayout},
    {"product", [](Given a) { return toValue(product(a.layout, a.other())); }},
    {"divide_left",
     [](Given a) { return toValue(divideLeft(a.layout, a.other())); }},
    {"divide_right",
     [](Given a) { return toValue(divideRight(a.layout, a.other())); }},
    {"compose", [](Given a) { return toValue(compose(a.layout, a.other())); }},
    {"invert", [](Given a) { return toValue(invert(a.layout)); }},
    {"pseudo_invert", [](Given a) { return toValue(pseudoInvert(a.layout)); }},
    {"invert_and_compose",
     [](Given a) { return toValue(invertAndCompose(a.layout, a.other())); }},
    {"sublayout",
     [](Given a) {
       return toValue(sublayout(a.layout, a.dims("inputs"), a.dims("outputs")));
     }},
    {"quotient", [](Given a) { return toValue(quotient(a.layout, a.dims())); }},
    {"transpose_inputs",
     [](Given a) { return toValue(transposeInputs(a.layout, a.dims())); }},
    {"transpose_outputs",
     [](Given a) { return toValue(transposeOutputs(a.layout, a.dims())); }},
    {"reshape_inputs",
     [](Given a) { return toValue(reshapeInputs(a.layout, a.extents())); }},
    {"reshape_outputs",
     [](Given a) { return toValue(reshapeOutputs(a.layout, a.extents())); }},
    {"is_surjective", [](Given a) { return Value(isSurjective(a.layout)); }},
    {"is_injective", [](Given a) { return Value(isInjective(a.layout)); }},
    {"free_variables",
     [](Given a) {
       return Value(freeVariables(a.layout, dimNamed(a.call.need("dim"))));
     }},
};

render::NamedType needType(Call &call) {
  std::string text(call.need("type"));
  if (StringRef derivation; call.read("derive", derivation)) {
    unsigned warps = 4;
    call.read("warps", warps);
    text = orRefuse(deriveType(text, derivation, warps));
  }
  return {text, orRefuse(parseAnyType(text))};
}

} // namespace

void answerShow(Call &call) {
  auto [text, type] = needType(call);
  call.finishReading();
  report::addType(call.json, type, text);
  call.json.attribute("element", orRefuse(WrittenType::read(text)).element);
  std::visit(
      [&](const auto &each) {
        call.json.attribute("layout", toValue(each.layout));
      },
      type);
}

void answerDraw(Call &call) {
  render::NamedType type = needType(call);
  std::string view = "tensor";
  call.read("view", view);
  call.finishReading();
  if (view != "tensor" && view != "hardware")
    throw Refusal("'view' must be tensor or hardware");
  call.json.attribute("svg", render::drawTypes(type, view));
}

void answerMakeType(Call &call) {
  Layout given = needLayout(call, "layout");
  StringRef element = call.need("element");
  call.finishReading();
  bool isShared = llvm::is_contained(
      llvm::map_range(given.inputs(), [](Extent input) { return input.dim; }),
      Dim::Offset);
  // The product puts the inputs in order, and adds those that are missing.
  Extents inputs{
      {Dim::Register, 0}, {Dim::Lane, 0}, {Dim::Warp, 0}, {Dim::Block, 0}};
  if (isShared)
    inputs = {{Dim::Offset, 0}, {Dim::Block, 0}};
  TensorType type{.layout = orRefuse(product(Layout(inputs, {}, {}), given))};
  type.shape = outputSizes(type.layout);
  orRefuse(validate(type));
  std::string text = printType(type, element);
  orRefuse(parseType(text));
  call.json.attribute("type", text);
}

void answerAlgebra(Call &call) {
  StringRef wanted = call.need("function");
  for (auto [name, function] : functions)
    if (name == wanted) {
      Value result = function({call, needLayout(call, "layout")});
      call.finishReading();
      return call.json.attribute("result", result);
    }
  throw Refusal(
      formatted("unknown function '{}'; {}", wanted,
                suggest(wanted, llvm::to_vector_of<StringRef>(
                                    llvm::make_first_range(functions)))));
}

} // namespace relayout::service
