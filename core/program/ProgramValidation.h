// The structural rules of a Program, as opposed to what it computes.

#ifndef RELAYOUT_CORE_PROGRAM_PROGRAMVALIDATION_H
#define RELAYOUT_CORE_PROGRAM_PROGRAMVALIDATION_H

#include "relayout/core/Program.h"

namespace relayout {

/// The most instructions, and the most values of each kind, in a Program.
constexpr uint32_t maxProgramSize = 1U << 21;
constexpr uint32_t maxScratchBytes = 1U << 20;

/// Fails, naming the instruction and the rule, unless
///  - there are 1 to 32 whole warps and 1 to 16 CTAs, alignments are powers of
///    two, and every parameter has a value;
///  - every value is in range and defined once, before its uses;
///  - accesses have a legal width and as many Words as it takes, matrix
///    accesses are to shared memory, and nothing loads from Space::Output;
///  - guards stand only where they are allowed, and barriers have a scope.
/// Input numbers and the number of outputs are for a Specification to judge.
Error validate(const Program &program);

/// Fails, naming the rule, unless that many threads can run as `group`.
Error validateGroup(WarpGroup group, unsigned threads, const Target &target);

} // namespace relayout

#endif
