// Short ways to write a Specification and a Program, and to judge the verdict.

#ifndef RELAYOUT_TESTS_PROVER_JUDGING_H
#define RELAYOUT_TESTS_PROVER_JUDGING_H

#include "relayout/verify/Prover.h"

#include <gtest/gtest.h>

namespace relayout::test {

inline const BitMatrix plainLanes = {1, 2, 4, 8, 16};

/// The bases of a one-dimensional tensor in registers.
struct Bases {
  BitMatrix registers;
  BitMatrix lanes;
  BitMatrix warps;
  BitMatrix blocks;
};

TensorType inRegisters(unsigned elementBits, const Bases &bases);
/// A view of `size` elements of a one-dimensional allocation.
TensorType inShared(unsigned elementBits, int64_t size, Columns offsets,
                    ArrayRef<Padding> padding = {});
Specification transfer(TensorType source, TensorType destination);

/// Reads the text form, with two shorthands that add no line: `$N` is an Index
/// that holds N, and `$t` the thread id. Indices from 1000 are taken.
Program programOf(StringRef text);

/// `text` with its one occurrence of `from` replaced.
std::string replaced(StringRef text, StringRef from, StringRef to);

SolverPool &solvers();

/// These also require that the simulator gives the same status.
testing::AssertionResult proves(const Specification &specification,
                                const Program &program);
/// The message must match the regular expression `pattern`.
testing::AssertionResult refutes(const Specification &specification,
                                 const Program &program, Fault fault,
                                 StringRef pattern = "");

inline testing::AssertionResult proves(const Specification &specification,
                                       StringRef text) {
  return proves(specification, programOf(text));
}
inline testing::AssertionResult refutes(const Specification &specification,
                                        StringRef text, Fault fault,
                                        StringRef pattern = "") {
  return refutes(specification, programOf(text), fault, pattern);
}

/// `prove` fails, with a message that contains `cause`.
testing::AssertionResult refuses(const Specification &specification,
                                 const Program &program, StringRef cause);

} // namespace relayout::test

#endif
