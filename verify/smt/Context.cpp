#include "relayout/verify/smt/Context.h"

#include <mutex>

namespace relayout {

struct SolverPool::Idle {
  std::mutex mutex;
  std::vector<std::unique_ptr<z3::context>> contexts;
};

SolverPool::SolverPool() : idle(std::make_unique<Idle>()) {}
SolverPool::~SolverPool() = default;

} // namespace relayout

namespace relayout::smt {

Context::Context(SolverPool *pool) : pool(pool) {
  if (pool) {
    std::lock_guard lock(pool->idle->mutex);
    if (auto &contexts = pool->idle->contexts; !contexts.empty()) {
      context = std::move(contexts.back());
      contexts.pop_back();
    }
  }
  if (!context)
    context = std::make_unique<z3::context>();
}

Context::~Context() {
  if (!pool)
    return;
  std::lock_guard lock(pool->idle->mutex);
  pool->idle->contexts.push_back(std::move(context));
}

z3::check_result solve(z3::solver &solver, StringRef logic,
                       std::chrono::milliseconds timeout,
                       llvm::raw_ostream *queries) {
  solver.set("timeout",
             unsigned(std::clamp<int64_t>(timeout.count(), 1, 1 << 30)));
  // Otherwise Z3 takes the signal, and the process never hears of it.
  solver.set("ctrl_c", false);
  if (queries)
    *queries << "(set-logic " << logic << ")\n"
             << Z3_solver_to_string(solver.ctx(), solver)
             << "(check-sat)\n(reset)\n";
  return solver.check();
}

} // namespace relayout::smt
