// Reads a kernel or a device function into a Program, for the prover.
//
// Given the launch, every integer in code that only moves data is a function of
// the thread. A table of them that reaches an address, a guard or a selector
// becomes Index arithmetic that gives the same values. Data is followed bit by
// bit, and becomes Permutes where whole bytes are stored or shuffled.
//
// A Program has only barriers of whole warps, CTAs and clusters. Any other wait
// becomes a barrier of all threads. The Program then says what one schedule
// does, and it is left to the kernel checker to show that the others do the
// same.

#ifndef RELAYOUT_VERIFY_PTX_PROGRAM_READER_H
#define RELAYOUT_VERIFY_PTX_PROGRAM_READER_H

#include "relayout/verify/Verdict.h"
#include "relayout/verify/ptx/decode/Code.h"
#include "relayout/verify/ptx/interpret/Launch.h"

#include <chrono>

namespace relayout::ptx {

/// A kernel's two buffers.
struct Buffers {
  /// The parameters that point to them.
  unsigned input = 0, output = 1;
  /// Where the Program's part of each starts.
  uint64_t inputStart = 0, outputStart = 0;
};

struct Reading {
  /// Valid, unless there is a `fault`. A function's results are its outputs.
  Program program;
  /// A fault that showed while reading.
  std::optional<Verdict> fault;
  /// The size of dynamic shared memory, given or found.
  uint32_t sharedBytes = 0;
  /// If not empty, names an instruction that computes on data. The Program has
  /// undefined bytes in place of its result, so may be wrong where the PTX is
  /// right; never the reverse.
  std::string computation;
  /// If not empty, names an instruction that waits in a way that a Program
  /// cannot.
  std::string otherWait;
  /// If not empty, says that two CTAs store the same byte.
  std::string overlap;
  /// For each load and store of the Program, in order: the number of its CTA.
  std::vector<unsigned> ctas;
  std::vector<std::string> assumptions;
};

/// Reads the cluster that `launch` places. With `wholeGrid`, it reads each CTA
/// of the grid in turn, as if one CTA did the work of all. Fails, naming the
/// instruction and its line, at anything not modelled.
Expected<Reading> read(const Code &code, const Launch &launch,
                       const Buffers &buffers, bool wholeGrid,
                       std::chrono::milliseconds timeout);

} // namespace relayout::ptx

#endif
