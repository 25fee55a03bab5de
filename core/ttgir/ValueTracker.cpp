#include "relayout/core/ttgir/ValueTracker.h"

#include "relayout/core/text/WrittenType.h"

#include "llvm/ADT/StringSwitch.h"

namespace relayout {
namespace {

enum class Effect {
  None,
  Constant,
  Add,
  Subtract,
  Multiply,
  /// Of an integer to another width.
  Cast,
  Allocate,
  View,
  Transpose,
  Select,
  /// Result i is operand i.
  Forward,
  /// The result is the second operand, with new contents.
  Update,
};

Effect effectOf(StringRef name) {
  using enum Effect;
  return llvm::StringSwitch<Effect>(name)
      .Case("constant", Constant)
      .Case("addi", Add)
      .Case("subi", Subtract)
      .Case("muli", Multiply)
      .Cases({"index_cast", "extsi", "trunci"}, Cast)
      .Cases({"local_alloc", "alloc_tensor", "convert_layout"}, Allocate)
      .Cases({"memdesc_index", "memdesc_subview", "memdesc_subslice",
              "extract_slice"},
             View)
      .Cases({"trans", "memdesc_trans"}, Transpose)
      .Case("select", Select)
      .Cases({"dot_wait", "warp_group_dot_wait"}, Forward)
      .Cases({"insert_slice", "insert_slice_async"}, Update)
      .Default(None);
}

/// Reads `16 : i32`, or `() <{value = 16 : i32}>`.
std::optional<int64_t> readConstant(Scanner tokens) {
  if (tokens.consume("(") && tokens.consume(")")) {
    tokens.consume("<");
    if (!tokens.consume("{") || !tokens.consume("value") ||
        !tokens.consume("="))
      return std::nullopt;
  }
  std::optional<int64_t> number = readNumber(tokens);
  return tokens.peek() == ':' ? number : std::nullopt;
}

/// The shape of the operation's result, if that is in shared memory, less any
/// dimension that counts buffers.
Sizes sharedResultShape(const Operation &operation, AliasLookup aliases) {
  if (operation.types.empty())
    return {};
  Expected<WrittenType> type =
      WrittenType::read(operation.types.back(), aliases);
  if (!type) {
    llvm::consumeError(type.takeError());
    return {};
  }
  if (!type->encoding.isShared())
    return {};
  return Sizes(Shape(type->shape).drop_front(type->countsBuffers()));
}

/// The shape of the operation's first operand, buffers included.
Sizes sourceShape(const Operation &operation, AliasLookup aliases) {
  if (operation.types.size() < 2)
    return {};
  std::optional<WrittenType> type = llvm::expectedToOptional(
      WrittenType::read(operation.types.front(), aliases));
  return type ? type->shape : Sizes();
}

} // namespace

std::optional<int64_t> ValueTracker::fold(StringRef name,
                                          const Operation &operation) const {
  SmallVector<uint32_t, 2> known;
  for (ValueName operand : operation.operands) {
    std::optional<int64_t> number = constant({operand});
    if (!number)
      return std::nullopt;
    known.push_back(*number);
  }
  Effect effect = effectOf(name);
  if (known.size() != (effect == Effect::Cast ? 1 : 2))
    return std::nullopt;
  if (effect == Effect::Cast)
    return int32_t(known[0]);
  return int32_t(effect == Effect::Add        ? known[0] + known[1]
                 : effect == Effect::Subtract ? known[0] - known[1]
                                              : known[0] * known[1]);
}

void ValueTracker::bind(StringRef name, Value value) {
  bool isUnknown = value.nodes.empty() && !value.constant;
  if (!isUnknown || values.contains(name))
    shadowed.emplace_back(name, std::exchange(values[name], std::move(value)));
}

void ValueTracker::leaveScope(size_t scope) {
  for (; shadowed.size() > scope; shadowed.pop_back())
    values[shadowed.back().first] = std::move(shadowed.back().second);
}

void ValueTracker::define(ArrayRef<Result> results, ArrayRef<Node> nodes) {
  for (Result result : results) {
    ArrayRef<Node> own = nodes.take_front(result.count);
    bind(result.name, {Nodes(own)});
    nodes = nodes.drop_front(own.size());
  }
}

ValueTracker::Node ValueTracker::lookUp(ValueName value) const {
  auto found = values.find(value.name);
  return found != values.end() && value.index < found->second.nodes.size()
             ? found->second.nodes[value.index]
             : ViewGraph::unknown;
}

std::optional<int64_t> ValueTracker::constant(Operation::Index index) const {
  if (index.value.name.empty())
    return index.number;
  auto found = values.find(index.value.name);
  return found == values.end() ? std::nullopt : found->second.constant;
}

ValueTracker::Node ValueTracker::view(const Operation &operation,
                                      AliasLookup aliases) {
  Sizes shape = sharedResultShape(operation, aliases);
  // Generic syntax has the offsets among the operands or in an attribute.
  SmallVector<Operation::Index, 4> offsets = operation.indices;
  if (offsets.empty()) {
    for (ValueName operand : llvm::drop_begin(operation.operands))
      offsets.push_back({operand});
    for (int64_t number : operation.numbers("offsets"))
      offsets.push_back({{}, number});
  }
  // A view has no size along a dimension that it drops, or that counts buffers.
  Sizes whole = sourceShape(operation, aliases);
  offsets.resize(std::max(offsets.size(), whole.size()));
  for (size_t fromEnd = 1; fromEnd <= offsets.size(); ++fromEnd) {
    int64_t offset = constant(offsets.rbegin()[fromEnd - 1]).value_or(0);
    int64_t size = fromEnd <= shape.size() ? shape.rbegin()[fromEnd - 1] : 1;
    bool leaves =
        fromEnd <= whole.size() && offset > whole.rbegin()[fromEnd - 1] - size;
    if (size > 0 && (offset < 0 || offset % size || leaves))
      return views.misplaced();
  }
  return views.view(lookUp(operation.operands.front()), shape.size());
}

void ValueTracker::follow(StringRef name, ArrayRef<Result> results,
                          Scanner tokens, AliasLookup aliases) {
  Effect effect = effectOf(name);
  if (effect == Effect::None)
    return define(results, {});
  if (effect == Effect::Constant)
    return bind(results.front().name, {{}, readConstant(tokens)});

  Operation operation = Operation::read(tokens);
  if (effect >= Effect::Add && effect <= Effect::Cast)
    return bind(results.front().name, {{}, fold(name, operation)});
  Nodes operands;
  for (ValueName operand : operation.operands)
    operands.push_back(lookUp(operand));
  if (effect == Effect::Forward)
    return define(results, operands);

  Node node = ViewGraph::unknown;
  if (effect == Effect::Allocate) {
    node = views.allocation(sharedResultShape(operation, aliases));
  } else if (effect == Effect::View && !operands.empty()) {
    node = view(operation, aliases);
  } else if (effect == Effect::Transpose && !operands.empty()) {
    // Before there was an order, only matrices were transposed.
    Coordinates order = operation.numbers("order");
    node =
        views.transpose(operands[0], order.empty() ? Coordinates{1, 0} : order);
  } else if (effect == Effect::Select && operands.size() == 3) {
    node = views.merge();
    views.flow(operands[1], node);
    views.flow(operands[2], node);
  } else if (effect == Effect::Update && operands.size() >= 2) {
    node = operands[1];
  }
  define(results, node);
}

} // namespace relayout
