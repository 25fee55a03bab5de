#include "relayout/verify/kernel/Path.h"

#include "relayout/verify/kernel/Encoding.h"

namespace relayout::ptx {

using std::chrono::milliseconds;

/// Of a way that may be impossible, which it does no harm to follow.
constexpr milliseconds briefly{25};

struct Path::Solver {
  Solver(const Terms &terms, SolverPool *pool)
      : lease(pool), encoding(*lease, terms), facts(*lease) {}

  z3::expr leftOf(const Relation &relation) {
    return encoding.of(relation.left.value, relation.left.thread, 64);
  }

  z3::expr of(const Relation &relation) {
    const auto &[kind, left, right, a, b, distance] = relation;
    auto number = [&](uint64_t value) { return context.bv_val(value, 64); };
    auto byteOf = [&](const Sample &sample, uint64_t byte) {
      return encoding.of(sample.value, sample.thread, 8 * byte + 8)
          .extract(8 * byte + 7, 8 * byte);
    };
    switch (kind) {
    case Relation::Is:
      return encoding.holds(left.value, left.thread) == context.bool_val(a);
    case Relation::Disagree:
      return encoding.holds(left.value, left.thread) !=
             encoding.holds(right.value, right.thread);
    case Relation::BytesDiffer:
      return byteOf(left, a) != byteOf(right, b);
    case Relation::Overlap:
      return ult(encoding.of(right.value, right.thread, 64) - leftOf(relation) +
                     number(b - 1),
                 number(a + b - 1));
    case Relation::Reaches:
      return uge(leftOf(relation), number(a));
    case Relation::IsOff:
      return (leftOf(relation) & number(a - 1)) != 0;
    }
    llvm_unreachable("every kind is handled");
  }

