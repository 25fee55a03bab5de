// The text form of a Program: one line a declaration or instruction.
//
//   target sm_90
//   threads 64                        defaults: 32 threads, 1 CTA, no scratch,
//   ctas 1                            alignment 1, no barriers
//   group 4 1                         the first warp and the named barrier
//   range 16 64                       a parameter's alignment and limit
//   scratch 256
//   alignment 16
//   entry cta                         none, warp or cta
//   exit cta
//   i0 = thread_id                    also cta_id, parameter N
//   i1 = constant 4
//   i2 = mul i0, i1                   each Arithmetic::Operator, in lower case
//   i3 = select i0, i1, i2            on words too
//   w0 = input 0                      also undefined, filler N
//   w1 = permute w0, w0, i1
//   w2 = shuffle xor w1, i1           xor or indexed
//   w3 = move_matrix w2
//   w5 = move_lanes dpp w2, 0x141     AMD only, as is the next
//   w6, w7 = swap_lanes 5, w2, w5
//   store shared vector 4 [i2 + 0] w3
//   barrier cta
//   w4 = load shared matrix 4 [i2 + 16] else w0 if i1
//   outputs w4
//
// An access names its space, its kind and its bytes a lane; `in i5` after the
// address names another CTA. ProgramNames.h lists the spellings. `//` starts a
// comment.

#ifndef RELAYOUT_CORE_PROGRAM_PROGRAMTEXT_H
#define RELAYOUT_CORE_PROGRAM_PROGRAMTEXT_H

#include "relayout/core/Program.h"

#include <string>

namespace relayout {

/// One line, without its newline.
std::string printInstruction(const Instruction &instruction);

std::string printProgram(const Program &program);

/// Reads what `printProgram` writes, and validates it. Each instruction's
/// `line` is its line in `text`.
Expected<Program> parseProgram(StringRef text);

} // namespace relayout

#endif
