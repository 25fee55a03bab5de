// Broken rules. Each says what it is about, so that a reader of text can point
// at the place, while callers who build types in C++ get the same sentence.

#ifndef RELAYOUT_CORE_VIOLATION_H
#define RELAYOUT_CORE_VIOLATION_H

#include "relayout/core/Support.h"

#include "llvm/Support/SMLoc.h"

#include <optional>
#include <string>

namespace relayout {

/// The parts of a type that a violation can be about. An encoding's keys are
/// subjects too.
namespace subject {
constexpr llvm::StringLiteral shape = "<shape>";
constexpr llvm::StringLiteral element = "<element>";
constexpr llvm::StringLiteral encoding = "<encoding>";
constexpr llvm::StringLiteral allocation = "<allocation>";
} // namespace subject

struct Violation : llvm::ErrorInfo<Violation> {
  enum class Side { None, Source, Destination };

  std::string rule;
  /// A string literal.
  StringRef subject;
  Side side = Side::None;
  /// Where in the text, if it came from text.
  llvm::SMLoc place;

  /// Consumes a failure of any class.
  static Violation from(Error error);
  Error toError() const { return llvm::make_error<Violation>(*this); }

  void log(llvm::raw_ostream &out) const override;
  std::error_code convertToErrorCode() const override;
  static char ID; // NOLINT(readability-identifier-naming): LLVM's name.
};

/// The failure `error`, laid at one side of a transfer.
Error blame(Violation::Side side, Error error);

/// Checks rules in turn, and remembers the first that is broken.
class Rules {
public:
  /// Returns whether every rule so far holds, this one included. `about` is a
  /// subject, or a place in the text.
  template <typename About, typename... Arguments>
  bool require(bool holds, const About &about, Format<Arguments...> format,
               const Arguments &...arguments) {
    if (!holds && ok())
      record(about, formatted(format, arguments...));
    return ok();
  }

  /// Counts `error`, if it is a failure, as a broken rule.
  bool require(Error error);

  bool ok() const { return !broken; }
  Violation &violation() { return *broken; }
  Error takeError() const {
    return broken ? broken->toError() : Error::success();
  }

private:
  void record(StringRef subject, std::string rule);
  void record(llvm::SMLoc place, std::string rule);

  std::optional<Violation> broken;
};

} // namespace relayout

#endif
