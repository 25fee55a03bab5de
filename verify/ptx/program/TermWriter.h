// Follows a Value bit by bit, back to the Words that were loaded.
//
// Only what reaches a store or a result is written into the Program, so a
// kernel may compute what it likes on the side.

#ifndef RELAYOUT_VERIFY_PTX_PROGRAM_TERMWRITER_H
#define RELAYOUT_VERIFY_PTX_PROGRAM_TERMWRITER_H

#include "relayout/verify/ptx/interpret/Terms.h"
#include "relayout/verify/ptx/program/ProgramWriter.h"

namespace relayout::ptx {

class TermWriter {
public:
  TermWriter(const Code &code, const Terms &terms, ProgramWriter &writer)
      : code(code), terms(terms), writer(writer) {}

  /// Says where further instructions come from.
  void setStep(const Step &step) {
    writer.setStep(&step - code.steps.data(), step.statement->line);
  }
  void setLoaded(uint32_t touch, AccessWords words) {
    loads[touch] = std::move(words);
  }
  /// The Words of `bytes` bytes that are made of `parts`, as `step` needs them.
  AccessWords pack(ArrayRef<Value> parts, unsigned bytes, const Step &step);

private:
  Data bitsOf(const Value &value, unsigned width, const Step &step);
  Data bitsOf(const Term &term);
  Data applyByCases(const Operation &operation, ArrayRef<Value> sources,
                    const Step &step);
  Data shuffled(const Term &term);
  Bit computedBy(const Step &step) const {
    return {Bit::Computed, uint32_t(&step - code.steps.data())};
  }

  const Code &code;
  const Terms &terms;
  ProgramWriter &writer;
  llvm::DenseMap<uint32_t, AccessWords> loads;
  llvm::DenseMap<const Term *, Data> written;
};

} // namespace relayout::ptx

#endif
