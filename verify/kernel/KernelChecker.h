// Proves that a whole kernel has no race, missing proxy fence, access out of
// bounds or misaligned, divergence or deadlock: for one launch, all data and
// every schedule.
//
// The Interpreter runs the kernel in one schedule, and a Run judges it:
//
//     Order     what each thread knows to be over
//     Phases    barriers that have phases
//     Shadow    who has touched each byte
//     Form      addresses that are not known
//     Path      what the data can be, by Example and by Z3
//     Findings  each distinct fault once
//
// The first run follows no data, and stands for every cluster of the grid at
// once. If that turns out not to be enough, it starts again with more.

#ifndef RELAYOUT_VERIFY_KERNEL_KERNELCHECKER_H
#define RELAYOUT_VERIFY_KERNEL_KERNELCHECKER_H

#include "relayout/verify/Prover.h"
#include "relayout/verify/ptx/decode/Code.h"
#include "relayout/verify/ptx/interpret/Launch.h"

namespace relayout::ptx {

struct KernelOptions {
  ProofOptions proof;
  /// Shared stores in one iteration of every loop are taken to store the same.
  /// That is for a caller that has proved so by other means.
  bool storesOfALapAgree = false;
};

struct KernelVerdict : Verdict {
  /// How much dynamic shared memory may be touched.
  uint32_t dynamicBytes = 0;
};

/// Fails if the kernel needs something that is not modelled, or a parameter
/// that has no value, unless a fault was found before that.
Expected<KernelVerdict> findFaults(const Code &code, const Launch &launch,
                                   const KernelOptions &options = {});

} // namespace relayout::ptx

#endif
