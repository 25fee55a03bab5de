// What movmatrix does to a layout.

#ifndef RELAYOUT_LOWERING_STRATEGIES_MOVEMATRIX_H
#define RELAYOUT_LOWERING_STRATEGIES_MOVEMATRIX_H

#include "relayout/lowering/registers/RegisterLayout.h"

namespace relayout {

/// The layout after a movmatrix of every word, which must be full. Doing it
/// twice changes nothing.
RegisterLayout afterMoveMatrix(RegisterLayout layout);

} // namespace relayout

#endif
