#include "relayout/fuzz/Agreement.h"

namespace relayout::fuzz {

ProofOptions briefProof(SolverPool &solvers) {
  return {.timeout = std::chrono::seconds(2), .solvers = &solvers};
}

Verdict orElse(Verdict::Status status, Expected<Verdict> verdict) {
  if (verdict)
    return *verdict;
  return {.status = status, .message = llvm::toString(verdict.takeError())};
}

Expected<bool> bothProve(Expected<Verdict> simulated, Expected<Verdict> proved,
                         const llvm::Twine &howToReproduce) {
  Verdict first = orElse(Verdict::Status::Refuted, std::move(simulated));
  Verdict second = orElse(Verdict::Status::Refuted, std::move(proved));
  if (second.status == Verdict::Status::Unknown ||
      first.proved() == second.proved())
    return second.proved();
  return makeError("only the {0} proves this; the other says: {1}\n{2}",
                   first.proved() ? "simulator" : "prover",
                   (first.proved() ? second : first).message,
                   howToReproduce.str());
}

} // namespace relayout::fuzz
