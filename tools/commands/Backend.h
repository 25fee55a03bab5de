// The program's one use of MLIR.

#ifndef RELAYOUT_TOOLS_COMMANDS_BACKEND_H
#define RELAYOUT_TOOLS_COMMANDS_BACKEND_H

#include "relayout/api/Lower.h"

namespace relayout::tools {

/// Empty in a build without MLIR.
Backend makeBackend();

} // namespace relayout::tools

#endif
