// A record of one simulated run, for showing to people.

#ifndef RELAYOUT_VERIFY_SIMULATOR_TRACE_H
#define RELAYOUT_VERIFY_SIMULATOR_TRACE_H

#include "relayout/core/Program.h"
#include "relayout/verify/Specification.h"
#include "relayout/verify/Verdict.h"
#include "relayout/verify/simulator/Contents.h"

namespace relayout::simulator {

constexpr uint32_t noAddress = UINT32_MAX;

/// What one instruction did.
struct TracedInstruction {
  /// The Words that it defines or stores; byte b of thread t is at
  /// b * threads + t.
  Tags tags;
  /// For an access: where in its buffer each of those bytes lies, and the
  /// address that each thread gives. Either may be `noAddress`.
  std::vector<uint32_t> positions;
  std::vector<uint32_t> addresses;
};

/// An instruction, counting from 1, in one thread of the CTA.
struct Culprit {
  uint32_t time;
  unsigned thread;
};

/// The run that has a fault or, if none has, that of CTA 0 at origin 0.
struct Trace {
  Verdict verdict;
  unsigned cta = 0;
  /// Laid out as Contents.h says. `found` is empty if the run did not end.
  Tags source;
  Tags expected;
  Tags found;
  /// One an instruction, as far as the run went.
  std::vector<TracedInstruction> steps;
  /// The event at fault and, for a race within the CTA, the earlier one.
  SmallVector<Culprit, 2> culprits;
};

/// Like `simulate`, but also fails if the record would be very large.
Expected<Trace> trace(const Program &program,
                      const Specification &specification);

} // namespace relayout::simulator

#endif
