// Follows the values of a TTGIR file that bear on views of shared memory.

#ifndef RELAYOUT_CORE_TTGIR_VALUETRACKER_H
#define RELAYOUT_CORE_TTGIR_VALUETRACKER_H

#include "relayout/core/encodings/AttributeReader.h"
#include "relayout/core/ttgir/Operation.h"
#include "relayout/core/ttgir/ViewGraph.h"

#include "llvm/ADT/DenseMap.h"

namespace relayout {

/// Names in scope, and the graph of views that they refer to. A name that was
/// never defined here has an unknown origin.
class ValueTracker {
public:
  using Node = ViewGraph::Node;
  using Nodes = SmallVector<Node, 2>;

  /// `%name` or `%name:count`, on the left of an operation.
  struct Result {
    StringRef name;
    size_t count = 1;
  };

  ViewGraph &graph() { return views; }

  /// `leaveScope` forgets what was defined since its argument was taken.
  size_t scope() const { return shadowed.size(); }
  void leaveScope(size_t scope);

  /// Deals `nodes` out to `results`; any left without one are unknown.
  void define(ArrayRef<Result> results, ArrayRef<Node> nodes);
  Node lookUp(ValueName value) const;

  /// Defines the results of the operation `name`, without its dialect, if it
  /// makes a constant, an allocation or a view. `tokens` rests after the name.
  void follow(StringRef name, ArrayRef<Result> results, Scanner tokens,
              AliasLookup aliases);

private:
  struct Value {
    Nodes nodes;
    std::optional<int64_t> constant;
  };

  void bind(StringRef name, Value value);
  std::optional<int64_t> constant(Operation::Index index) const;
  std::optional<int64_t> fold(StringRef name, const Operation &operation) const;
  Node view(const Operation &operation, AliasLookup aliases);

  ViewGraph views;
  llvm::DenseMap<StringRef, Value> values;
  std::vector<std::pair<StringRef, Value>> shadowed;
};

} // namespace relayout

#endif
