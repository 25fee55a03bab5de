// From a transfer to proved code.

#ifndef RELAYOUT_API_LOWER_H
#define RELAYOUT_API_LOWER_H

#include "relayout/api/Relayout.h"
#include "relayout/core/text/TransferFile.h"
#include "relayout/lowering/emit/Language.h"

namespace relayout {

/// Prints the languages that need MLIR: `std::ref` of an `Emitter`.
using Backend = std::function<Expected<std::string>(
    const Program &, const Transfer &, const EmitOptions &)>;

struct LowerRequest {
  /// If absent, the plan itself is printed.
  std::optional<EmitOptions> emit;
  Backend backend;
  ProofOptions proof;
  /// How many of the cheapest plans to give.
  unsigned alternatives = 1;
};

/// "plan", and the name of each Language.
SmallVector<StringRef> outputNames();

/// What to print, from a user's words: one of `outputNames()`, whether to wrap
/// the code in the test kernel, and the function's name. Absent for the plan.
Expected<std::optional<EmitOptions>>
chooseOutput(StringRef form, bool kernel,
             const std::optional<std::string> &name);

struct Lowered : JudgedPlan {
  /// Empty unless proved.
  std::string text;
};

/// Plans, proves and prints. PTX is then read back and proved too, so that LLVM
/// and the emitter need no trust. Cheapest first, and never empty.
std::vector<Lowered> lower(const Transfer &transfer, const PlanOptions &options,
                           const LowerRequest &request);

/// `given`, with the warps that run `entry` unless it names some itself. Fails
/// if only some do, and the file does not tell which.
Expected<PlanOptions> optionsFor(const TransferEntry &entry, PlanOptions given);

} // namespace relayout

#endif
