#include "relayout/verify/kernel/Example.h"

#include "llvm/Support/xxhash.h"

namespace relayout::ptx {

uint32_t Example::word(uint64_t source, uint64_t index) const {
  uint64_t random = mix(mix(number, source), index);
  switch (number) {
  case 0:
    return 0;
  case 1:
    return ~0U;
  case 2:
  case 3:
    // Offsets, and pairs of them that are lengths of sequences.
    return number == 2 ? (index + 1) * 1000
           : index % 2 ? 0
                       : (index + 2) * 1000;
  default:
    return std::array<uint32_t, 4>{uint32_t(random), uint32_t(random % 4),
                                   uint32_t(random % 512),
                                   ~0U}[number < 7 ? number - 4 : random >> 62];
  }
}

template <typename Float, typename Integer>
static unsigned outcomeOf(Integer left, Integer right) {
  std::partial_ordering order =
      std::bit_cast<Float>(left) <=> std::bit_cast<Float>(right);
  return std::is_lt(order)   ? 0
         : std::is_eq(order) ? 1
         : std::is_gt(order) ? 2
                             : 3;
}

uint64_t Example::compute(const Term &term, unsigned thread, uint64_t key) {
  ArrayRef<Value> operands = term.operands;
  unsigned bits = term.bits;
  if (term.kind == Term::Apply) {
    const Operation &operation = *term.operation;
    Integers sources{};
    for (auto [source, operand, type] :
         llvm::zip(sources, operands, operation.operands))
      source = of(operand, thread, type.bits);
    isSpoilt |= operation.undefined &&
                sources[operands.size() - 1] == operation.undefined->value;
    return operation.evaluate(sources);
  }
  if (term.kind == Term::Shuffle)
    return of(operands[0], operands[1].offset[thread], bits);
  if (term.kind == Term::Base)
    return term.region->kind == Region::Shared ? terms.addressOf(term)[thread]
           : term.region->isSurelyPointer      ? key << 8
                                               : word(0, 0);
  if (term.kind == Term::Choice) {
    uint64_t truth = Terms::truthOf(operands[2])[thread];
    return of(operands[!(truth == 2 ? of(operands[2], thread, 1) : truth)],
              thread, bits);
  }
  if (unsigned outcomes = floatOutcomesOf(term)) {
    unsigned width = term.step->sources[0].bits;
    uint64_t left = of(operands[0], thread, width),
             right = of(operands[1], thread, width);
    return outcomes >> (width == 32 ? outcomeOf<float, uint32_t>(left, right)
                                    : outcomeOf<double>(left, right)) &
           1;
  }
  if (term.kind == Term::Input && term.tag)
    return *(position[std::countr_zero(term.dependsOn)] =
                 std::min(word(term.dependsOn, 0), term.tag - 1));
  if (!isInputLoad(term) && term.kind != Term::Forwarded)
    return word(term.kind == Term::Input ? term.id : key, 0);

  uint64_t value = 0;
  for (unsigned byte = 0; byte < bits / 8; ++byte) {
    uint64_t found = 0;
    if (term.kind == Term::Load) {
      uint64_t address = of(operands[0], thread, 64) + byte;
      found = word(llvm::xxh3_64bits(term.region->name), address / 4) >>
              address % 4 * 8;
    } else if (const StoredByte &stored = term.bytes[thread * bits / 8 + byte];
               stored.value) {
      found = of(*stored.value, stored.thread, 8 * stored.valueBytes) >>
              8 * stored.byte;
    }
    value |= (found & 0xFF) << 8 * byte;
  }
  return value;
}

uint64_t Example::of(const Value &value, unsigned thread, unsigned bits) {
  if (!value.term)
    return value.offset[thread] & lowMask(bits);
  visitSources(
      terms, *value.term, thread,
      [&](uint64_t key) { return known.contains(key); },
      [&](const Term &term, unsigned in, uint64_t key) {
        uint64_t result = compute(term, in, key) & lowMask(term.bits);
        known[key] = result;
      });
  return (known.at(keyOf(terms, *value.term, thread)) + value.offset[thread]) &
         lowMask(bits);
}

} // namespace relayout::ptx
