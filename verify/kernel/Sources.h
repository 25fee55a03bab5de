// What a term is computed from, in one thread.

#ifndef RELAYOUT_VERIFY_KERNEL_SOURCES_H
#define RELAYOUT_VERIFY_KERNEL_SOURCES_H

#include "relayout/verify/ptx/interpret/Terms.h"

namespace relayout::ptx {

/// For a comparison of floats, as in action::Opaque; otherwise 0.
unsigned floatOutcomesOf(const Term &term);
/// Whether it is what a buffer held at the launch.
inline bool isInputLoad(const Term &term) {
  return term.kind == Term::Load && term.region;
}

/// Calls `visit` with each term, in some thread, that `term` is computed from
/// in `thread`. For an op that reaches across lanes, these are the thread's
/// own.
void forEachSource(const Term &term, unsigned thread,
                   llvm::function_ref<void(const Term &, unsigned)> visit);

/// Equal for terms that are seen to be equal.
inline uint64_t keyOf(const Terms &terms, const Term &term, unsigned thread) {
  return mix(terms.nameOf({&term})[thread], term.bits) / 2;
}

/// Calls `visit(term, thread, key)` with `root` and all that it needs, sources
/// first, and skips the keys that are done. It stops at what is not followed.
void visitSources(
    const Terms &terms, const Term &root, unsigned thread,
    llvm::function_ref<bool(uint64_t)> isDone,
    llvm::function_ref<void(const Term &, unsigned, uint64_t)> visit);

} // namespace relayout::ptx

#endif
