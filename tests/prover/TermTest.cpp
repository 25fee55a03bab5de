// The part of the checker that Z3 does not check: that Term's constructors, the
// Evaluator, tables and the translation to Z3 all keep a function's meaning.

#include "Judging.h"

#include "relayout/verify/prover/Proof.h"
#include "relayout/verify/smt/Tables.h"

#include <random>

namespace relayout::smt {
namespace {

constexpr unsigned numOperators = unsigned(Operator::SLt) + 1;
constexpr unsigned pointBits = 6;

class TermTest : public testing::Test {
protected:
  /// A Term, and its value at each point as plain integer code computes it.
  struct Sample {
    Term term;
    std::vector<uint32_t> values;
  };

  template <typename Function> Sample sample(Term term, Function valueAt) {
    Sample result{term};
    for (unsigned point = 0; point < 1U << pointBits; ++point)
      result.values.push_back(valueAt(point));
    return result;
  }

  Sample randomSample(unsigned depth) {
    if (depth == 0 && random() % 2)
      return sample(field(proof.point(), 0, pointBits),
                    [](unsigned point) { return point; });
    if (depth == 0) {
      uint32_t edges[] = {0, 1, 2, 3, 5, 31, 32, 33, 64, 1U << 31, ~0U};
      uint32_t value = random() % 4 ? edges[random() % std::size(edges)]
                                    : uint32_t(random());
      return sample(proof.constant(value), [&](unsigned) { return value; });
    }
    Sample a = randomSample(depth - 1);
    Sample b = randomSample(random() % depth);
    Sample c = randomSample(random() % depth);
    unsigned choice = random() % (numOperators + 5);
    if (choice < numOperators)
      return sample(
          arithmetic(Operator(choice), a.term, b.term), [&](unsigned at) {
            return arithmetic(Operator(choice), a.values[at], b.values[at]);
          });
    if (choice < numOperators + 2)
      return sample(
          choose(nonZero(a.term & 5), b.term, c.term),
          [&](unsigned at) { return (a.values[at] & 5 ? b : c).values[at]; });
    if (choice == numOperators + 2)
      return sample(nonZero(a.term) || (nonZero(b.term) && !nonZero(c.term)),
                    [&](unsigned at) {
                      return a.values[at] || (b.values[at] && !c.values[at]);
                    });
    return sample(compose(a.term, b.term), [&](unsigned at) {
      return a.values[b.values[at] & lowMask(pointBits)];
    });
  }

  Program program;
  Proof proof{program, {.solvers = &test::solvers()}};
  std::mt19937_64 random{1};
};

TEST_F(TermTest, ConstructorsKeepTheMeaning) {
  for (unsigned round = 0; round < 3000; ++round) {
    Sample sample = randomSample(1 + round % 4);
    Evaluator valueAt(sample.term);
    for (auto [point, value] : llvm::enumerate(sample.values)) {
      ASSERT_EQ(valueAt(point), value) << round;
      ASSERT_EQ(value & ~sample.term.support(), 0U) << round;
    }
  }
}

TEST_F(TermTest, Z3ComputesTheSameValues) {
  for (unsigned round = 0; round < 300; ++round) {
    Sample sample = randomSample(1 + round % 3);
    Bits point = random() % sample.values.size();
    Term isPoint = equal(proof.point(), proof.constant(point));
    Term isRight = equal(sample.term, proof.constant(sample.values[point]));
    ASSERT_EQ(proof.counterexample(!(isPoint && isRight)), point) << round;
  }
}

TEST_F(TermTest, Z3AgreesOnEachOperatorAtTheEdges) {
  Term left = field(proof.point(), 0, 32);
  Term right = field(proof.point(), 32, 32);
  std::pair<uint32_t, uint32_t> operands[] = {
      {7, 0}, {~0U, 31}, {1U << 31, 32}, {~6U, 3}, {3, ~0U}};
  for (unsigned kind = 0; kind < numOperators; ++kind)
    for (auto [a, b] : operands) {
      Term inputs = proof.constant(a | Bits(b) << 32);
      Term result = proof.constant(arithmetic(Operator(kind), a, b));
      EXPECT_FALSE(proof.counterexample(
          implies(equal(proof.point(), inputs),
                  equal(arithmetic(Operator(kind), left, right), result))))
          << kind << " of " << a << " and " << b;
    }
}

TEST_F(TermTest, ATableHoldsEveryEntryItWasGiven) {
  Term nodes[] = {proof.constant(0), field(proof.point(), 0, 2)};
  for (unsigned round = 0; round < 400; ++round) {
    BitMatrix matrix(6);
    llvm::for_each(matrix, [&](Bits &column) { column = random(); });
    bool affine = round % 2;
    std::vector<std::optional<Term>> entries(64);
    for (auto [key, entry] : llvm::enumerate(entries))
      if (random() % 8 <= round % 8)
        entry = nodes[!affine && random() % 8 == 0] ^ multiply(matrix, key) ^
                (!affine && random() % 8 == 0 ? random() : 9);

    auto table = [&](Bits key) { return entries[key]; };
    Term key = field(proof.point(), 2, 6);
    EXPECT_TRUE(!affine || lookUpAffine(table, key, 6));
    Evaluator valueAt(lookUp(table, key, 6));
    for (Bits point = 0; point < 256; ++point)
      if (std::optional<Term> entry = entries[point / 4])
        ASSERT_EQ(valueAt(point), evaluate(*entry, point)) << round;
  }
}

TEST_F(TermTest, AWrongGuessEndsInUnknownEvenBeforeARefutation) {
  // The guess sees bits 0 to 2 alone, and so misses bit 3.
  proof.normalise(field(proof.point(), 0, 4), 3, proof.constant(1));
  try {
    proof.refute(Fault::WrongValue, "built on sand", {});
  } catch (const Stop &stop) {
    EXPECT_EQ(stop.verdict.status, Verdict::Status::Unknown);
  }
}

} // namespace
} // namespace relayout::smt
