#include "relayout/fuzz/Agreement.h"

namespace relayout::fuzz {

ProofOptions briefProof(SolverPool &solvers) {
  return {.timeout = std::chrono::seconds(2), .solvers = &solvers};
}

Expected<bool> bothProve(Expected<Verdict> simulated, Expected<Verdict> proved,
                         const llvm::Twine &howToReproduce) {
  auto orRefuted = [](Expected<Verdict> verdict) {
    if (verdict)
      return *verdict;
    return Verdict{.status = Verdict::Status::Refuted,
                   .message = llvm::toString(verdict.takeError())};
  };
  Verdict first = orRefuted(std::move(simulated));
  Verdict second = orRefuted(std::move(proved));
  if (second.status == Verdict::Status::Unknown ||
      first.proved() == second.proved())
    return second.proved();
  return makeError("only the {0} proves this; the other says: {1}\n{2}",
                   first.proved() ? "simulator" : "prover",
                   (first.proved() ? second : first).message,
                   howToReproduce.str());
}

} // namespace relayout::fuzz
