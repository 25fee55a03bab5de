#include "relayout/api/Judgement.h"

namespace relayout {

Judgement Judgement::of(Expected<Verdict> verdict) {
  if (!verdict)
    return invalid(llvm::toString(verdict.takeError()));
  Status status = verdict->timedOut ? Status::TimedOut : Status::Undecided;
  if (verdict->status != Verdict::Status::Unknown)
    status = verdict->proved() ? Status::Proved : Status::Refuted;
  return {status,
          std::move(verdict->message),
          verdict->fault,
          std::move(verdict->witness),
          std::move(verdict->findings),
          std::move(verdict->assumptions)};
}

StringRef Judgement::verdict() const {
  static constexpr StringRef names[] = {"proved", "refuted", "invalid",
                                        "unknown", "unknown"};
  return names[std::to_underlying(status)];
}

char NotProved::ID;

void NotProved::log(llvm::raw_ostream &out) const {
  if (judgement.status != Judgement::Status::Invalid)
    out << formatted("the '{}' plan {}: ", strategy,
                     judgement.status == Judgement::Status::Refuted
                         ? "is refuted"
                         : "could not be proved");
  out << judgement.message;
}

} // namespace relayout
