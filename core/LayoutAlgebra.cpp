#include "relayout/core/LayoutAlgebra.h"

namespace relayout {
namespace {

using Dims = SmallVector<Dim, 16>;

/// Where a dimension lies in a packed point.
struct Field {
  unsigned shift;
  unsigned bits;
};

std::optional<Field> fieldOf(ArrayRef<Extent> extents, Dim dim) {
  unsigned shift = 0;
  for (Extent extent : extents) {
    if (extent.dim == dim)
      return Field{shift, extent.bits};
    shift += extent.bits;
  }
  return std::nullopt;
}

unsigned bitsOf(ArrayRef<Extent> extents, Dim dim) {
  return fieldOf(extents, dim).value_or(Field{}).bits;
}

unsigned totalBits(ArrayRef<Extent> extents) {
  unsigned bits = 0;
  for (Extent extent : extents)
    bits += extent.bits;
  return bits;
}

Dims namesOf(ArrayRef<Extent> extents, ArrayRef<Dim> except = {}) {
  Dims names;
  for (Extent extent : extents)
    if (!llvm::is_contained(except, extent.dim))
      names.push_back(extent.dim);
  return names;
}

bool haveSameNames(ArrayRef<Extent> a, ArrayRef<Extent> b) {
  return a.size() == b.size() && llvm::all_of(a, [&](Extent extent) {
           return fieldOf(b, extent.dim).has_value();
         });
}

/// Whether every point of `inner` is one of `outer`.
bool fitsIn(ArrayRef<Extent> inner, ArrayRef<Extent> outer) {
  return llvm::all_of(inner, [&](Extent extent) {
    return extent.bits <= bitsOf(outer, extent.dim);
  });
}

Error checkExtents(ArrayRef<Extent> extents) {
  if (totalBits(extents) > 64)
    return makeError("a layout has at most 64 bits on each side, not {0}",
                     totalBits(extents));
  for (auto [index, extent] : llvm::enumerate(extents))
    if (fieldOf(extents.take_front(index), extent.dim))
      return makeError("a layout's dimensions must have distinct names");
  return Error::success();
}

/// The matrix that repacks a point of `from` as one of `to`, by name, and loses
/// what does not fit. Each coordinate first moves up past its bits in `raise`,
/// and down past those in `lower`.
BitMatrix repack(ArrayRef<Extent> from, ArrayRef<Extent> to,
                 ArrayRef<Extent> raise = {}, ArrayRef<Extent> lower = {}) {
  BitMatrix matrix;
  for (Extent extent : from) {
    Field field = fieldOf(to, extent.dim).value_or(Field{});
    int first = int(bitsOf(raise, extent.dim)) - int(bitsOf(lower, extent.dim));
    for (int bit = first; bit < first + extent.bits; ++bit)
      matrix.push_back(bit >= 0 && bit < int(field.bits)
                           ? unitVector(field.shift + bit)
                           : 0);
  }
  return matrix;
}

Extents sum(ArrayRef<Extent> low, ArrayRef<Extent> high) {
  Extents all;
  for (Extent extent : low)
    all.push_back(
        {extent.dim, uint8_t(extent.bits + bitsOf(high, extent.dim))});
  for (Extent extent : high)
    if (!fieldOf(low, extent.dim))
      all.push_back(extent);
  return all;
}

Extents difference(ArrayRef<Extent> whole, ArrayRef<Extent> part) {
  Extents rest(whole);
  for (Extent &extent : rest)
    extent.bits -= bitsOf(part, extent.dim);
  return rest;
}

/// The part of `layout` between smaller extents, which start above the bits
/// that `below` has in each dimension.
Layout cutTo(const Layout &layout, Extents inputs, Extents outputs,
             const Layout &below = {}) {
  BitMatrix columns =
      multiply(repack(layout.outputs(), outputs, {}, below.outputs()),
               multiply(layout.columns(),
                        repack(inputs, layout.inputs(), below.inputs())));
  return {std::move(inputs), std::move(outputs), std::move(columns)};
}

std::optional<Layout> divide(const Layout &whole, const Layout &factor,
                             bool factorIsLow) {
  if (!fitsIn(factor.inputs(), whole.inputs()) ||
      !fitsIn(factor.outputs(), whole.outputs()))
    return std::nullopt;
  Layout rest = cutTo(whole, difference(whole.inputs(), factor.inputs()),
                      difference(whole.outputs(), factor.outputs()),
                      factorIsLow ? factor : Layout());
  Layout again = llvm::cantFail(factorIsLow ? product(factor, rest)
                                            : product(rest, factor));
  if (cutTo(again, Extents(whole.inputs()), Extents(whole.outputs())) != whole)
    return std::nullopt;
  return rest;
}

Expected<Extents> choose(ArrayRef<Extent> extents, ArrayRef<Dim> names) {
  Extents chosen;
  for (Dim name : names) {
    std::optional<Field> field = fieldOf(extents, name);
    if (!field || fieldOf(chosen, name))
      return makeError("each dimension named must be one of the layout's, and "
                       "be named once");
    chosen.push_back({name, uint8_t(field->bits)});
  }
  return chosen;
}

Extents flatten(ArrayRef<Extent> extents) {
  if (extents.empty())
    return {};
  return {{extents.front().dim, uint8_t(totalBits(extents))}};
}

} // namespace

Expected<Layout> makeLayout(Extents inputs, Extents outputs,
                            BitMatrix columns) {
  if (Error error = checkExtents(inputs))
    return error;
  if (Error error = checkExtents(outputs))
    return error;
  if (columns.size() != totalBits(inputs))
    return makeError("a layout needs one basis for each of its {0} input bits, "
                     "but has {1}",
                     totalBits(inputs), columns.size());
  Bits last = lowMask(totalBits(outputs));
  if (llvm::any_of(columns, [&](Bits basis) { return basis > last; }))
    return makeError("a basis lies outside the layout's outputs");
  return Layout(std::move(inputs), std::move(outputs), std::move(columns));
}

Expected<Layout> identityLayout(Dim input, Dim output, unsigned bits,
                                unsigned strideBits) {
  if (uint64_t(bits) + strideBits > 64)
    return makeError("a layout has at most 64 bits on each side");
  BitMatrix columns = identityMatrix(bits + strideBits);
  columns.erase(columns.begin(), columns.begin() + strideBits);
  return Layout({{input, uint8_t(bits)}},
                {{output, uint8_t(bits + strideBits)}}, std::move(columns));
}

Expected<Layout> zeroLayout(Dim input, Dim output, unsigned bits) {
  if (bits > 64)
    return makeError("a layout has at most 64 bits on each side");
  return Layout({{input, uint8_t(bits)}}, {{output, 0}}, BitMatrix(bits, 0));
}

Expected<Layout> product(const Layout &low, const Layout &high) {
  Extents inputs = sum(low.inputs(), high.inputs());
  Extents outputs = sum(low.outputs(), high.outputs());
  if (Error error = checkExtents(outputs))
    return error;
  BitMatrix fromLow = repack(low.outputs(), outputs);
  BitMatrix fromHigh = repack(high.outputs(), outputs, low.outputs());
  BitMatrix columns;
  for (Extent input : inputs) {
    columns.append(multiply(fromLow, low.bases(input.dim)));
    columns.append(multiply(fromHigh, high.bases(input.dim)));
  }
  return makeLayout(std::move(inputs), std::move(outputs), std::move(columns));
}

std::optional<Layout> divideLeft(const Layout &whole, const Layout &low) {
  return divide(whole, low, /*factorIsLow=*/true);
}

std::optional<Layout> divideRight(const Layout &whole, const Layout &high) {
  return divide(whole, high, /*factorIsLow=*/false);
}

Expected<Layout> compose(const Layout &first, const Layout &second) {
  if (!haveSameNames(first.outputs(), second.inputs()) ||
      !fitsIn(first.outputs(), second.inputs()))
    return makeError("to compose, the outputs of the first layout must be the "
                     "inputs of the second, and no larger");
  BitMatrix between =
      multiply(repack(first.outputs(), second.inputs()), first.columns());
  return Layout(Extents(first.inputs()), Extents(second.outputs()),
                multiply(second.columns(), between));
}

bool isSurjective(const Layout &layout) {
  return rank(layout.columns()) == layout.outputBits();
}

bool isInjective(const Layout &layout) {
  return rank(layout.columns()) == layout.columns().size();
}

bool isInvertible(const Layout &layout) {
  return layout.columns().size() == layout.outputBits() && isInjective(layout);
}

Bits freeVariables(const Layout &layout, Dim input) {
  Field field = fieldOf(layout.inputs(), input).value_or(Field{});
  Span earlier(layout.columns().take_front(field.shift));
  Bits free = 0;
  for (auto [bit, basis] : llvm::enumerate(layout.bases(input)))
    if (!earlier.add(basis))
      free |= unitVector(bit);
  return free;
}

Expected<Layout> invert(const Layout &layout) {
  if (!isInvertible(layout))
    return makeError("only a layout that holds each element exactly once has "
                     "an inverse");
  return pseudoInvert(layout);
}

Expected<Layout> pseudoInvert(const Layout &layout) {
  Span image(layout.columns());
  if (image.dimension() != layout.outputBits())
    return makeError("a layout that misses elements has no right inverse");
  BitMatrix columns = identityMatrix(layout.outputBits());
  for (Bits &column : columns)
    column = image.coordinatesOf(column);
  return Layout(Extents(layout.outputs()), Extents(layout.inputs()),
                std::move(columns));
}

Expected<Layout> invertAndCompose(const Layout &wanted, const Layout &held) {
  if (!haveSameNames(wanted.outputs(), held.outputs()) ||
      !fitsIn(wanted.outputs(), held.outputs()))
    return makeError("the layout that is inverted must have the outputs of the "
                     "other, and none smaller");
  BitMatrix elements =
      multiply(repack(wanted.outputs(), held.outputs()), wanted.columns());
  BitMatrix slots = repack(wanted.inputs(), held.inputs());
  Span image(held.columns());

  // Start from the same place in `held`, and solve for the step from there.
  // A solution uses the earliest inputs that it can, so the step is shortest.
  unsigned bit = 0;
  for (Extent input : wanted.inputs()) {
    bool isFarther = input.dim == Dim::Lane || input.dim == Dim::Warp ||
                     input.dim == Dim::Block;
    for (unsigned end = bit + input.bits; bit < end; ++bit) {
      Bits &slot = slots[bit];
      if (!isFarther && multiply(held.columns(), slot) != elements[bit])
        slot = 0;
      std::optional<Bits> step =
          image.solve(elements[bit] ^ multiply(held.columns(), slot));
      if (!step)
        return makeError("the layout that is inverted misses an element of the "
                         "other");
      slot ^= *step;
    }
  }
  return Layout(Extents(wanted.inputs()), Extents(held.inputs()),
                std::move(slots));
}

Expected<Layout> sublayout(const Layout &layout, ArrayRef<Dim> inputs,
                           ArrayRef<Dim> outputs) {
  Expected<Extents> from = choose(layout.inputs(), inputs);
  if (!from)
    return from.takeError();
  Expected<Extents> to = choose(layout.outputs(), outputs);
  if (!to)
    return to.takeError();
  return cutTo(layout, std::move(*from), std::move(*to));
}

std::optional<Layout> quotient(const Layout &layout, ArrayRef<Dim> dims) {
  Extents copied;
  for (Extent input : layout.inputs())
    if (llvm::is_contained(dims, input.dim))
      copied.push_back(input);
  if (llvm::any_of(dims,
                   [&](Dim dim) {
                     return bitsOf(copied, dim) !=
                            bitsOf(layout.outputs(), dim);
                   }) ||
      !divideRight(layout, {copied, copied, identityMatrix(totalBits(copied))}))
    return std::nullopt;
  return llvm::cantFail(sublayout(layout, namesOf(layout.inputs(), dims),
                                  namesOf(layout.outputs(), dims)));
}

Expected<Layout> transposeInputs(const Layout &layout, ArrayRef<Dim> order) {
  if (order.size() != layout.inputs().size())
    return makeError("a transposition must name every dimension");
  return sublayout(layout, order, namesOf(layout.outputs()));
}

Expected<Layout> transposeOutputs(const Layout &layout, ArrayRef<Dim> order) {
  if (order.size() != layout.outputs().size())
    return makeError("a transposition must name every dimension");
  return sublayout(layout, namesOf(layout.inputs()), order);
}

Expected<Layout> reshapeInputs(const Layout &layout, Extents inputs) {
  return makeLayout(std::move(inputs), Extents(layout.outputs()),
                    BitMatrix(layout.columns()));
}

Expected<Layout> reshapeOutputs(const Layout &layout, Extents outputs) {
  if (totalBits(outputs) != layout.outputBits())
    return makeError("a reshape must keep all {0} bits, but has {1}",
                     layout.outputBits(), totalBits(outputs));
  return makeLayout(Extents(layout.inputs()), std::move(outputs),
                    BitMatrix(layout.columns()));
}

Layout flattenInputs(const Layout &layout) {
  return {flatten(layout.inputs()), Extents(layout.outputs()),
          BitMatrix(layout.columns())};
}

Layout flattenOutputs(const Layout &layout) {
  return {Extents(layout.inputs()), flatten(layout.outputs()),
          BitMatrix(layout.columns())};
}

} // namespace relayout
