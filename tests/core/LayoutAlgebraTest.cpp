#include "Checks.h"

#include "relayout/core/TensorAlgebra.h"
#include "relayout/core/TypeRules.h"

#include <random>
#include <set>

using namespace relayout;

namespace {

using enum Dim;
constexpr int trials = 300;

class Algebra : public testing::Test {
protected:
  Extents extents(std::initializer_list<Dim> dims, unsigned mostBits = 2) {
    Extents result;
    for (Dim dim : dims)
      result.push_back({dim, uint8_t(random() % (mostBits + 1))});
    return result;
  }

  Layout between(ArrayRef<Extent> inputs, ArrayRef<Extent> outputs) {
    Bits mask = lowMask(Layout({}, Extents(outputs), {}).outputBits());
    BitMatrix columns;
    for (Extent input : inputs)
      for (unsigned bit = 0; bit < input.bits; ++bit)
        columns.push_back(random() % 4 ? random() & mask : 0);
    return must(makeLayout(Extents(inputs), Extents(outputs), columns));
  }

  /// With some of the usual dimensions, in any order.
  Layout any() {
    Extents inputs = extents({Register, Lane, Warp});
    Extents outputs = extents({axis(0), axis(1), axis(2)});
    for (Extents *side : {&inputs, &outputs}) {
      std::shuffle(side->begin(), side->end(), random);
      side->pop_back_n(random() % 2);
    }
    return between(inputs, outputs);
  }

  Layout surjective(ArrayRef<Extent> inputs, ArrayRef<Extent> outputs) {
    for (;;)
      if (Layout layout = between(inputs, outputs); isSurjective(layout))
        return layout;
  }

