// A Z3 context, from a pool and back to it if there is one.

#ifndef RELAYOUT_VERIFY_SMT_CONTEXT_H
#define RELAYOUT_VERIFY_SMT_CONTEXT_H

#include "relayout/verify/Prover.h"

#include <z3++.h>

namespace relayout::smt {

class Context {
public:
  explicit Context(SolverPool *pool);
  ~Context();

  z3::context &operator*() const { return *context; }

private:
  SolverPool *pool;
  std::unique_ptr<z3::context> context;
};

/// Checks within `timeout`, and saves the query if `queries` is set.
z3::check_result solve(z3::solver &solver, StringRef logic,
                       std::chrono::milliseconds timeout,
                       llvm::raw_ostream *queries);

/// z3++ 4.8 leaks the old value on a move assignment, so this one copies.
inline void assign(z3::expr &target, const z3::expr &value) { target = value; }

} // namespace relayout::smt

#endif
