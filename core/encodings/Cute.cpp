#include "relayout/core/encodings/Cute.h"

#include "relayout/core/Limits.h"
#include "relayout/core/TypeRules.h"
#include "relayout/core/encodings/AttributeReader.h"
#include "relayout/core/encodings/AttributeWriter.h"
#include "relayout/core/encodings/Linear.h"
#include "relayout/core/encodings/PaddedShared.h"

#include "llvm/ADT/StringExtras.h"

namespace relayout {

namespace {

constexpr size_t cuteLaneBits = 5;

/// CuTe prints a number that is known at compile time as `_8`.
int64_t readCuteNumber(AttributeReader &reader) {
  reader.scanner().consume("_");
  return reader.integer();
}

/// A number, or tuples in tuples.
struct Nest {
  /// The text without its numbers.
  std::string brackets;
  /// Those in each entry of the outermost tuple.
  SmallVector<Sizes> modes;
};

Nest readNest(AttributeReader &reader) {
  Scanner &tokens = reader.scanner();
  Nest nest{.modes = {{}}};
  unsigned depth = 0;
  while (reader.rules().ok()) {
    for (; tokens.consume("("); ++depth)
      nest.brackets += '(';
    nest.modes.back().push_back(readCuteNumber(reader));
    for (; depth && tokens.consume(")"); --depth)
      nest.brackets += ')';
    if (!depth)
      break;
    reader.expect(",");
    nest.brackets += ',';
    if (depth == 1)
      nest.modes.emplace_back();
  }
  return nest;
}

/// From `SHAPE:STRIDE`, the stride of each bit of each mode.
SmallVector<Sizes> readBitStrides(AttributeReader &reader) {
  Rules &rules = reader.rules();
  SMLoc place = reader.scanner().place();
  Nest shape = readNest(reader);
  reader.expect(":");
  Nest stride = readNest(reader);
  if (!rules.require(shape.brackets == stride.brackets, place,
                     "the shape and the stride must be nested alike") ||
      !rules.require(shape.modes.size() <= limits::rank, place,
                     "the rank is beyond the limit of {}", limits::rank))
    return {};
  SmallVector<Sizes> modes;
  size_t bits = 0;
  for (auto [sizes, strides] : llvm::zip_equal(shape.modes, stride.modes)) {
    Sizes &mode = modes.emplace_back();
    for (auto [size, step] : llvm::zip_equal(sizes, strides)) {
      rules.require(std::has_single_bit(uint64_t(size)), place,
                    "every size must be a power of two, but one is {}", size);
      for (int64_t index = 1; index < size; index *= 2, ++bits)
        mode.push_back(index * step);
      if (!rules.require(bits <= limits::elementCountBits, place,
                         "the size is beyond the limit of 2^{}",
                         limits::elementCountBits))
        return {};
    }
  }
  return modes;
}

/// `Sw<B,M,S>` XORs the B bits from M + S up into the B bits from M up. With a
/// negative S it XORs those from M into those from M - S. It undoes itself.
struct CuteSwizzle {
  int64_t bits = 0, base = 0, shift = 0;

