#include "relayout/verify/kernel/Sources.h"

namespace relayout::ptx {

unsigned floatOutcomesOf(const Term &term) {
  const auto *opaque = term.kind == Term::Opaque
                           ? std::get_if<action::Opaque>(&term.step->action)
                           : nullptr;
  return opaque ? opaque->floatOutcomes : 0;
}

void forEachSource(const Term &term, unsigned thread,
                   llvm::function_ref<void(const Term &, unsigned)> visit) {
  ArrayRef<Value> operands = term.operands;
  if (term.kind == Term::Forwarded)
    for (const StoredByte &byte :
         ArrayRef(term.bytes).slice(thread * term.bits / 8, term.bits / 8))
      if (byte.value && byte.value->term)
        visit(*byte.value->term, byte.thread);
  if (term.kind == Term::Shuffle)
    thread = operands[1].offset[thread];
  if (uint64_t truth =
          term.kind == Term::Choice ? Terms::truthOf(operands[2])[thread] : 2;
      truth != 2)
    operands = operands.slice(!truth, 1);
  for (const Value &operand : operands)
    if (operand.term)
      visit(*operand.term, thread);
}

void visitSources(
    const Terms &terms, const Term &root, unsigned rootThread,
    llvm::function_ref<bool(uint64_t)> isDone,
    llvm::function_ref<void(const Term &, unsigned, uint64_t)> visit) {
  // Chains of terms are too long for recursion.
  SmallVector<std::tuple<const Term *, unsigned, bool>> pending{
      {&root, rootThread, false}};
  while (!pending.empty()) {
    auto [term, thread, isReady] = pending.pop_back_val();
    uint64_t key = keyOf(terms, *term, thread);
    if (isDone(key))
      continue;
    bool isFollowed = isInputLoad(*term) || floatOutcomesOf(*term) ||
                      llvm::is_contained({Term::Apply, Term::Choice,
                                          Term::Shuffle, Term::Forwarded},
                                         term->kind);
    if (isReady || !isFollowed) {
      visit(*term, thread, key);
      continue;
    }
    pending.emplace_back(term, thread, true);
    forEachSource(*term, thread, [&](const Term &source, unsigned in) {
      pending.emplace_back(&source, in, false);
    });
  }
}

} // namespace relayout::ptx
