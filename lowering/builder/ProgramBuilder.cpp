#include "relayout/lowering/builder/ProgramBuilder.h"

namespace relayout {

SelectorVariation::SelectorVariation(BitMatrix threadColumns)
    : columns(std::move(threadColumns)) {
  for (auto [bit, column] : llvm::enumerate(columns)) {
    if (!column)
      continue;
    isBinary &= !flip || flip == column;
    flip = column;
    parityMask |= unitVector(bit);
  }
}

ProgramBuilder::ProgramBuilder(const Transfer &transfer,
                               ArrayRef<ParameterRange> parameters) {
  program.target = &transfer.target();
  program.threads = transfer.threads();
  program.ctas = transfer.ctas();
  program.parameters.assign(parameters.begin(), parameters.end());

  auto addField = [&](uint32_t alignment, uint32_t limit) {
    unsigned shift = std::countr_zero(alignment);
    fields.push_back({newIndex(), shift, std::countr_zero(limit) - shift});
    return fields.back().source;
  };
  append(op::ThreadId{addField(1, program.threads)});
  append(op::CtaId{addField(1, program.ctas)});
  for (auto [number, range] : llvm::enumerate(parameters))
    append(op::Parameter{addField(range.alignment, range.limit),
                         unsigned(number)});
}

void ProgramBuilder::append(Op op, std::optional<Index> guard) {
  program.instructions.push_back({std::move(op), guard});
}

Word ProgramBuilder::newWord() {
  recipes.emplace_back();
  return Word(program.numWords++);
}

template <typename Result, typename... Operands>
Word ProgramBuilder::appendWord(Operands... operands) {
  Word result = newWord();
  append(Result{result, operands...});
  return result;
}

Index ProgramBuilder::constant(uint32_t value) {
  auto [entry, isNew] = constants.try_emplace(value);
  if (isNew)
    append(op::Constant{entry->second = newIndex(), value});
  return entry->second;
}

Index ProgramBuilder::arithmetic(Operator kind, Index left, Index right) {
  auto [entry, isNew] = expressions.try_emplace({kind, left, right});
  if (isNew)
    append(op::Arithmetic{entry->second = newIndex(), kind, left, right});
  return entry->second;
}

// Matrix entries on one diagonal take a mask and a shift together. The rest
// take a multiplication for each column.
void ProgramBuilder::appendTerms(const Field &field, Columns columns,
                                 SmallVector<Index, 8> &terms) {
  auto shifted = [&](uint32_t mask, int distance) {
    Index bits = arithmetic(Operator::And, field.source, mask << field.shift);
    distance -= int(field.shift);
    if (!distance)
      return bits;
    return arithmetic(distance > 0 ? Operator::Shl : Operator::LShr, bits,
                      std::abs(distance));
  };

  constexpr int centre = 32;
  std::array<uint32_t, 2 * centre> diagonals{};
  for (auto [bit, column] : llvm::enumerate(columns))
    for (Bits rest = column; rest; rest &= rest - 1)
      diagonals[centre + std::countr_zero(rest) - bit] |= unitVector(bit);

  for (auto [diagonal, mask] : llvm::enumerate(diagonals))
    if (std::popcount(mask) > 1)
      terms.push_back(shifted(mask, int(diagonal) - centre));

  for (auto [bit, column] : llvm::enumerate(columns)) {
    uint32_t lone = 0;
    for (Bits rest = column; rest; rest &= rest - 1)
      if (diagonals[centre + std::countr_zero(rest) - bit] == unitVector(bit))
        lone |= rest & -rest;
    if (!lone)
      continue;
    int lowest = std::countr_zero(lone);
    if (std::has_single_bit(lone)) {
      terms.push_back(shifted(unitVector(bit), lowest - int(bit)));
      continue;
    }
    int place = std::min<int>(lowest, bit + field.shift);
    terms.push_back(arithmetic(Operator::Mul,
                               shifted(unitVector(bit), place - int(bit)),
                               lone >> place));
  }
}

ThreadFunction ProgramBuilder::linear(Columns columns) {
  ThreadFunction function;
  for (Bits column : columns)
    function.support |= column;
  SmallVector<Index, 8> terms;
  for (const Field &field : fields) {
    Columns part = columns.take_front(field.count);
    appendTerms(field, part, terms);
    columns = columns.drop_front(part.size());
  }
  for (Index term : terms)
    function.value = function.value
                         ? arithmetic(Operator::Xor, *function.value, term)
                         : term;
  return function;
}

Index ProgramBuilder::affine(const ThreadFunction &function, uint32_t offset) {
  if (!function.value)
    return constant(offset);
  return offset ? arithmetic(Operator::Xor, *function.value, offset)
                : *function.value;
}

Index ProgramBuilder::parityOf(Bits mask) {
  auto [entry, isNew] = parities.try_emplace(mask);
  if (isNew) {
    // Any one bit will do as the result; the lowest needs no shift.
    BitMatrix columns;
    for (Bits rest = mask; rest; rest >>= 1)
      columns.push_back(rest & 1 ? Bits(1) << std::countr_zero(mask) % 32 : 0);
    entry->second = affine(linear(columns), 0);
  }
  return entry->second;
}

uint32_t ProgramBuilder::spell(uint16_t selector) const {
  if (!program.target->isAmd())
    return selector;
  uint32_t bytes = 0;
  for (unsigned place = 0; place < 4; ++place)
    bytes |= (selector >> 4 * place & 7U) << 8 * place;
  return bytes;
}

Words ProgramBuilder::inputs(unsigned count) {
  Words words;
  for (unsigned number = 0; number < count; ++number)
    words.push_back(appendWord<op::Input>(number));
  return words;
}

// Reads through the gathers that made the operands in the set `operands`, if
// that leaves at most two words to read. This is what spares the half of an
// exchange that stays in its thread a select of its own.
std::optional<ProgramBuilder::Recipe>
ProgramBuilder::bypass(const Recipe &recipe, unsigned operands) const {
  std::array<const Recipe *, 2> inner{};
  for (unsigned side : {0, 1}) {
    if (!(operands >> side & 1))
      continue;
    const std::optional<Recipe> &made =
        recipes[uint32_t(recipe.operands[side])];
    if (!made || (made->parityMask && made->parityMask != recipe.parityMask))
      return std::nullopt;
    inner[side] = &*made;
  }

  Recipe result{{}, {0, 0}, recipe.parityMask};
  unsigned numLeaves = 0;
  for (unsigned odd : {0, 1}) {
    for (unsigned place = 0; place < 16; place += 4) {
      unsigned digit = recipe.selectors[odd] >> place & 7;
      Word leaf = recipe.operands[digit / 4];
      if (const Recipe *made = inner[digit / 4]) {
        digit = made->selectors[odd] >> 4 * (digit % 4) & 7;
        leaf = made->operands[digit / 4];
      }
      if (!numLeaves)
        result.operands.fill(leaf), numLeaves = 1;
      if (numLeaves == 1 && leaf != result.operands[0])
        result.operands[numLeaves++] = leaf;
      if (!llvm::is_contained(result.operands, leaf))
        return std::nullopt;
      result.selectors[odd] |= ((leaf != result.operands[0]) * 4 + digit % 4)
                               << place;
    }
  }
  return result;
}

Word ProgramBuilder::emit(const Recipe &recipe) {
  auto [low, high] = recipe.operands;
  auto [even, odd] = recipe.selectors;
  auto wholeWord = [&](uint16_t selector) -> std::optional<Word> {
    if (selector != takeLow && selector != takeHigh)
      return std::nullopt;
    return selector == takeLow ? low : high;
  };

  Word result;
  if (wholeWord(even) && wholeWord(odd)) {
    if (wholeWord(even) == wholeWord(odd))
      return *wholeWord(even);
    result = appendWord<op::Select>(parityOf(recipe.parityMask),
                                    *wholeWord(odd), *wholeWord(even));
  } else if (even == odd) {
    result = appendWord<op::Permute>(low, high, constant(spell(even)));
  } else {
    auto [entry, isNew] = binarySelectors.try_emplace(
        {recipe.parityMask, uint32_t(even) << 16 | odd});
    if (isNew)
      append(op::SelectIndex{entry->second = newIndex(),
                             parityOf(recipe.parityMask), constant(spell(odd)),
                             constant(spell(even))});
    result = appendWord<op::Permute>(low, high, entry->second);
  }
  recipes.back() = recipe;
  return result;
}

Word ProgramBuilder::gather(Word low, Word high, uint16_t selector,
                            const SelectorVariation &variation) {
  if (!variation.isBinary) {
    BitMatrix columns = variation.columns;
    for (Bits &column : columns)
      column = spell(column);
    return appendWord<op::Permute>(low, high,
                                   affine(linear(columns), spell(selector)));
  }
  if (!variation.flip && selector == takeLow)
    return low;
  Recipe recipe{{low, high},
                {selector, uint16_t(selector ^ variation.flip)},
                variation.parityMask};
  for (unsigned operands : {0b11, 0b01, 0b10})
    if (std::optional<Recipe> shorter = bypass(recipe, operands))
      return emit(*shorter);
  return emit(recipe);
}

Word ProgramBuilder::shuffle(op::Shuffle::Mode mode, Word value, Index lane) {
  return appendWord<op::Shuffle>(mode, value, lane);
}

Word ProgramBuilder::moveLanes(op::MoveLanes::Kind kind, Word value,
                               uint64_t control) {
  return appendWord<op::MoveLanes>(kind, value, control);
}

std::pair<Word, Word> ProgramBuilder::swapLanes(unsigned laneBit, Word first,
                                                Word second) {
  op::SwapLanes swap{newWord(), newWord(), laneBit, first, second};
  append(swap);
  return {swap.firstResult, swap.secondResult};
}

Word ProgramBuilder::moveMatrix(Word value) {
  return appendWord<op::MoveMatrix>(value);
}

AccessWords ProgramBuilder::load(const Access &access,
                                 std::optional<Index> guard,
                                 ArrayRef<Word> otherwise) {

  AccessWords results;
  while (results.size() < access.words())
    results.push_back(newWord());
  append(op::Load{results, access, AccessWords(otherwise)}, guard);
  return results;
}

void ProgramBuilder::store(const Access &access, ArrayRef<Word> values,
                           std::optional<Index> guard) {

  append(op::Store{access, AccessWords(values)}, guard);
}

void ProgramBuilder::barrier(Scope scope) { append(op::Barrier{scope}); }

void ProgramBuilder::requireAlignment(uint32_t bytes) {
  program.sharedAlignment = std::max(program.sharedAlignment, bytes);
}

void ProgramBuilder::useScratch(uint32_t bytes) {
  program.scratchBytes = std::max(program.scratchBytes, bytes);
  // A neighbour may share the scratch out among the warps in any other way.
  program.entryBarrier = program.exitBarrier = Scope::Cta;
}

Program ProgramBuilder::finish(Words outputs) && {
  program.outputs = std::move(outputs);
  removeDeadCode(program);
  return std::move(program);
}

} // namespace relayout
