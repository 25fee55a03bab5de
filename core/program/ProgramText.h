// The text form of a Program, which docs/programs.md describes.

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
