// One pass over a TTGIR file, which finds its transfers and what they depend
// on. It knows few operations, and passes over the others token by token.

#ifndef RELAYOUT_CORE_TTGIR_TTGIROUTLINE_H
#define RELAYOUT_CORE_TTGIR_TTGIROUTLINE_H

#include "relayout/core/syntax/Scanner.h"
#include "relayout/core/ttgir/ViewGraph.h"

#include "llvm/ADT/DenseMap.h"

#include <deque>

namespace relayout {

struct TtgirOutline {
  /// What a module, a function or a partition of warps says about its code.
  /// Whatever it leaves unsaid is taken from the one around it.
  struct Context {
    unsigned parent = 0;
    /// As in "cuda:90", or "90" from before there were other vendors.
    StringRef target;
    /// 0 if not known.
    std::optional<int64_t> warps;
    std::optional<int64_t> ctas;
    bool isPrivateFunction = false;
    /// For a partition of specialised warps: its number, and its first warp if
    /// that has been allocated.
    std::optional<unsigned> partition;
    std::optional<int64_t> firstWarp;
    /// The most partitions of any op inside. In generic syntax they
    /// are not counted, and this is 1.
    unsigned partitions = 0;
  };

  struct Site {
    /// As in "ttg.local_load"; it points into the text.
    StringRef name;
    /// The text of the types; empty if they could not be found.
    StringRef source;
    StringRef destination;
    /// The values that would be in shared memory, if their types say so.
    ViewGraph::Node sourceView;
    ViewGraph::Node destinationView;
    unsigned context;
  };

  std::deque<Site> sites;
  std::vector<Context> contexts;
  /// The names of the ops that move data and are no Site.
  std::vector<StringRef> otherMoves;
  ViewGraph views;
  /// A dump of several modules defines the same alias again and again. Each
  /// entry is the text from one definition on, in the order of the file.
  llvm::DenseMap<StringRef, SmallVector<StringRef, 1>> aliases;

  /// Fails, with a Violation that has a place, if braces do not match or the
  /// text is not TTGIR. The result points into `text`.
  static Expected<TtgirOutline> read(StringRef text);

  /// The last definition of an alias before `place`.
  std::optional<StringRef> alias(StringRef name, SMLoc place) const;
};

} // namespace relayout

#endif
