// Edits text by whole words, statements and bracketed groups, so that the
// result often parses and a fuzzer gets past the readers' first errors.

#ifndef RELAYOUT_FUZZ_TEXTMUTATOR_H
#define RELAYOUT_FUZZ_TEXTMUTATOR_H

#include "relayout/fuzz/Choices.h"

namespace relayout::fuzz {

/// Drops one piece of `text`, or puts a piece of `donor` before it or in its
/// place. `donor` may be `text`.
std::string spliceText(StringRef text, StringRef donor, Choices &choices);

/// Moves one number of `text` to a power of two, or next to one.
std::string changeNumber(StringRef text, Choices &choices);

} // namespace relayout::fuzz

#endif
