// One filling of memory, and what each Value is with it.
//
// Most things that can happen do so with zeros, with ones, or with a few small
// numbers. To try those takes microseconds, where Z3 takes milliseconds.

#ifndef RELAYOUT_VERIFY_KERNEL_EXAMPLE_H
#define RELAYOUT_VERIFY_KERNEL_EXAMPLE_H

#include "relayout/verify/kernel/Sources.h"

#include "llvm/ADT/DenseMap.h"

namespace relayout::ptx {

class Example {
public:
  static constexpr unsigned count = 12;

  /// `number` is below `count`.
  Example(const Terms &terms, unsigned number) : terms(terms), number(number) {}

  uint64_t of(const Value &value, unsigned thread, unsigned bits);

  /// The cluster, along the axes that have been asked for.
  std::array<std::optional<unsigned>, 3> position;
  /// Set once a value is one that a GPU leaves open.
  bool isSpoilt = false;

private:
  uint64_t compute(const Term &term, unsigned thread, uint64_t key);
  /// The 32 bits at `index` of whatever `source` names.
  uint32_t word(uint64_t source, uint64_t index) const;

  const Terms &terms;
  unsigned number;
  llvm::DenseMap<uint64_t, uint64_t> known;
};

} // namespace relayout::ptx

#endif
