// The lines of a file, for quoting in a report.

#ifndef RELAYOUT_CORE_SYNTAX_SOURCELINES_H
#define RELAYOUT_CORE_SYNTAX_SOURCELINES_H

#include "relayout/core/Support.h"

#include "llvm/ADT/StringMap.h"

namespace relayout {

/// Lines count from 1. One that the file lacks is empty.
class SourceLines {
public:
  /// `text` must outlive this.
  explicit SourceLines(StringRef text);

  /// Without its indent, and cut short if it is very long.
  std::string text(unsigned line) const;

  /// Where the op on a line of MLIR came from, as "kernel.py:12:8", if its
  /// `loc` says. For an inlined call, that is the place in the callee.
  std::string origin(unsigned line) const;

private:
  StringRef at(unsigned line) const;

  SmallVector<StringRef, 0> lines;
  llvm::StringMap<StringRef> locationAliases;
};

} // namespace relayout

#endif
