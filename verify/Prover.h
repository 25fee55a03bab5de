// Proves with Z3 that a Program meets its Specification.

#ifndef RELAYOUT_VERIFY_PROVER_H
#define RELAYOUT_VERIFY_PROVER_H

#include "relayout/core/Program.h"
#include "relayout/verify/Specification.h"
#include "relayout/verify/Verdict.h"

#include <chrono>
#include <memory>

namespace relayout {
namespace smt {
class Context;
} // namespace smt

/// Keeps Z3 running between proofs: starting it takes several times as long as
/// a typical proof. Any number of threads may share one. No proof relies on
/// another, though which witness a refutation names may depend on the order.
class SolverPool {
public:
  SolverPool();
  ~SolverPool();

private:
  friend class smt::Context;
  struct Idle;
  std::unique_ptr<Idle> idle;
};

struct ProofOptions {
  /// For the whole proof. When it runs out the verdict is Unknown.
  std::chrono::milliseconds timeout{60'000};
  /// If set, receives every query as SMT-LIB; `unsat` is the proving answer.
  llvm::raw_ostream *queries = nullptr;
  /// Set this when there are many Programs to prove.
  SolverPool *solvers = nullptr;
};

/// Fails if the Program is malformed or the proof would be vacuous. Safe to
/// call from several threads at once.
Expected<Verdict> prove(const Program &program,
                        const Specification &specification,
                        const ProofOptions &options = {});

} // namespace relayout

#endif
