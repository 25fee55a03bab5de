#include "relayout/verify/ptx/program/TermWriter.h"

#include "relayout/verify/ptx/program/DataFlow.h"

namespace relayout::ptx {

/// Of an operation whose known operands differ between threads.
constexpr size_t maxCases = 64;

// A prmt whose selector depends on the lane is one Permute for each selector,
// and a Select between them.
Data TermWriter::applyByCases(const Operation &operation,
                              ArrayRef<Value> sources, const Step &step) {
  Data result = filledWith(computedBy(step), operation.result.bits);
  SmallVector<Data, 4> operands;
  bool isUniform = true;
  for (auto [source, type] : llvm::zip(sources, operation.operands)) {
    if (isKind(source, Term::Base))
      return result;
    operands.push_back(source.term ? bitsOf(source, type.bits, step) : Data());
    isUniform &= source.term || source.offset.isUniform();
  }
  std::map<Integers, Threads> cases;
  for (unsigned thread = 0; thread < (isUniform ? 1 : terms.threads);
       ++thread) {
    Integers integers{};
    for (auto [integer, source] : llvm::zip(integers, sources))
      integer = source.term ? 0 : source.offset[thread];
    cases.try_emplace(integers, terms.threads).first->second.set(thread);
    if (cases.size() > maxCases)
      return result;
  }
  for (auto [number, entry] : llvm::enumerate(cases)) {
    for (auto [operand, source, integer] :
         llvm::zip(operands, sources, entry.first))
      if (!source.term)
        operand = dataOf(integer);
    Data moved = applyToData(operation, operands, computedBy(step));
    result = number ? writer.select(entry.second, moved, result,
                                    operation.result.bits)
                    : moved;
  }
  return result;
}

Data TermWriter::bitsOf(const Value &value, unsigned width, const Step &step) {
  if (!value.term || isKind(value, Term::Base))
    return !value.term && value.offset.isUniform()
               ? dataOf(value.offset[0] & lowMask(width))
               : filledWith({Bit::Junk}, width);
  if (value.offset.isZero())
    return written.at(value.term);
  if (width < 16)
    return filledWith(computedBy(step), width);
  return applyByCases(operationNamed("add", width),
                      {{value.term}, known(value.offset)}, step);
}

Data TermWriter::shuffled(const Term &term) {
  const auto *shuffle = std::get_if<action::Shuffle>(&term.step->action);
  bool isXor = shuffle && shuffle->mode == ShuffleMode::Butterfly;
  Word value = writer.word(bitsOf(term.operands[0], 32, *term.step));
  Index lane = writer.index(terms.tabulate([&](unsigned at) {
    return (term.operands[1].offset[at] ^ (isXor ? at : 0)) % warpSize;
  }));
  op::Shuffle op{writer.newWord(),
                 isXor ? op::Shuffle::Mode::Xor : op::Shuffle::Mode::Indexed,
                 value, lane};
  writer.append(op);
  return dataOf(op.result);
}

Data TermWriter::bitsOf(const Term &term) {
  const Step &step = *term.step;
  ArrayRef<Value> operands = term.operands;
  setStep(step);
  if (term.kind == Term::Apply)
    return applyByCases(*term.operation, operands, step);
  if (term.kind == Term::Shuffle)
    return shuffled(term);
  if (term.kind == Term::Unset)
    return filledWith({Bit::Junk}, term.bits);
  if (term.kind == Term::InputWord) {
    op::Input input{writer.newWord(), term.tag};
    writer.append(input);
    return dataOf(input.result);
  }
  if (term.kind == Term::Transpose) {
    op::MoveMatrix transpose{writer.newWord(),
                             writer.word(bitsOf(operands[0], 32, step))};
    writer.append(transpose);
    return dataOf(transpose.result);
  }
  if (term.kind == Term::Choice && operands[2].isKnown() && term.bits > 1) {
    Threads chosen(terms.threads);
    for (unsigned thread = 0; thread < terms.threads; ++thread)
      chosen[thread] = operands[2].offset[thread];
    Data ifTrue = bitsOf(operands[0], term.bits, step);
    return writer.select(chosen, ifTrue, bitsOf(operands[1], term.bits, step),
                         term.bits);
  }
  if (term.kind != Term::Load)
    return filledWith(computedBy(step), term.bits);
  Data bits;
  for (unsigned bit = 0; bit < term.bits; bit += 8) {
    unsigned at = 8 * term.part + bit;
    copyBits(dataOf(loads.at(term.tag)[at / 32]), at % 32, bits, bit, 8);
  }
  return bits;
}

AccessWords TermWriter::pack(ArrayRef<Value> parts, unsigned bytes,
                             const Step &step) {
  for (const Value &part : parts)
    if (part.term)
      visitInOrder(
          *part.term, [&](const Term &term) { return written.contains(&term); },
          [&](const Term &term) {
            Data bits = bitsOf(term);
            written[&term] = bits;
          });
  setStep(step);
  SmallVector<Data, 4> words(llvm::divideCeil(bytes, 4));
  unsigned width = 8 * bytes / parts.size();
  for (auto [number, part] : llvm::enumerate(parts)) {
    Data bits = bitsOf(part, width, step);
    for (unsigned bit = 0; bit < width; bit += 8) {
      unsigned at = number * width + bit;
      copyBits(bits, bit, words[at / 32], at % 32, 8);
    }
  }
  AccessWords packed;
  for (const Data &word : words)
    packed.push_back(writer.word(word, 0, lowMask(std::min(bytes, 4U))));
  return packed;
}

} // namespace relayout::ptx
