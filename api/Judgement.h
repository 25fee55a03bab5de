// How a request ended.

#ifndef RELAYOUT_API_JUDGEMENT_H
#define RELAYOUT_API_JUDGEMENT_H

#include "relayout/core/Support.h"
#include "relayout/verify/Verdict.h"

namespace relayout {

/// A Verdict, or the error that stood in its way. Unlike an `Expected`, it can
/// be copied, and so cached.
struct Judgement {
  enum class Status {
    Proved,
    Refuted,
    /// The input is bad or not supported, or no plan is within the options.
    Invalid,
    TimedOut,
    /// The solver failed, or the checker could not tell.
    Undecided,
  };

  Status status = Status::Proved;
  /// The witness in words, why there is no proof, or what a proof assumes.
  std::string message;
  /// If refuted.
  Fault fault = Fault::None;
  Witness witness;
  /// For a kernel: each distinct fault, the first of which is the one above.
  std::vector<Finding> findings;
  /// For a kernel: its launch, and what else the verdict takes for granted.
  std::vector<std::string> assumptions;

  static Judgement of(Expected<Verdict> verdict);
  static Judgement invalid(std::string why) {
    return {Status::Invalid, std::move(why)};
  }

  bool proved() const { return status == Status::Proved; }
  /// "proved", "refuted", "invalid" or, for the other two, "unknown".
  StringRef verdict() const;
};

/// 0 if proved, 1 if refuted, 2 if invalid, and otherwise 3.
constexpr int exitStatusOf(Judgement::Status status) {
  return std::min(std::to_underlying(status), 3);
}

/// The error of a plan that was not proved.
struct NotProved : llvm::ErrorInfo<NotProved> {
  NotProved(StringRef strategy, Judgement judgement)
      : strategy(strategy), judgement(std::move(judgement)) {}

  StringRef strategy;
  Judgement judgement;

  void log(llvm::raw_ostream &out) const override;
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }
  static char ID; // NOLINT(readability-identifier-naming): LLVM's name.
};

} // namespace relayout

#endif
