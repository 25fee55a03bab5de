// The prover's door to Z3.

#ifndef RELAYOUT_VERIFY_SMT_SOLVER_H
#define RELAYOUT_VERIFY_SMT_SOLVER_H

#include "relayout/verify/Prover.h"
#include "relayout/verify/smt/Term.h"

#include <memory>

namespace relayout::smt {

/// Thrown to end a proof that is refuted or unknown. `prove` catches it.
struct Stop {
  Verdict verdict;
};

/// Decides claims about the Terms of one pool, within one deadline.
class Solver {
public:
  explicit Solver(const ProofOptions &options);
  ~Solver();

  /// A point at which one of `claims` is 0, or nothing if Z3 proves that there
  /// is none. Stops with Unknown if Z3 cannot tell.
  std::optional<Bits> counterexample(ArrayRef<Term> claims);

  /// The time that is left. Stops with Unknown if there is none.
  std::chrono::milliseconds checkDeadline() const;

private:
  class Encoding;

  ProofOptions options;
  std::chrono::steady_clock::time_point start;
  std::unique_ptr<Encoding> encoding;
};

} // namespace relayout::smt

#endif
