#include "relayout/verify/ptx/interpret/Terms.h"

namespace relayout::ptx {

using Family = Operation::Family;
using Meaning = Operation::Meaning;

static bool isSharedBase(const Value &value) {
  return isKind(value, Term::Base) &&
         value.term->region->kind == Region::Shared;
}

Value Terms::anonymous() {
  static const Term term{.kind = Term::Anonymous, .dependsOn = OnGuess};
  return {&term};
}

Value Terms::make(Term term) {
  bytesHeld += sizeof(Term) + term.bytes.size() * sizeof(StoredByte);
  for (const Value &operand : term.operands)
    bytesHeld += sizeof(Value) + (operand.offset.isUniform() ? 0 : 8 * threads);
  forEachOperand(
      term, [&](const Term &operand) { term.dependsOn |= operand.dependsOn; });
  if (!term.knownBits.getBitWidth())
    term.knownBits = llvm::KnownBits(term.bits);
  term.id = all.size();
  term.step = step;
  Term &kept = all.emplace_back(std::move(term));
  if (kept.kind == Term::Base ||
      (kept.bits == 64 &&
       (kept.kind == Term::Load || kept.kind == Term::Forwarded)))
    kept.root = kept.root ? kept.root : &kept;
  return {&kept};
}

Value Terms::baseOf(Region &region, unsigned view) {
  const Term *&base = bases[{&region, view}];
  if (!base)
    base = make({.kind = Term::Base, .view = uint8_t(view), .region = &region})
               .term;
  return {base};
}

Value Terms::unknown(unsigned bits, PerThread classes) {
  return make({.kind = Term::Unknown,
               .bits = uint8_t(bits),
               .dependsOn = OnGuess,
               .operands = {known(std::move(classes))}});
}

Value Terms::guess(unsigned bits, PerThread classes, const Term *root) {
  return make({.kind = Term::Unknown,
               .bits = uint8_t(bits),
               .dependsOn = OnGuess | OnLoop,
               .root = root,
               .operands = {known(std::move(classes))}});
}

Value Terms::unknownInEach(unsigned bits) {
  return unknown(bits, tabulate([](unsigned thread) { return thread; }));
}

PerThread Terms::addressOf(const Term &base) const {
  uint64_t address = Placement::firstAddress + base.region->start +
                     (base.view & Term::Generic ? Placement::genericWindow : 0);
  if (threads == threadsPerCta)
    return address;
  return tabulate([&](unsigned thread) {
    return address + (uint64_t(thread / threadsPerCta) << Placement::ctaShift);
  });
}

Value Terms::plus(const Value &value, const PerThread &offset,
                  unsigned bits) const {
  if (offset.isZero() || isKind(value, Term::Anonymous))
    return value;
  auto add = [&, mask = lowMask(bits)](unsigned thread) {
    return (value.offset[thread] + offset[thread]) & mask;
  };
  return {value.term, value.offset.isUniform() && offset.isUniform()
                          ? add(0)
                          : tabulate(add)};
}

Value Terms::applyToKnown(const Operation &operation,
                          ArrayRef<Value> sources) const {
  auto evaluate = [&](unsigned thread) {
    Integers integers{};
    for (size_t i = 0; i < sources.size(); ++i)
      integers[i] = sources[i].offset[thread];
    return operation.evaluate(integers);
  };
  bool isUniform = llvm::all_of(
      sources, [](const Value &source) { return source.offset.isUniform(); });
  return known(isUniform ? evaluate(0) : tabulate(evaluate));
}

/// Of two pointers that are added, one is really an integer.
static const Term *likelierRoot(const Term *first, const Term *second) {
  auto rank = [](const Term *root) {
    return !root                      ? 0
           : root->kind != Term::Base ? 1
                                      : 2 * root->region->isSurelyPointer + 1;
  };
  if (first && second && rank(first) == rank(second) && first != second)
    return nullptr;
  return rank(first) >= rank(second) ? first : second;
}

static const Term *rootOf(const Value &value) {
  return value.term ? value.term->root : nullptr;
}

static bool isChoiceOfBuffers(const Value &value) {
  return isKind(value, Term::Choice) && !value.term->root &&
         llvm::all_of(ArrayRef(value.term->operands).take_front(2),
                      [](const Value &side) {
                        return rootOf(side) && rootOf(side)->kind == Term::Base;
                      });
}

Value Terms::sum(const Operation &operation, const Value &left,
                 const Value &right) {
  bool subtracts = operation.meaning == Meaning::Subtract;
  // Where threads have pointers to different buffers, the choice stays
  // outermost.
  if (!subtracts && right.term && isChoiceOfBuffers(left)) {
    ArrayRef<Value> sides = left.term->operands;
    return plus(choose(sides[2], sum(operation, sides[0], right),
                       sum(operation, sides[1], right), operation.result.bits),
                left.offset, operation.result.bits);
  }
  Value result =
      subtracts ? applyToKnown(operation, {left, right})
                : plus(known(left.offset), right.offset, operation.result.bits);
  if (!right.term || (!subtracts && !left.term))
    result.term = left.term ? left.term : right.term;
  else if (!subtracts || left.term != right.term ||
           (left.term->view & Term::Mapped))
    return plus(node(operation, {{left.term}, {right.term}}), result.offset,
                operation.result.bits);
  return result;
}

/// For operations that give the same on offsets as on pointers, wherever the
/// region lies.
std::optional<Value> Terms::applyToPointers(const Operation &operation,
                                            ArrayRef<Value> sources,
                                            const Threads &active) {
  const Value *pointer = &sources.front(), *other = &sources.back();
  auto isSmall = [&](const Value &value) {
    return value.offset.allOf(
        active, [](uint64_t offset) { return offset < unitVector(30); });
  };
  // An address fits in 32 bits unless it is global or generic. Widening it must
  // not wrap.
  if (operation.meaning == Meaning::Convert && isKind(*pointer, Term::Base) &&
      pointer->term->region->kind != Region::Global &&
      !(pointer->term->view & Term::Generic) &&
      std::min(operation.result.bits, operation.operands[0].bits) >= 32 &&
      (operation.result.bits == 32 || isSmall(*pointer)))
    return Value{pointer->term, applyToKnown(operation, sources).offset};
  if (sources.size() != 2)
    return std::nullopt;

  if (operation.family == Family::Compare && pointer->term == other->term &&
      !(pointer->term->view & Term::Mapped)) {
    const Term *root = pointer->term->root;
    bool cannotWrap = root && root->kind == Term::Base &&
                      root->region->isSurelyPointer && isSmall(*pointer) &&
                      isSmall(*other);
    if (cannotWrap || operation.outcomes() == 2 || operation.outcomes() == 5)
      return applyToKnown(operation, sources);
  }
  if (!pointer->term)
    std::swap(pointer, other);
  if (operation.family != Family::Logic || other->term ||
      !isKind(*pointer, Term::Base))
    return std::nullopt;
  // The bits above the alignment must all be kept, or all be cleared.
  uint64_t high =
      ~(pointer->term->region->alignment - 1) & lowMask(operation.result.bits);
  auto turnsHighInto = [&](uint64_t wanted) {
    return other->offset.allOf(active, [&](uint64_t mask) {
      return (operation.evaluate({high, mask}) & high) == wanted &&
             !(operation.evaluate({0, mask}) & high);
    });
  };
  if (turnsHighInto(high))
    return Value{pointer->term, applyToKnown(operation, sources).offset};
  return turnsHighInto(0) ? std::optional(applyToKnown(operation, sources))
                          : std::nullopt;
}

std::optional<Value> Terms::applyToPlaced(const Operation &operation,
                                          ArrayRef<Value> sources) {
  if (!placesShared || !llvm::all_of(sources, [](const Value &each) {
        return !each.term || isSharedBase(each);
      }))
    return std::nullopt;
  usedPlacement = true;
  const Term *base = nullptr;
  SmallVector<Value, 4> integers;
  for (auto [source, type] : llvm::zip(sources, operation.operands)) {
    base = source.term ? source.term : base;
    integers.push_back(plus(known(source.offset),
                            source.term ? addressOf(*source.term) : 0,
                            type.bits));
  }
  Value result = applyToKnown(operation, integers);
  // A swizzle or a rounding leaves it an address in the same array.
  unsigned bits = operation.result.bits;
  if (operation.family != Family::Logic ||
      bits < (base->view & Term::Generic ? 64 : 32))
    return result;
  PerThread start = addressOf(*base);
  return Value{base, tabulate([&](unsigned at) {
                 return (result.offset[at] - start[at]) & lowMask(bits);
               })};
}

// Let x be unknown, and tid below 256. Then (256 * x + tid) >> 4 is
// (256 * x >> 4) + (tid >> 4), since the two have no bit in common. What is not
// known then stays the same in all threads.
std::optional<Value> Terms::applyAboveOffset(const Operation &operation,
                                             ArrayRef<Value> sources) {
  if (sources.size() == 2 && !sources[0].term &&
      (operation.family == Family::Logic ||
       operation.family == Family::Multiply))
    return applyAboveOffset(operation, {sources[1], sources[0]});
  const Value &value = sources.front(), &other = sources.back();
  if (!value.term || sources.size() > 3 ||
      !llvm::all_of(sources.drop_front(), std::mem_fn(&Value::isKnown)))
    return std::nullopt;
  bool isLogic = operation.family == Family::Logic && sources.size() == 2;
  uint64_t low = lowMask(std::min(value.term->knownBits.countMinTrailingZeros(),
                                  operation.operands[0].bits - 1));
  if (!low ||
      (value.offset.isUniform() && (!isLogic || other.offset.isUniform())))
    return std::nullopt;
  SmallVector<Value, 3> highs, lows;
  for (const Value &source : sources) {
    uint64_t own = &source == &value || isLogic ? low : 0,
             common = source.offset[0] & ~own;
    for (unsigned thread = 1;
         thread < (source.offset.isUniform() ? 0 : threads); ++thread)
      if ((source.offset[thread] & ~own) != common)
        return std::nullopt;
    highs.push_back({source.term, common});
    lows.push_back(own ? plus(known(source.offset), -common, 64) : source);
  }
  if (operation.family == Family::Compare) {
    // The low bits do not count in "below 512", nor in "at most 511".
    unsigned outcomes = operation.outcomes();
    bool ignoresLow =
        outcomes == 1 || outcomes == 6
            ? !(other.offset[0] & low)
            : (outcomes == 3 || outcomes == 4) && !(~other.offset[0] & low);
    return ignoresLow ? std::optional(node(operation, highs)) : std::nullopt;
  }
  if (!isLogic && operation.family != Family::Multiply &&
      (operation.family != Family::Move || operation.movedOperands != 1))
    return std::nullopt;
  return plus(node(operation, highs), applyToKnown(operation, lows).offset,
              operation.result.bits);
}

/// The whole that `part` was cut from by an operation of this meaning.
static const Value *wholeOf(const Value &part, Meaning meaning, unsigned bits) {
  bool matches = isKind(part, Term::Apply) && part.offset.isZero() &&
                 part.term->operation->meaning == meaning &&
                 part.term->operation->operands[0].bits == bits;
  return matches ? &part.term->operands[0] : nullptr;
}

/// Undoes the splitting or joining of halves, so that a pointer survives it.
static std::optional<Value> cancelHalves(const Operation &operation,
                                         ArrayRef<Value> sources) {
  unsigned bits = operation.result.bits;
  if (operation.meaning == Meaning::Join) {
    const Value *low = wholeOf(sources[0], Meaning::Convert, bits);
    const Value *high = wholeOf(sources[1], Meaning::UpperHalf, bits);
    if (low && high && low->term == high->term && low->offset == high->offset)
      return *low;
  }
  bool isUpper = operation.meaning == Meaning::UpperHalf;
  if ((isUpper || operation.meaning == Meaning::Convert) &&
      operation.operands[0].bits == 2 * bits &&
      wholeOf(sources[0], Meaning::Join, bits))
    return sources[0].term->operands[isUpper];
  return std::nullopt;
}

Value Terms::apply(const Operation &operation, ArrayRef<Value> sources,
                   const Threads &active) {
  if (llvm::any_of(sources, [](const Value &each) {
        return isKind(each, Term::Anonymous);
      }))
    return anonymous();
  if (operation.meaning == Meaning::Add ||
      operation.meaning == Meaning::Subtract)
    return sum(operation, sources[0], sources[1]);
  if (llvm::all_of(sources, std::mem_fn(&Value::isKnown)))
    return applyToKnown(operation, sources);
  if (std::optional<Value> result = applyToPointers(operation, sources, active))
    return *result;
  if (std::optional<Value> result = applyToPlaced(operation, sources))
    return *result;
  if (std::optional<Value> result = cancelHalves(operation, sources))
    return *result;

  if (std::optional<Value> result = applyAboveOffset(operation, sources))
    return *result;

  Value result = node(operation, sources);
  if (result.term && result.term->truth.allOf(
                         active, [](uint64_t truth) { return truth != 2; }))
    return known(
        tabulate([&](unsigned at) { return result.term->truth[at] == 1; }));
  return result;
}

Value Terms::node(const Operation &operation, ArrayRef<Value> sources) {
  Term term{.kind = Term::Apply,
            .bits = uint8_t(operation.result.bits),
            .operation = &operation,
            .operands = SmallVector<Value, 0>(sources),
            .knownBits = knownBitsOf(operation, sources)};
  if (term.knownBits.isConstant())
    return known(term.knownBits.getConstant().getZExtValue());

  if (operation.meaning == Meaning::Subtract)
    term.root = rootOf(sources[1]) && rootOf(sources[1])->kind == Term::Base
                    ? nullptr
                    : rootOf(sources[0]);
  else if (operation.meaning == Meaning::Add ||
           (operation.family == Family::Logic && sources.size() == 2))
    term.root = likelierRoot(rootOf(sources[0]), rootOf(sources[1]));
  else if (const Term *root = rootOf(sources[0]);
           operation.meaning == Meaning::Convert && root && root->region &&
           root->region->kind == Region::Shared)
    term.root = root;
  if (!isFollowedExactly(operation, sources))
    term.dependsOn |= OnGuess;
  // A pointer may be null or not, but an integer of 64 bits should have been
  // given.
  bool testsForNull =
      operation.family == Family::Compare && sources[1].isAlways(0);
  bool isDistance = operation.meaning == Meaning::Subtract &&
                    rootOf(sources[0]) == rootOf(sources[1]);
  for (const Value &source : sources)
    if (isKind(source, Term::Base) && source.term != term.root &&
        !testsForNull && !isDistance)
      term.dependsOn |=
          source.term->region->isSurelyPointer ? OnGuess : OnMissing;

  if (term.bits == 1 && operation.family == Family::Logic) {
    const PerThread &first = truthOf(sources.front()),
                    &second = truthOf(sources.back());
    uint64_t table[3][3];
    for (unsigned a = 0; a < 3; ++a)
      for (unsigned b = 0; b < 3; ++b) {
        // An uncertain operand is tried as 0 and as 1.
        unsigned ones = 0;
        for (unsigned tried = 0; tried < 4; ++tried)
          ones += operation.evaluate(
              {a == 2 ? tried & 1 : a, b == 2 ? tried >> 1 : b});
        table[a][b] = ones % 4 ? 2 : ones / 4;
      }
    term.truth =
        tabulate([&](unsigned at) { return table[first[at]][second[at]]; });
  }
  return make(std::move(term));
}

Value Terms::choose(const Value &condition, const Value &ifTrue,
                    const Value &ifFalse, unsigned bits) {
  if (condition.isKnown() && condition.offset.isUniform())
    return condition.offset[0] ? ifTrue : ifFalse;
  if (ifTrue.term == ifFalse.term && ifTrue.offset == ifFalse.offset)
    return ifTrue;
  if (isKind(condition, Term::Anonymous) || isKind(ifTrue, Term::Anonymous) ||
      isKind(ifFalse, Term::Anonymous))
    return anonymous();
  if (condition.isKnown() && ifTrue.term == ifFalse.term)
    return {ifTrue.term, tabulate([&](unsigned at) {
              return (condition.offset[at] ? ifTrue : ifFalse).offset[at];
            })};
  // The term of a pointer stays in sight.
  if (ifTrue.term && ifTrue.term == ifFalse.term && ifTrue.term->root)
    return sum(
        operationNamed("add", bits), {ifTrue.term},
        choose(condition, known(ifTrue.offset), known(ifFalse.offset), bits));

  Term term{
      .kind = Term::Choice,
      .bits = uint8_t(bits),
      .operands = {ifTrue, ifFalse, condition},
      .knownBits =
          knownBitsOf(ifTrue, bits).intersectWith(knownBitsOf(ifFalse, bits))};
  if (term.knownBits.isConstant())
    return known(term.knownBits.getConstant().getZExtValue());
  if (rootOf(ifTrue) == rootOf(ifFalse) || isKind(ifFalse, Term::Unset))
    term.root = rootOf(ifTrue);
  else if (isKind(ifTrue, Term::Unset))
    term.root = rootOf(ifFalse);
  if (bits == 1)
    term.truth = tabulate([&](unsigned at) {
      uint64_t chosen = truthOf(condition)[at], yes = truthOf(ifTrue)[at],
               no = truthOf(ifFalse)[at];
      return chosen == 0 ? no : chosen == 1 || yes == no ? yes : 2;
    });
  return make(std::move(term));
}

Value Terms::shuffle(const Value &value, const PerThread &sources,
                     unsigned bits) {
  if (isKind(value, Term::Anonymous))
    return value;
  if (!value.term || isKind(value, Term::Base) || isKind(value, Term::Input))
    return {value.term, value.offset.isUniform()
                            ? value.offset
                            : tabulate([&](unsigned at) {
                                return value.offset[sources[at]];
                              })};
  return make({.kind = Term::Shuffle,
               .bits = uint8_t(bits),
               .root = value.term->root,
               .operands = {value, known(sources)},
               .knownBits = knownBitsOf(value, bits)});
}

Value Terms::halfOf(const Value &value, bool upper) {
  const Operation &half =
      upper ? operationNamed("upper.u64") : conversion(u64Type, 32);
  if (isKind(value, Term::Anonymous))
    return value;
  if (!value.term)
    return applyToKnown(half, value);
  return cancelHalves(half, value)
      .value_or(
          make({.kind = Term::Apply,
                .bits = 32,
                .dependsOn = uint8_t(isKind(value, Term::Base) ? OnGuess : 0),
                .operation = &half,
                .operands = {value}}));
}

Value Terms::both(const Value &first, const Value &second,
                  const Threads &active) {
  static const Operation &conjunction = operationNamed("and.pred");
  return first.isAlways(1)    ? second
         : second.isAlways(1) ? first
                              : apply(conjunction, {first, second}, active);
}

Value Terms::negation(const Value &predicate, const Threads &active) {
  static const Operation &invert = operationNamed("not.pred");
  return apply(invert, predicate, active);
}

} // namespace relayout::ptx
