#include "relayout/verify/ptx/program/ProgramWriter.h"

#include <map>

namespace relayout::ptx {
namespace {

/// What `once` has made; an Arithmetic's key is its Operator.
enum Key : unsigned {
  ConstantKey = 32,
  ThreadKey,
  SelectKey,
  PermuteKey,
  FillerKey,
  ComputedKey
};

} // namespace

ProgramWriter::ProgramWriter(Program &program)
    : program(program), allThreads(program.threads * program.ctas) {
  for (ParameterRange range : program.parameters)
    allThreads *= countValues(range);
}

template <typename Id, typename Make>
Id ProgramWriter::once(std::tuple<unsigned, uint32_t, uint32_t, uint32_t> key,
                       Make make) {
  if (auto found = known.find(key); found != known.end())
    return Id(found->second);
  Id id =
      Id(std::is_same_v<Id, Index> ? program.numIndices++ : program.numWords++);
  append(make(id));
  known[key] = uint32_t(id);
  return id;
}

void ProgramWriter::append(Op op, const Threads &threads) {
  std::optional<Index> guard;
  if (!threads.all())
    guard = condition(threads);
  program.instructions.push_back({std::move(op), guard, line});
}

Index ProgramWriter::constant(uint32_t value) {
  return once<Index>({ConstantKey, value, 0, 0},
                     [&](Index id) { return op::Constant{id, value}; });
}

Index ProgramWriter::arithmetic(Operator kind, Index left, Index right) {
  if ((kind == Operator::Add || kind == Operator::Xor) && left == constant(0))
    return right;
  return once<Index>(
      {unsigned(kind), uint32_t(left), uint32_t(right), 0},
      [&](Index id) { return op::Arithmetic{id, kind, left, right}; });
}

/// For operators that leave `left` as it is when `right` is zero.
Index ProgramWriter::withConstant(Operator kind, Index left, uint32_t right) {
  return right ? arithmetic(kind, left, constant(right)) : left;
}

Index ProgramWriter::threadNumber() {
  Index number = once<Index>({ThreadKey, 0, 0, 0},
                             [](Index id) { return op::ThreadId{id}; });
  unsigned stride = program.threads;
  auto addDigit = [&](Index digit, unsigned count) {
    number = arithmetic(
        Operator::Or, number,
        withConstant(Operator::Shl, digit, std::countr_zero(stride)));
    stride *= count;
  };
  if (program.ctas > 1)
    addDigit(once<Index>({ThreadKey, 1, 0, 0},
                         [](Index id) { return op::CtaId{id}; }),
             program.ctas);
  for (auto [position, range] : llvm::enumerate(program.parameters)) {
    Index value = once<Index>({ThreadKey, 2, position, 0}, [&](Index id) {
      return op::Parameter{id, unsigned(position)};
    });
    addDigit(
        withConstant(Operator::LShr, value, std::countr_zero(range.alignment)),
        countValues(range));
  }
  return number;
}

/// The product of a GF(2) matrix and the thread's number, a diagonal at a time.
Index ProgramWriter::linear(ArrayRef<uint32_t> columns) {
  std::map<int, uint32_t> diagonals;
  for (auto [from, column] : llvm::enumerate(columns))
    for (uint32_t rest = column; rest; rest &= rest - 1)
      diagonals[std::countr_zero(rest) - int(from)] |= 1U << from;
  Index sum = constant(0);
  for (auto [shift, mask] : diagonals) {
    Index number = threadNumber();
    Index bits = arithmetic(Operator::And, number, constant(mask));
    sum = arithmetic(Operator::Xor, sum,
                     withConstant(shift < 0 ? Operator::LShr : Operator::Shl,
                                  bits, std::abs(shift)));
  }
  return sum;
}

/// The table less its first entry, if that is a short sum of parities of the
/// thread's number, each times an integer. A padded, swizzled address is one.
/// The Walsh-Hadamard transform finds the parities and their factors.
std::optional<Index> ProgramWriter::sumOfParities(const PerThread &table) {
  if (!std::has_single_bit(allThreads))
    return std::nullopt;
  std::vector<int64_t> spectrum(allThreads);
  for (auto [thread, value] : llvm::enumerate(spectrum))
    value = int32_t(table[thread]);
  for (unsigned bit = 1; bit < allThreads; bit *= 2)
    for (unsigned low = 0; low < allThreads; low = (low + 1 + bit) & ~bit)
      spectrum[low | bit] =
          std::exchange(spectrum[low], spectrum[low] + spectrum[low | bit]) -
          spectrum[low | bit];

  SmallVector<std::pair<unsigned, uint32_t>, 32> terms;
  for (unsigned mask = 1; mask < allThreads; ++mask) {
    if (!spectrum[mask])
      continue;
    if (2 * spectrum[mask] % allThreads || terms.size() == 32)
      return std::nullopt;
    terms.emplace_back(mask, -2 * spectrum[mask] / allThreads);
  }
  Index sum = constant(0);
  for (auto [mask, factor] : terms) {
    SmallVector<uint32_t, 20> columns;
    for (unsigned rest = mask; rest; rest /= 2)
      columns.push_back(rest % 2);
    Index parity = linear(columns);
    sum = arithmetic(Operator::Add, sum,
                     arithmetic(Operator::Mul, parity, constant(factor)));
  }
  return sum;
}

/// The 2^`bits` entries from `first` on, less the first of them. Taking that
/// off lets equal subtrees be shared, so a sum of fields needs a node for each
/// bit.
Index ProgramWriter::decisionTree(const PerThread &table, unsigned first,
                                  unsigned bits) {
  if (!bits)
    return constant(0);
  unsigned middle = first + (1U << (bits - 1));
  Index low = decisionTree(table, first, bits - 1);
  if (middle >= allThreads)
    return low;
  Index high = decisionTree(table, middle, bits - 1);
  uint32_t step = table[middle] - table[first];
  if (low == high && !step)
    return low;

  auto choose = [&](Index ifSet, Index ifClear) {
    Index number = threadNumber();
    Index bit = arithmetic(Operator::And, number, constant(1U << (bits - 1)));
    return once<Index>(
        {SelectKey, uint32_t(bit), uint32_t(ifSet), uint32_t(ifClear)},
        [&](Index id) { return op::SelectIndex{id, bit, ifSet, ifClear}; });
  };
  if (low != high)
    return choose(withConstant(Operator::Add, high, step), low);
  Index zero = constant(0);
  return arithmetic(Operator::Add, low, choose(constant(step), zero));
}

std::pair<Index, uint32_t> ProgramWriter::address(const PerThread &table) {
  uint32_t origin = table[0];
  if (table.isUniform())
    return {constant(0), origin};
  SmallVector<uint32_t, 20> columns;
  uint32_t varying = 0;
  for (unsigned thread = 1; thread < allThreads; thread *= 2)
    varying |= columns.emplace_back(table[thread] ^ origin);
  for (unsigned thread = 1; thread < allThreads; ++thread)
    if (uint32_t(table[thread] ^ table[thread & (thread - 1)]) !=
        columns[std::countr_zero(thread)]) {
      std::optional<Index> sum = sumOfParities(table);
      return {sum ? *sum : decisionTree(table, 0, columns.size()), origin};
    }
  return {withConstant(Operator::Xor, linear(columns), origin & varying),
          origin & ~varying};
}

Index ProgramWriter::index(const PerThread &table) {
  auto [base, offset] = address(table);
  return withConstant(Operator::Add, base, offset);
}

Index ProgramWriter::condition(const Threads &threads) {
  return index(PerThread::tabulate(
      allThreads, [&](unsigned thread) { return threads[thread]; }));
}

std::pair<Word, unsigned> ProgramWriter::sourceOfByte(ArrayRef<Bit> bits) {
  bool intact = bits[0].source % 8 == 0;
  for (auto [position, bit] : llvm::enumerate(bits))
    intact &=
        bit.kind == Bit::OfWord && bit.source == bits[0].source + position;
  if (intact)
    return {Word(bits[0].source / 32), bits[0].source % 32 / 8};

  // A spread sign is no element. Other mixtures might be undone later.
  auto filler = [](Word id) { return op::Filler{id}; };
  const Bit *blamed =
      llvm::find_if(bits, [](Bit bit) { return bit.kind == Bit::Computed; });
  if (blamed == bits.end() &&
      (llvm::all_equal(bits) ||
       llvm::none_of(bits, [](Bit bit) { return bit.kind == Bit::OfWord; })))
    return {once<Word>({FillerKey, 0, 0, 0}, filler), 0};
  unsigned culprit = blamed == bits.end() ? step : blamed->source;
  Word word = once<Word>({ComputedKey, culprit, 0, 0}, filler);
  computed[uint32_t(word)] = culprit;
  return {word, 0};
}

Word ProgramWriter::permute(Word low, Word high, uint32_t selector) {
  Index picks = constant(selector);
  return once<Word>({PermuteKey, uint32_t(low), uint32_t(high), selector},
                    [&](Word id) { return op::Permute{id, low, high, picks}; });
}

Word ProgramWriter::word(const Data &data, unsigned firstBit, unsigned bytes) {
  // For each Word that gives bytes: the selector that takes them from it as
  // `high`, and keeps the other bytes of `low`.
  SmallVector<std::pair<Word, uint32_t>, 4> sources;
  for (unsigned byte = 0; byte < 4; ++byte) {
    if (!(bytes >> byte & 1))
      continue;
    auto [word, from] =
        sourceOfByte(ArrayRef(data).slice(firstBit + 8 * byte, 8));
    auto *source = llvm::find_if(
        sources, [&](const auto &entry) { return entry.first == word; });
    if (source == sources.end())
      source = &sources.emplace_back(word, 0x3210);
    source->second ^= (byte ^ (4 + from)) << (4 * byte);
  }

  auto [result, placement] = sources.front();
  placement &= 0x3333;
  for (auto [word, selector] : llvm::drop_begin(sources)) {
    uint32_t taken = (selector >> 2 & 0x1111) * 0xF;
    result = permute(result, word, (selector & taken) | (placement & ~taken));
    placement = 0x3210;
  }
  return placement == 0x3210 ? result : permute(result, result, placement);
}

Data ProgramWriter::select(const Threads &threads, const Data &ifTrue,
                           const Data &other, unsigned width) {
  Data result = ifTrue;
  for (unsigned first = 0; first < width; first += 32) {
    unsigned differing = 0;
    for (unsigned bit = 0; bit < 32; ++bit)
      differing |= unsigned(result[first + bit] != other[first + bit])
                   << bit / 8;
    if (!differing)
      continue;
    op::Select choice{newWord(), condition(threads),
                      word(result, first, differing),
                      word(other, first, differing)};
    append(choice);
    for (unsigned byte = 0; byte < 4; ++byte)
      if (differing >> byte & 1)
        copyBits(dataOf(choice.result), 8 * byte, result, first + 8 * byte, 8);
  }
  return result;
}

} // namespace relayout::ptx
