// Selects and permutes share a pipe that takes an instruction every other
// cycle. The multiplier, idle meanwhile, can do a select as a guarded move.

#ifndef RELAYOUT_LOWERING_BUILDER_SELECTBALANCING_H
#define RELAYOUT_LOWERING_BUILDER_SELECTBALANCING_H

#include "relayout/core/Program.h"

namespace relayout {

/// Moves selects to the multiplier until it has half of the selects and
/// permutes, taking only those that can overwrite an operand.
void balanceSelects(Program &program);

} // namespace relayout

#endif
