#include "relayout/verify/prover/Proof.h"

#include "relayout/verify/smt/Tables.h"

namespace relayout::smt {
namespace {

/// Queries have a fixed cost, but a SAT solver slows down on a very large one.
constexpr size_t lemmasPerQuery = 32;
/// Terms are walked recursively, so deeper arithmetic is replaced by its table.
constexpr unsigned maxIndexDepth = 256;

unsigned bitsOf(ParameterRange range) {
  return llvm::Log2_32_Ceil(range.limit / range.alignment);
}

} // namespace

Places::Places(const Program &program)
    : laneBits(program.target->laneBits),
      threadBits(llvm::Log2_32_Ceil(program.threads)),
      ctaBits(llvm::Log2_32_Ceil(program.ctas)), bits(threadBits + ctaBits) {
  for (ParameterRange range : program.parameters)
    bits += bitsOf(range);
}

Term Proof::parameter(unsigned number) const {
  unsigned first = places.threadBits + places.ctaBits;
  for (ParameterRange range : ArrayRef(program.parameters).take_front(number))
    first += bitsOf(range);
  ParameterRange range = program.parameters[number];
  return field(point(), first, bitsOf(range), llvm::Log2_32(range.alignment));
}

Term Proof::exists() const {
  return std::has_single_bit(program.threads)
             ? constant(1)
             : below(thread(), program.threads);
}

std::optional<Bits> Proof::counterexample(Term claim) {
  if (claim.isTrue())
    return std::nullopt;
  auto [answer, isNew] = answers.try_emplace(claim);
  if (isNew)
    answer->second = solver.counterexample(claim);
  return answer->second;
}

void Proof::addLemma(Term claim) {
  if (!claim.isTrue() && knownLemmas.insert(claim).second)
    lemmas.push_back(claim);
}

void Proof::proveLemmas() {
  for (ArrayRef<Term> rest = lemmas; !rest.empty();) {
    ArrayRef<Term> batch = rest.take_front(lemmasPerQuery);
    if (solver.counterexample(batch))
      throw Stop{{Verdict::Status::Unknown, Fault::None,
                  "Z3 rejected a hint, which is a bug in the checker"}};
    rest = rest.drop_front(batch.size());
  }
  lemmas.clear();
}

Term Proof::normalise(Term term, unsigned bits, Term care) {
  if (term.isConstant())
    return term;
  Term &normal = normalForms[{term.node, care}];
  if (!normal.node) {
    checkDeadline();
    Term original{term.node, 0};
    Evaluator valueAt(original);
    Evaluator matters(care);
    auto table = [&](Bits at) -> std::optional<Term> {
      return matters(at) ? std::optional(constant(valueAt(at))) : std::nullopt;
    };
    normal = lookUp(table, point(), bits);
    addLemma(implies(care, equal(original, normal)));
  }
  return normal ^ term.constant;
}

Term Proof::normaliseIndex(Term term) {
  if (term.node->depth > maxIndexDepth)
    return normalise(term);
  Term &normal = normalIndices[term.node];
  if (!normal.node) {
    checkDeadline();
    Term original{term.node, 0};
    Evaluator valueAt(original);
    auto table = [&](Bits at) { return std::optional(constant(valueAt(at))); };
    normal = lookUpAffine(table, point(), places.bits).value_or(original);
    addLemma(equal(original, normal));
  }
  return normal ^ term.constant;
}

void Proof::refute(Fault fault, std::string message, Witness witness) {
  proveLemmas();
  throw Stop{{Verdict::Status::Refuted, fault, std::move(message),
              std::move(witness)}};
}

Witness Proof::witness(Bits point, std::optional<unsigned> instruction,
                       Witness known) const {
  known.threads.push_back(evaluate(thread(), point));
  known.ctas.push_back(evaluate(cta(), point));
  if (!instruction)
    return known;
  known.instructions.push_back(*instruction);
  if (unsigned line = program.instructions[*instruction].line)
    known.lines.push_back(line);
  return known;
}

std::string Proof::describeThread(Bits point) const {
  std::string text = formatted("thread {0}", evaluate(thread(), point));
  if (program.ctas > 1)
    text += formatted(" of CTA {0}", evaluate(cta(), point));
  SmallVector<Bits> origin;
  for (unsigned number = 0; number < program.parameters.size(); ++number)
    origin.push_back(evaluate(parameter(number), point));
  if (!origin.empty())
    text += formatted(" (view at {0})", listed(origin));
  return text;
}

std::string Proof::describeInstruction(unsigned number) const {
  std::string text = formatted("instruction {0}", number);
  if (unsigned line = program.instructions[number].line)
    text += formatted(" (line {0})", line);
  return text;
}

} // namespace relayout::smt
