// Reads a user's file, within the limit on its size.

#ifndef RELAYOUT_CORE_SYNTAX_TEXTFILE_H
#define RELAYOUT_CORE_SYNTAX_TEXTFILE_H

#include "relayout/core/Support.h"

#include <string>

namespace relayout {

/// `-` is standard input. An error reads "PATH: error: CAUSE".
Expected<std::string> readTextFile(StringRef path);

} // namespace relayout

#endif
