#include "relayout/core/ttgir/ViewGraph.h"

namespace relayout {

using State = ViewGraph::Origin::State;

ViewGraph::ViewGraph() {
  add({State::Lost});
  add({State::Misplaced});
}

ViewGraph::Node ViewGraph::add(Origin origin) {
  // Several times what real code of the greatest size needs.
  constexpr size_t maxNodes = size_t(1) << 21;
  if (nodes.size() == maxNodes)
    return unknown;
  nodes.push_back({std::move(origin)});
  return nodes.size() - 1;
}

ViewGraph::Node ViewGraph::allocation(Coordinates shape) {
  return shape.empty() ? unknown : add({State::Traced, std::move(shape)});
}

ViewGraph::Node ViewGraph::merge() { return add({}); }

void ViewGraph::flow(Node from, Node to) {
  if (to != unknown)
    nodes[from].users.push_back(to);
}

ViewGraph::Node ViewGraph::view(Node source, unsigned rank) {
  Coordinates order;
  for (unsigned i = 0; i < rank; ++i)
    order.push_back(i);
  return transpose(source, std::move(order));
}

ViewGraph::Node ViewGraph::transpose(Node source, Coordinates order) {
  int64_t rank = order.size();
  if (rank == 0 ||
      llvm::any_of(order, [&](int64_t i) { return i < 0 || i >= rank; }))
    return unknown;
  Node node = merge();
  if (node == unknown)
    return unknown;
  for (int64_t dimension : order)
    nodes[node].dimensions.push_back(rank - dimension);
  flow(source, node);
  return node;
}

ViewGraph::Origin ViewGraph::derive(const Origin &source, const Entry &user) {
  if (source.state != State::Traced || user.dimensions.empty())
    return source;
  if (source.allocation.size() < user.dimensions.size())
    return {State::Lost};
  Origin result{State::Traced};
  for (unsigned fromEnd : user.dimensions)
    result.allocation.push_back(source.allocation.end()[-int(fromEnd)]);
  return result;
}

void ViewGraph::solve() {
  std::vector<Node> changed;
  for (auto [node, entry] : llvm::enumerate(nodes))
    if (entry.origin.state != State::Unreached)
      changed.push_back(node);

  while (!changed.empty()) {
    const Entry &source = nodes[changed.back()];
    changed.pop_back();
    for (Node user : source.users) {
      Origin &known = nodes[user].origin;
      Origin arriving = derive(source.origin, nodes[user]);
      if (arriving.state == State::Traced && known.state == State::Traced &&
          arriving != known)
        arriving = {State::Lost};
      if (arriving.state > known.state) {
        known = std::move(arriving);
        changed.push_back(user);
      }
    }
  }
}

} // namespace relayout
