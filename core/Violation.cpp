#include "relayout/core/Violation.h"

namespace relayout {

char Violation::ID;

Violation Violation::from(Error error) {
  Violation result;
  llvm::handleAllErrors(
      std::move(error), [&](const Violation &found) { result = found; },
      [&](const llvm::ErrorInfoBase &other) { result.rule = other.message(); });
  return result;
}

void Violation::log(llvm::raw_ostream &out) const {
  if (side != Side::None)
    out << (side == Side::Source ? "source: " : "destination: ");
  out << rule;
}

std::error_code Violation::convertToErrorCode() const {
  return std::make_error_code(std::errc::invalid_argument);
}

Error blame(Violation::Side side, Error error) {
  Violation violation = Violation::from(std::move(error));
  violation.side = side;
  return violation.toError();
}

bool Rules::require(Error error) {
  if (error) {
    Violation found = Violation::from(std::move(error));
    if (ok())
      broken = std::move(found);
  }
  return ok();
}

void Rules::record(StringRef subject, std::string rule) {
  broken.emplace();
  broken->rule = std::move(rule);
  broken->subject = subject;
}

void Rules::record(llvm::SMLoc place, std::string rule) {
  record(StringRef(), std::move(rule));
  broken->place = place;
}

} // namespace relayout