  smt::Context lease;
  z3::context &context = *lease;
  Encoding encoding;
  z3::expr_vector facts;
};

Path::Path(const Terms &terms, Decisions &decisions,
           const ProofOptions &options, Interpreter::Deadline deadline)
    : terms(terms), decisions(decisions), options(options), deadline(deadline) {
  for (unsigned number = 0; number < Example::count; ++number)
    examples.emplace_back(Example(terms, number), 0);
}
Path::~Path() = default;

uint64_t Path::nameOf(const Scenario &scenario) const {
  uint64_t name = 0;
  for (const auto &[kind, left, right, a, b, distance] : scenario) {
    auto of = [&](const Sample &sample) {
      return kind == Relation::Overlap
                 ? distance
                 : mix(terms.nameOf({sample.value.term})[sample.thread],
                       sample.value.offset[sample.thread]);
    };
    for (uint64_t part : {uint64_t(kind), of(left), of(right), a, b})
      name = mix(name, part);
  }
  return name;
}

std::optional<Field> Path::missingParameter() const {
  for (const Relation &fact : facts)
    if (std::optional<Field> missing = missingFrom(fact.left.value))
      return missing;
  return std::nullopt;
}

/// Makes a Yes a Maybe if the data that Z3 found may not be possible.
void Path::qualify(Answer &answer, const Scenario &scenario) const {
  for (const Relation &relation : llvm::concat<const Relation>(scenario, facts))
    for (const Value *value : {&relation.left.value, &relation.right.value}) {
      answer.isOfLoop |= dependenceOf(*value) & OnLoop;
      // To store what nobody has given is no fault of the launch.
      if (relation.kind != Relation::BytesDiffer && !answer.missing)
        answer.missing = missingFrom(*value);
      if (const Term *guess =
              answer.doubt.empty() ? blame(*value, OnGuess) : nullptr)
        answer.doubt = guess->dependsOn & OnLoop
                           ? formatted("it depends on a guess at the "
                                       "iterations of the loop at line {}",
                                       guess->step->statement->line)
                           : formatted("it depends on a value from {}, which "
                                       "is not followed exactly",
                                       guess->step->statement->place());
    }
  if (answer.missing || !answer.doubt.empty())
    answer.kind = Answer::Maybe;
}

static bool holdsIn(Example &example, const Relation &relation) {
  const auto &[kind, left, right, a, b, distance] = relation;
  auto of = [&](const Sample &sample, unsigned bits) {
    return example.of(sample.value, sample.thread, bits);
  };
  switch (kind) {
  case Relation::Is:
    return of(left, 1) == a;
  case Relation::Disagree:
    return of(left, 1) != of(right, 1);
  case Relation::BytesDiffer:
    return of(left, 8 * a + 8) >> 8 * a != of(right, 8 * b + 8) >> 8 * b;
  case Relation::Overlap:
    return of(right, 64) - of(left, 64) + b - 1 < a + b - 1;
  case Relation::Reaches:
    return of(left, 64) >= a;
  case Relation::IsOff:
    return of(left, 64) % a;
  }
  llvm_unreachable("every kind is handled");
}

std::optional<Answer> Path::tryExamples(ArrayRef<const Scenario *> scenarios) {
  for (auto each = examples.begin(); each != examples.end();) {
    auto &[example, shown] = *each;
    auto holds = [&](const Relation &relation) {
      return holdsIn(example, relation) && !example.isSpoilt;
    };
    if (!llvm::all_of(
            ArrayRef(facts).drop_front(std::exchange(shown, facts.size())),
            holds)) {
      each = examples.erase(each);
      continue;
    }
    for (auto [number, scenario] : llvm::enumerate(scenarios)) {
      if (!llvm::all_of(*scenario, holds))
        continue;
      Answer answer{.scenario = unsigned(number)};
      if (!scenario->empty())
        answer.value = example.of(scenario->back().left.value,
                                  scenario->back().left.thread, 64);
      answer.position = example.position;
      qualify(answer, *scenario);
      return answer;
    }
    ++each;
  }
  return std::nullopt;
}

void Path::checkDeadline() const {
  if (std::chrono::steady_clock::now() > deadline)
    throw Interpreter::TimedOut();
}

Answer Path::solve(ArrayRef<const Scenario *> scenarios,
                   milliseconds patience) {
  checkDeadline();
  if (std::optional<Answer> answer = tryExamples(scenarios))
    return *answer;
  if (!solver)
    solver = std::make_unique<Solver>(terms, options.solvers);
  z3::context &context = solver->context;
  for (const Relation &fact : ArrayRef(facts).drop_front(solver->facts.size()))
    solver->facts.push_back(solver->of(fact));
  z3::expr_vector alternatives(context);
  for (const Scenario *scenario : scenarios) {
    z3::expr_vector all(context);
    for (const Relation &relation : *scenario)
      all.push_back(solver->of(relation));
    alternatives.push_back(mk_and(all));
  }

  z3::solver query =
      (z3::tactic(context, "simplify") & z3::tactic(context, "smt"))
          .mk_solver();
  query.add(solver->facts);
  query.add(mk_or(alternatives));
  for (const auto &[term, variable] : solver->encoding.inputs)
    if (term->tag)
      query.add(ult(variable, context.bv_val(term->tag, term->bits)));
  auto left = std::chrono::ceil<milliseconds>(deadline -
                                              std::chrono::steady_clock::now());
  z3::check_result result =
      smt::solve(query, "QF_UFBV", std::min(left, patience), options.queries);
  if (result == z3::unsat)
    return {Answer::No};
  checkDeadline();
  if (result == z3::unknown)
    return {.kind = Answer::Maybe,
            .doubt = "Z3 gave up: " + query.reason_unknown(),
            .isOfLoop = true};

  Answer answer;
  z3::model model = query.get_model();
  while (answer.scenario + 1 < scenarios.size() &&
         !model.eval(alternatives[answer.scenario], true).is_true())
    ++answer.scenario;
  const Scenario &found = *scenarios[answer.scenario];
  if (!found.empty())
    answer.value =
        model.eval(solver->leftOf(found.back()), true).get_numeral_uint64();
  for (const auto &[term, variable] : solver->encoding.inputs)
    if (term->dependsOn & OnGrid)
      answer.position[std::countr_zero(term->dependsOn)] =
          model.eval(variable, true).get_numeral_uint();
  qualify(answer, found);
  return answer;
}

Answer Path::allows(ArrayRef<Scenario> scenarios, milliseconds patience) {
  std::deque<Scenario> open;
  std::vector<unsigned> numbers;
  std::set<uint64_t> names;
  for (auto [number, scenario] : llvm::enumerate(scenarios)) {
    Scenario unknown;
    bool fails = false;
    for (const Relation &relation : scenario)
      if (uint64_t truth =
              relation.kind == Relation::Is
                  ? Terms::truthOf(relation.left.value)[relation.left.thread]
                  : 2;
          truth == 2)
        unknown.push_back(relation);
      else
        fails |= truth != relation.a;
    if (!fails && unknown.empty() && facts.empty())
      return {.scenario = unsigned(number)};
    if (uint64_t name = fails ? 0 : nameOf(unknown);
        !fails && !impossible.contains(name) && names.insert(name).second) {
      open.push_back(std::move(unknown));
      numbers.push_back(number);
    }
  }
  // A fault usually shows in the first few, which are quicker to solve alone.
  for (size_t first = 0, count = 1; first < open.size();
       first += count, count = std::min<size_t>(8 * count, 256)) {
    std::vector<const Scenario *> some;
    for (size_t each = first; each < std::min(first + count, open.size());
         ++each)
      some.push_back(&open[each]);
    if (Answer answer = solve(some, patience); answer.kind != Answer::No) {
      answer.scenario = numbers[first + answer.scenario];
      return answer;
    }
  }
  impossible.merge(names);
  return {Answer::No};
}

bool Path::decide(const Value &predicate, unsigned thread,
                  std::optional<bool> only) {
  auto going = [&](bool way) {
    return Relation{Relation::Is, {predicate, thread}, {}, way};
  };
  if (decided == decisions.size()) {
    auto isOpen = [&](bool way) {
      return only != !way &&
             allows(Scenario{going(way)}, briefly).kind != Answer::No;
    };
    bool canFail = isOpen(false), canHold = (!canFail && !only) || isOpen(true);
    if (!canFail && !canHold)
      throw Impossible();
    decisions.emplace_back(canHold, canHold && canFail);
  }
  bool way = decisions[decided++].first;
  facts.push_back(going(way));
  return way;
}

void Path::assume(const Value &predicate, const Threads &threads) {
  PerThread names = terms.nameOf(predicate);
  std::set<uint64_t> seen;
  for (unsigned thread : threads.set_bits())
    if (Terms::truthOf(predicate)[thread] != 1 &&
        seen.insert(names[thread]).second)
      facts.push_back(Relation::holds(predicate, thread));
}

} // namespace relayout::ptx
