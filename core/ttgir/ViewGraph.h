// Traces views of shared memory back to their allocations.
//
// A swizzle depends on the shape of the whole allocation, which the types of
// Triton 3.2 and earlier do not state. Each value of a file is a node here, and
// what is known of an allocation flows forwards along the edges until it
// settles. A node changes at most three times, so loops cost no more than the
// rest.

#ifndef RELAYOUT_CORE_TTGIR_VIEWGRAPH_H
#define RELAYOUT_CORE_TTGIR_VIEWGRAPH_H

#include "relayout/core/Layout.h"

#include <vector>

namespace relayout {

class ViewGraph {
public:
  using Node = uint32_t;
  /// Stands for every value of unknown origin.
  static constexpr Node unknown = 0;

  struct Origin {
    /// Each may give way only to a later one.
    enum class State { Unreached, Traced, Lost, Misplaced };
    State state = State::Unreached;
    /// If traced, the allocation's shape along the value's own dimensions.
    Coordinates allocation;
    bool operator==(const Origin &) const = default;
  };

  ViewGraph();

  Node allocation(Coordinates shape);
  /// A part of `source`, which keeps its last `rank` dimensions.
  Node view(Node source, unsigned rank);

  /// Dimension i of the result is dimension `order[i]` of `source`.
  Node transpose(Node source, Coordinates order);
  /// A view that does not start at a multiple of its size, or leaves its
  /// source.
  Node misplaced() {
    anyMisplaced = true;
    return 1;
  }
  bool hasMisplacedView() const { return anyMisplaced; }
  /// A value that may be any of those that `flow` into it.
  Node merge();
  void flow(Node from, Node to);

  /// Call this once, when the graph is complete and before `origin`.
  void solve();
  const Origin &origin(Node node) const { return nodes[node].origin; }

private:
  struct Entry {
    Origin origin;
    /// Which of the source's dimensions each of these is, counted from the end;
    /// empty to keep them all.
    SmallVector<uint8_t, 8> dimensions;
    SmallVector<Node, 2> users;
  };

  Node add(Origin origin);
  static Origin derive(const Origin &source, const Entry &user);

  std::vector<Entry> nodes;
  bool anyMisplaced = false;
};

} // namespace relayout

#endif
