// Suggestions for a mistyped name.

#ifndef RELAYOUT_CORE_SPELLING_H
#define RELAYOUT_CORE_SPELLING_H

#include "relayout/core/Support.h"

#include <algorithm>
#include <functional>

namespace relayout {

/// The name, among those of `options`, that takes the fewest edits from `word`.
/// There must be an option.
template <typename Options, typename Name = std::identity>
StringRef nearest(StringRef word, const Options &options, Name name = {}) {
  auto distance = [&](const auto &option) {
    return word.take_front(64).edit_distance_insensitive(
        std::invoke(name, option));
  };
  return std::invoke(name, *std::ranges::min_element(options, {}, distance));
}

/// The end of a message about a `word` that is none of `names`.
inline std::string suggest(StringRef word, ArrayRef<StringRef> names) {
  return formatted("did you mean '{0}'? The choices are {1}",
                   nearest(word, names), listed(names));
}

} // namespace relayout

#endif
