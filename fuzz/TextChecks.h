// Properties of the readers of text, on any bytes at all. A reader may reject
// its input; an error here means that what it accepted is inconsistent.

#ifndef RELAYOUT_FUZZ_TEXTCHECKS_H
#define RELAYOUT_FUZZ_TEXTCHECKS_H

#include "relayout/verify/Prover.h"

namespace relayout::fuzz {

/// A type or an encoding prints as text that reads back as the same. So do the
/// sides of a transfer, given as "SOURCE;\nDESTINATION;\nTARGET".
Error checkTypeText(StringRef text, SolverPool &solvers);

/// As TTGIR and as JSON lines: each entry has a transfer, whose types read back
/// when printed, or else a reason.
Error checkTransferFile(StringRef text);

/// A Program reads back when printed, and the checkers agree on whether it
/// copies 256 bytes.
Error checkProgramText(StringRef text, SolverPool &solvers);

} // namespace relayout::fuzz

#endif
