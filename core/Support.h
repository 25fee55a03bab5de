// The LLVM vocabulary types that every file uses, and formatting.

#ifndef RELAYOUT_CORE_SUPPORT_H
#define RELAYOUT_CORE_SUPPORT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

#include <format>

// Without these, a StringRef would print as a list of characters.
// NOLINTBEGIN(bugprone-std-namespace-modification,readability-identifier-naming)
template <std::derived_from<llvm::StringRef> Text>
constexpr std::range_format std::format_kind<Text> =
    std::range_format::disabled;
template <std::derived_from<llvm::StringRef> Text>
struct std::formatter<Text> : std::formatter<std::string_view> {};
// NOLINTEND(bugprone-std-namespace-modification,readability-identifier-naming)

namespace relayout {

using llvm::ArrayRef;
using llvm::Error;
using llvm::Expected;
using llvm::SmallVector;
using llvm::StringRef;

/// A format string that is checked at compile time.
template <typename... Arguments>
using Format = std::format_string<const Arguments &...>;

/// `std::vformat`, compiled once: it adds seconds to each file that calls it.
std::string formatErased(std::string_view format, std::format_args arguments);

/// `std::format`.
template <typename... Arguments>
std::string formatted(Format<Arguments...> format,
                      const Arguments &...arguments) {
  return formatErased(format.get(), std::make_format_args(arguments...));
}

template <typename... Arguments>
Error makeError(Format<Arguments...> format, const Arguments &...arguments) {
  return llvm::createStringError(formatted(format, arguments...));
}

/// As in "3, 5".
template <typename Range>
std::string listed(const Range &values, StringRef separator = ", ") {
  std::string text;
  for (const auto &value : values)
    text += formatted("{}{}", text.empty() ? StringRef() : separator, value);
  return text;
}

/// Joins lambdas into one visitor for `std::visit`.
template <typename... Cases> struct Overloaded : Cases... {
  using Cases::operator()...;
};

} // namespace relayout

#endif