  std::mt19937_64 random{1};
  const Extents hardware = {{Register, 2}, {Lane, 2}, {Warp, 1}, {Block, 1}};
};

Bits at(const Layout &layout, Bits slot) {
  return multiply(layout.columns(), slot);
}

Bits slots(const Layout &layout) { return unitVector(layout.columns().size()); }

SmallVector<Dim> names(ArrayRef<Extent> extents) {
  SmallVector<Dim> dims;
  for (Extent extent : extents)
    dims.push_back(extent.dim);
  return dims;
}

/// `layout`, cut to the dimensions of `model` and in their order.
Layout arrangedLike(const Layout &layout, const Layout &model) {
  return must(sublayout(layout, names(model.inputs()), names(model.outputs())));
}

TEST_F(Algebra, ProductPutsItsFirstFactorInTheLowBits) {
  Layout tile = must(product(must(identityLayout(Register, axis(1), 1)),
                             must(zeroLayout(Lane, axis(0), 1))));
  Layout whole = must(product(tile, must(identityLayout(Lane, axis(1), 1, 1))));
  EXPECT_EQ(whole, Layout({{Register, 1}, {Lane, 2}},
                          {{axis(1), 3}, {axis(0), 0}}, {1, 0, 4}));
}

TEST_F(Algebra, ProductIsAssociativeAndHasAUnit) {
  for (int trial = 0; trial < trials; ++trial) {
    Layout a = any(), b = any(), c = any();
    EXPECT_EQ(must(product(must(product(a, b)), c)),
              must(product(a, must(product(b, c)))));
    EXPECT_EQ(must(product(a, {})), a);
    EXPECT_EQ(must(product({}, a)), a);
  }
}

TEST_F(Algebra, DivisionUndoesTheProductAndNothingElse) {
  int refusals = 0;
  for (int trial = 0; trial < trials; ++trial) {
    Layout low = any(), high = any(), other = any();
    Layout whole = must(product(low, high));
    EXPECT_EQ(arrangedLike(divideLeft(whole, low).value(), high), high);
    EXPECT_EQ(arrangedLike(divideRight(whole, high).value(), low), low);

    if (std::optional<Layout> rest = divideLeft(whole, other))
      EXPECT_EQ(arrangedLike(must(product(other, *rest)), whole), whole);
    else
      ++refusals;
    if (std::optional<Layout> rest = divideRight(whole, other))
      EXPECT_EQ(arrangedLike(must(product(*rest, other)), whole), whole);
  }
  EXPECT_GT(refusals, trials / 2);
}

TEST_F(Algebra, CompositionAppliesOneMapAfterTheOther) {
  for (int trial = 0; trial < trials; ++trial) {
    Layout first = any();
    Layout second = between(first.outputs(), extents({Offset, Block}));
    Layout both = must(compose(first, second));
    for (Bits slot = 0; slot < slots(first); ++slot)
      ASSERT_EQ(at(both, slot), at(second, at(first, slot)));

    SmallVector<Dim> reversed(llvm::reverse(names(second.inputs())));
    EXPECT_EQ(must(compose(first, must(transposeInputs(second, reversed)))),
              both);
  }
}

TEST_F(Algebra, RankTestsAndFreeVariablesAgreeWithCounting) {
  for (int trial = 0; trial < trials; ++trial) {
    Layout layout = any();
    Bits free = 0;
    for (Extent input : llvm::reverse(layout.inputs()))
      free = free << input.bits | freeVariables(layout, input.dim);

    std::set<Bits> reached;
    std::multiset<Bits> owned;
    for (Bits slot = 0; slot < slots(layout); ++slot) {
      reached.insert(at(layout, slot));
      if (!(slot & free))
        owned.insert(at(layout, slot));
    }
    EXPECT_TRUE(llvm::equal(reached, owned));
    bool onto = reached.size() == unitVector(layout.outputBits());
    bool oneToOne = reached.size() == slots(layout);
    EXPECT_EQ(isSurjective(layout), onto);
    EXPECT_EQ(isInjective(layout), oneToOne);
    EXPECT_EQ(isInvertible(layout), onto && oneToOne);
  }
}

TEST_F(Algebra, InversesInvert) {
  for (int trial = 0; trial < trials; ++trial) {
    Layout layout = surjective(hardware, extents({axis(0), axis(1)}));
    Layout there = must(compose(must(pseudoInvert(layout)), layout));
    EXPECT_EQ(there.columns(), Columns(identityMatrix(layout.outputBits())));

    Layout exact = surjective({{Lane, 1}, {Warp, 2}}, {{axis(0), 3}});
    EXPECT_EQ(must(invert(must(invert(exact)))), exact);
    EXPECT_EQ(must(compose(exact, must(invert(exact)))).columns(),
              Columns(identityMatrix(3)));
  }
}

TEST_F(Algebra, InvertAndComposeFindsTheNearestReplica) {
  // 0 in the same thread, 1 in the same warp, 2 in the same CTA, otherwise 3.
  auto distance = [](Bits a, Bits b) {
    return ((a ^ b) >= 4) + ((a ^ b) >= 16) + ((a ^ b) >= 32);
  };
  int crossings = 0;
  for (int trial = 0; trial < trials; ++trial) {
    Extents shape = extents({axis(0), axis(1)});
    Layout source = surjective(hardware, shape);
    Layout destination = surjective(hardware, shape);
    Layout route = must(invertAndCompose(destination, source));
    ASSERT_EQ(must(compose(route, source)), destination);

    int farthest = 0;
    for (Bits slot = 0; slot < slots(destination); ++slot) {
      int nearest = 3;
      for (Bits replica = 0; replica < slots(source); ++replica)
        if (at(source, replica) == at(destination, slot))
          nearest = std::min(nearest, distance(slot, replica));
      ASSERT_EQ(distance(slot, at(route, slot)), nearest);
      farthest = std::max(farthest, nearest);
    }
    EXPECT_EQ(must(crossesCtas(source, destination)), farthest == 3);
    crossings += farthest == 3;
    EXPECT_EQ(must(invertAndCompose(source, source)).columns(),
              Columns(identityMatrix(6)));
  }
  EXPECT_GT(crossings, 0);
}

TEST_F(Algebra, QuotientRemovesOnlyWhatIsCopied) {
  for (int trial = 0; trial < trials; ++trial) {
    Layout inner =
        between(extents({Register, Lane}), {{Register, 1}, {Lane, 2}});
    Layout whole = must(product(inner, must(identityLayout(Warp, Warp, 2))));
    EXPECT_EQ(quotient(whole, {Warp}), inner);

    // One more entry in a warp's row or column couples it.
    BitMatrix columns(whole.columns());
    size_t column = random() % columns.size();
    columns[column] ^=
        unitVector(column + 2 >= columns.size() ? random() % 5 : 3);
    EXPECT_FALSE(quotient(
        {Extents(whole.inputs()), Extents(whole.outputs()), columns}, {Warp}));
  }
}

TEST_F(Algebra, SublayoutIsABlockOfTheMatrix) {
  for (int trial = 0; trial < trials; ++trial) {
    Layout layout = between(hardware, extents({axis(0), axis(1)}));
    Layout block = must(sublayout(layout, {Lane}, {axis(1)}));
    for (auto [part, basis] :
         llvm::zip_equal(block.columns(), layout.bases(Lane)))
      EXPECT_EQ(int64_t(part), layout.unpack(basis)[1]);
    EXPECT_EQ(withinCta(layout).columns(), layout.columns().drop_back());
  }
}

TEST_F(Algebra, ReshapeUndoesFlatten) {
  for (int trial = 0; trial < trials; ++trial) {
    Layout layout = any();
    Layout flat = flattenOutputs(flattenInputs(layout));
    EXPECT_EQ(flat.inputs().size() + flat.outputs().size(), 2U);
    EXPECT_EQ(
        must(reshapeOutputs(must(reshapeInputs(flat, Extents(layout.inputs()))),
                            Extents(layout.outputs()))),
        layout);
  }
}

TEST_F(Algebra, TensorsReshapeAndTransposeAsArraysDo) {
  for (int trial = 0; trial < trials; ++trial) {
    Layout layout = between(hardware, extents({axis(0), axis(1), axis(2)}));
    Coordinates sizes = outputSizes(layout);
    Layout merged =
        must(reshapeTensor(layout, {sizes[0], sizes[1] * sizes[2]}));
    Layout rotated = must(transposeTensor(layout, {2, 0, 1}));
    Bits slot = random() % slots(layout);
    Coordinates p = layout.unpack(at(layout, slot));
    EXPECT_EQ(merged.unpack(at(merged, slot)),
              (Coordinates{p[0], p[1] * sizes[2] + p[2]}));
    EXPECT_EQ(rotated.unpack(at(rotated, slot)),
              (Coordinates{p[2], p[0], p[1]}));
    EXPECT_EQ(must(reshapeTensor(merged, sizes)), layout);
    EXPECT_EQ(must(transposeTensor(rotated, {1, 2, 0})), layout);
  }
}

TEST_F(Algebra, WidestVectorStopsAtTheSwizzle) {
  Layout registers =
      must(parseType("tensor<8x64xf16, #ttg.linear<{register = [[0, 4], [0, "
                     "1], [0, 8], [0, 2]], lane = [[0, 16], [0, 32], [1, 0], "
                     "[2, 0], [4, 0]], warp = [], block = []}>>"))
          .layout;
  auto widest = [&](int vec, StringRef order, unsigned maxBits) {
    std::string shared = formatted(
        "tensor<8x64xf16, #ttg.swizzled_shared<{{vec = {0}, perPhase = 1, "
        "maxPhase = 4, order = [{1}]}}>>",
        vec, order);
    return must(
        widestVector(registers, must(parseType(shared)).layout, maxBits));
  };
  using Order = SmallVector<unsigned, 4>;
  EXPECT_EQ(widest(16, "1, 0", 8), (Order{1, 3, 0, 2}));
  EXPECT_EQ(widest(16, "1, 0", 3), (Order{1, 3, 0}));
  EXPECT_EQ(widest(4, "1, 0", 8), (Order{1, 3}));
  EXPECT_EQ(widest(4, "0, 1", 8), Order{});
}

TEST_F(Algebra, MisuseIsAnError) {
  Layout wide = must(identityLayout(Lane, axis(0), 40));
  Layout sparse = must(identityLayout(Lane, axis(0), 2, 1));
  EXPECT_TRUE(failsWith(product(wide, wide), "64 bits"));
  EXPECT_TRUE(failsWith(identityLayout(Lane, Lane, 60, 5), "64 bits"));
  EXPECT_TRUE(failsWith(compose(wide, wide), "outputs of the first"));
  EXPECT_TRUE(failsWith(invert(sparse), "exactly once"));
  EXPECT_TRUE(failsWith(pseudoInvert(sparse), "misses"));
  EXPECT_TRUE(failsWith(
      invertAndCompose(must(identityLayout(Warp, axis(0), 1)), sparse),
      "misses"));
  EXPECT_TRUE(failsWith(sublayout(wide, {Warp}, {}), "named"));
  EXPECT_TRUE(failsWith(transposeTensor(wide, {1}), "named"));
  EXPECT_TRUE(failsWith(reshapeTensor(sparse, {4}), "keep all 3 bits"));
  EXPECT_TRUE(failsWith(makeLayout({{Lane, 1}}, {{Lane, 1}}, {2}), "outside"));
  EXPECT_TRUE(
      failsWith(makeLayout({{Lane, 0}, {Lane, 0}}, {}, {}), "distinct"));
}

} // namespace