  Bits apply(Bits offset) const {
    Bits mask = (unitVector(bits) - 1) << base;
    return offset ^
           (shift > 0 ? offset >> shift & mask : (offset & mask) << -shift);
  }
};

/// Reads `smem_ptr[16b](...) o`, if that is next.
bool readPointer(AttributeReader &reader) {
  Scanner &tokens = reader.scanner();
  SMLoc place = tokens.place();
  if (!tokens.consumeWord("smem_ptr"))
    return false;
  reader.expect("[");
  int64_t width = reader.integer();
  for (StringRef token : {"b", "]", "("})
    reader.expect(token);
  tokens.take(std::min(tokens.rest().find(')'), tokens.rest().size()));
  reader.expect(")");
  reader.expect("o");
  reader.rules().require(width >= 8 && width == reader.elementBits(), place,
                         "the pointer is to {} bits, but the elements have {}",
                         width, reader.elementBits());
  return true;
}

/// Reads all that stands before the shape. The swizzle that it returns acts on
/// offsets in elements; one that is applied to a pointer is written in bytes.
CuteSwizzle readSwizzle(AttributeReader &reader) {
  Scanner &tokens = reader.scanner();
  Rules &rules = reader.rules();
  readPointer(reader);
  SMLoc place = tokens.place();
  rules.require(
      !Scanner(tokens).consumeWord("S"), place,
      "S<B,M,S> does not say what it counts. Write 'Sw<B,M,S> o _0' "
      "for elements, or 'Sw<B,M,S> o smem_ptr[16b](unset)' for bytes");
  CuteSwizzle swizzle;
  bool isSwizzled = tokens.consumeWord("Sw");
  if (isSwizzled) {
    reader.expect("<");
    swizzle.bits = reader.integer();
    reader.expect(",");
    swizzle.base = reader.integer();
    reader.expect(",");
    swizzle.shift = tokens.consume("-") ? -reader.integer() : reader.integer();
    reader.expect(">");
    // A tensor's pointer is joined to its swizzle by an underscore.
    if (!tokens.consume("_"))
      reader.expect("o");
    int64_t distance = std::abs(swizzle.shift);
    rules.require(distance >= swizzle.bits &&
                      swizzle.bits + swizzle.base + distance <= 32,
                  place, "Sw<B,M,S> needs |S| >= B, and B + M + |S| <= 32");
  }
  place = tokens.place();
  if (readPointer(reader)) {
    if (rules.ok() && swizzle.bits)
      swizzle.base -= std::countr_zero(uint64_t(reader.elementBits() / 8));
    rules.require(swizzle.base >= 0, place, "the swizzle splits elements");
  } else if (isSwizzled) {
    rules.require(readCuteNumber(reader) == 0, place,
                  "the offset under a swizzle must be 0");
    reader.expect("o");
  }
  return swizzle;
}

} // namespace

void CuteThreadValueEncoding::check(EncodingRules &rules) const {
  rules.require(threads.size() >= cuteLaneBits, subject::encoding,
                "there must be at least a warp of 32 threads");
  Bits taken = 0;
  for (int64_t stride : llvm::concat<const int64_t>(threads, values)) {
    rules.require(std::popcount(Bits(stride)) <= 1 && !(taken & stride),
                  subject::encoding,
                  "the strides must be 0 or powers of two that do not overlap, "
                  "but one step is {}",
                  stride);
    taken |= stride;
  }
}

Expected<Layout> CuteThreadValueEncoding::layout(Shape shape) const {
  int64_t elements = 1, reached = 1;
  for (int64_t size : shape)
    elements *= size;
  auto basesOf = [&](ArrayRef<int64_t> strides) {
    Bases points;
    for (int64_t position : strides) {
      reached += position;
      Coordinates &point = points.emplace_back();
      for (int64_t size : shape) {
        point.push_back(position % size);
        position /= size;
      }
    }
    return points;
  };
  Encoding linear = LinearEncoding{
      basesOf(values), basesOf(ArrayRef(threads).take_front(cuteLaneBits)),
      basesOf(ArrayRef(threads).drop_front(cuteLaneBits))};
  Rules rules;
  if (!rules.require(reached == elements, subject::shape,
                     "the threads and values must cover the tensor's {} "
                     "elements, and no more",
                     elements) ||
      !rules.require(linear.verify()))
    return rules.takeError();
  return linear.layout(shape);
}

void CuteThreadValueEncoding::print(AttributeWriter &writer) const {
  auto tuple = [](const Sizes &numbers, StringRef ifEmpty) {
    return numbers.empty() ? ifEmpty.str()
                           : formatted("({})", listed(numbers, ","));
  };
  writer.item(formatted("#cute.tv<({},{}):({},{})>",
                        tuple(Sizes(threads.size(), 2), "1"),
                        tuple(Sizes(values.size(), 2), "1"),
                        tuple(threads, "0"), tuple(values, "0")));
}

Encoding CuteThreadValueEncoding::read(AttributeReader &reader) {
  SMLoc place = reader.scanner().place();
  SmallVector<Sizes> modes = readBitStrides(reader);
  if (!reader.rules().require(modes.size() == 2, place,
                              "there must be two modes, threads and values"))
    return {};
  return CuteThreadValueEncoding{modes[0], modes[1]};
}

Encoding readCuteShared(AttributeReader &reader) {
  Rules &rules = reader.rules();
  SMLoc place = reader.scanner().place();
  CuteSwizzle swizzle = readSwizzle(reader);
  SmallVector<Sizes> modes = readBitStrides(reader);

  SmallVector<std::pair<int64_t, Coordinates>> steps;
  for (auto [axis, strides] : llvm::enumerate(modes))
    for (auto [bit, stride] : llvm::enumerate(strides)) {
      steps.emplace_back(stride, Coordinates(modes.size()));
      steps.back().second[axis] = int64_t(1) << bit;
    }
  llvm::sort(steps);

  // Each step should be twice the one before. What it has over that is padding.
  SmallVector<Padding, 2> padding;
  int64_t dense = 1;
  for (auto [bit, step] : llvm::enumerate(steps)) {
    int64_t pad = step.first - dense;
    if (!rules.require(pad >= 0, place,
                       "with a step of {}, elements overlap or interleave",
                       step.first) ||
        !rules.require(!pad || (bit && pad <= INT32_MAX && !swizzle.bits &&
                                std::has_single_bit(Bits(pad))),
                       place,
                       "a step of {} leaves a gap of {}. A gap must be a power "
                       "of two, after two elements or more, with no swizzle",
                       step.first, pad))
      return {};
    if (pad)
      padding.push_back({1U << bit, uint32_t(pad)});
    dense = 2 * step.first;
  }

  Bases offset;
  for (size_t bit = 0; bit < steps.size() && rules.ok(); ++bit) {
    Bits plain = swizzle.apply(unitVector(bit));
    rules.require(plain >> steps.size() == 0, place,
                  "the swizzle moves elements past the layout's end");
    Coordinates &point = offset.emplace_back(modes.size());
    for (auto [other, step] : llvm::enumerate(steps))
      if (plain >> other & 1)
        for (auto [sum, part] : llvm::zip(point, step.second))
          sum ^= part;
  }
  if (padding.empty())
    return SharedLinearEncoding{offset};
  return PaddedSharedEncoding{.padding = padding, .offset = offset};
}

} // namespace relayout
