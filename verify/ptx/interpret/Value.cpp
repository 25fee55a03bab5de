#include "relayout/verify/ptx/interpret/Value.h"

namespace relayout::ptx {

void forEachOperand(const Term &term,
                    llvm::function_ref<void(const Term &)> visit) {
  for (const Value &operand : term.operands)
    if (operand.term)
      visit(*operand.term);
  const Value *last = nullptr;
  for (const StoredByte &byte : term.bytes)
    if (byte.value && std::exchange(last, byte.value) != byte.value &&
        byte.value->term)
      visit(*byte.value->term);
}

const Term *blame(const Value &value, unsigned dependence) {
  const Term *term = dependenceOf(value) & dependence ? value.term : nullptr;
  for (const Term *deeper = term; deeper;) {
    term = std::exchange(deeper, nullptr);
    forEachOperand(*term, [&](const Term &operand) {
      deeper = operand.dependsOn & dependence ? &operand : deeper;
    });
  }
  return term;
}

std::optional<Field> missingFrom(const Value &value) {
  const Term *term =
      isKind(value, Term::Base) ? value.term : blame(value, OnMissing);
  const Region *region = nullptr;
  auto consider = [&](const Term &each) {
    if (each.kind == Term::Input
            ? each.dependsOn & OnMissing
            : each.kind == Term::Base && !each.region->isSurelyPointer)
      region = each.region;
  };
  if (term) {
    consider(*term);
    forEachOperand(*term, consider);
  }
  return region ? std::optional(Field(*region->parameter, region->field))
                : std::nullopt;
}

void visitInOrder(const Term &root,
                  llvm::function_ref<bool(const Term &)> isDone,
                  llvm::function_ref<void(const Term &)> visit) {
  SmallVector<std::pair<const Term *, bool>> pending{{&root, false}};
  while (!pending.empty()) {
    auto [term, isReady] = pending.pop_back_val();
    if (isDone(*term))
      continue;
    if (isReady) {
      visit(*term);
      continue;
    }
    pending.emplace_back(term, true);
    forEachOperand(*term, [&](const Term &operand) {
      if (!isDone(operand))
        pending.emplace_back(&operand, false);
    });
  }
}

} // namespace relayout::ptx
