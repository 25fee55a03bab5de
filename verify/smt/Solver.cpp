// Terms reach Z3 one bit at a time, as bit-vectors of width 1. Its rewriter
// flattens and cancels XORs of those, which settles an identity between affine
// maps at once; a SAT solver would have to enumerate the inputs.

#include "relayout/verify/smt/Solver.h"

#include "relayout/verify/smt/Context.h"

namespace relayout::smt {
namespace {

using Kind = Node::Kind;
using std::chrono::milliseconds;

[[noreturn]] void giveUp(std::string reason, bool timedOut = false) {
  throw Stop{{.message = std::move(reason), .timedOut = timedOut}};
}

z3::expr apply(Operator kind, const z3::expr &left, const z3::expr &right) {
  auto asBit = [&](const z3::expr &holds) {
    return ite(holds, left.ctx().bv_val(1, 1), left.ctx().bv_val(0, 1));
  };
  switch (kind) {
  case Operator::Add:
    return left + right;
  case Operator::Sub:
    return left - right;
  case Operator::Mul:
    return left * right;
  case Operator::UDiv:
    return udiv(left, right);
  case Operator::URem:
    return urem(left, right);
  case Operator::And:
    return left & right;
  case Operator::Or:
    return left | right;
  case Operator::Shl:
    return shl(left, right);
  case Operator::LShr:
    return lshr(left, right);
  case Operator::AShr:
    return ashr(left, right);
  case Operator::ULt:
    return asBit(ult(left, right));
  case Operator::SLt:
    return asBit(left < right);
  default:
    llvm_unreachable("Xor, Eq and Ne have Nodes of their own");
  }
}

} // namespace

class Solver::Encoding {
public:
  explicit Encoding(SolverPool *pool) : lease(pool) {}

  std::optional<Bits> counterexample(ArrayRef<Term> claims,
                                     milliseconds timeout,
                                     llvm::raw_ostream *queries) {
    z3::expr_vector failures(context);
    for (Term claim : claims)
      failures.push_back(bit(claim, 0) == zero);
    z3::solver solver = tactic.mk_solver();
    solver.add(mk_or(failures));
    z3::check_result result = solve(solver, "QF_BV", timeout, queries);
    if (result == z3::unsat)
      return std::nullopt;
    if (result == z3::unknown) {
      std::string reason = solver.reason_unknown();
      giveUp("Z3 gave up: " + reason,
             reason == "timeout" || reason == "canceled");
    }
    z3::model model = solver.get_model();
    Bits point = 0;
    for (unsigned i = 0; i < 64; ++i)
      point |= Bits(eq(model.eval(variable(i), true), one)) << i;
    return point;
  }

private:
  z3::expr variable(unsigned index) {
    return context.bv_const(("x" + std::to_string(index)).c_str(), 1);
  }

  z3::expr exclusiveOr(const z3::expr &left, const z3::expr &right) {
    if (Z3_ast(left) == Z3_ast(zero))
      return right;
    return Z3_ast(right) == Z3_ast(zero) ? left : left ^ right;
  }

  z3::expr bit(Term term, unsigned index) {
    bool inverted = term.constant >> index & 1;
    if (!(term.node->support >> index & 1))
      return inverted ? one : zero;
    std::pair key(term.node, index);
    auto known = bits.find(key);
    if (known == bits.end())
      known = bits.try_emplace(key, translate(*term.node, index)).first;
    return inverted ? known->second ^ one : known->second;
  }

  z3::expr translate(const Node &node, unsigned index) {
    auto [first, second, third] = node.operands;
    z3::expr result = zero;
    switch (node.kind) {
    case Kind::Zero:
      return zero;
    case Kind::Point:
      return variable(index);
    case Kind::Linear:
      for (auto [input, column] : llvm::enumerate(node.matrix))
        if (column >> index & 1)
          assign(result, exclusiveOr(result, bit(first, input)));
      return result;
    case Kind::Xor:
      return exclusiveOr(bit(first, index), bit(second, index));
    case Kind::Choice:
      return ite(bit(first, 0) == one, bit(second, index), bit(third, index));
    case Kind::NonZero:
      for (Bits rest = first.support(); rest; rest &= rest - 1)
        assign(result, result | bit(first, std::countr_zero(rest)));
      return result;
    case Kind::Arithmetic:
      return arithmetic(node).extract(index, index);
    }
    llvm_unreachable("unknown kind");
  }

  /// At the least width that holds both operands and the result.
  z3::expr arithmetic(const Node &node) {
    if (auto known = results.find(&node); known != results.end())
      return known->second;
    Term left = node.operands[0];
    Term right = node.operands[1];
    unsigned width =
        node.arithmetic == Operator::SLt
            ? 32
            : std::bit_width(left.support() | right.support() | node.support);
    auto vectorOf = [&](Term term) {
      z3::expr vector = bit(term, 0);
      for (unsigned index = 1; index < width; ++index)
        assign(vector, concat(bit(term, index), vector));
      return vector;
    };
    z3::expr result = apply(node.arithmetic, vectorOf(left), vectorOf(right));
    results.try_emplace(&node, result);
    return result;
  }

  Context lease;
  z3::context &context = *lease;
  // Not "sat", which costs some milliseconds a query however small.
  z3::tactic tactic = z3::tactic(context, "simplify") &
                      z3::tactic(context, "bit-blast") &
                      z3::tactic(context, "smt");
  z3::expr zero = context.bv_val(0, 1);
  z3::expr one = context.bv_val(1, 1);
  llvm::DenseMap<std::pair<const Node *, unsigned>, z3::expr> bits;
  llvm::DenseMap<const Node *, z3::expr> results;
};

Solver::Solver(const ProofOptions &options)
    : options(options), start(std::chrono::steady_clock::now()) {}

Solver::~Solver() = default;

milliseconds Solver::checkDeadline() const {
  auto spent = std::chrono::steady_clock::now() - start;
  milliseconds left =
      options.timeout - std::chrono::duration_cast<milliseconds>(spent);
  if (left.count() <= 0)
    giveUp(formatted("no answer within {0} ms", options.timeout.count()),
           /*timedOut=*/true);
  return left;
}

std::optional<Bits> Solver::counterexample(ArrayRef<Term> claims) {
  try {
    if (!encoding)
      encoding = std::make_unique<Encoding>(options.solvers);
    return encoding->counterexample(claims, checkDeadline(), options.queries);
  } catch (const z3::exception &exception) {
    giveUp(std::string("Z3 failed: ") + exception.msg());
  }
}

} // namespace relayout::smt
