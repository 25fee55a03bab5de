// The faults of a kernel, each distinct one once.
//
// An unrolled loop without its barrier has thousands of pairs of instructions
// that race. They are one fault: instructions count as one site if they have
// the same opcode and source line, and no barrier or wait stands between them.

#ifndef RELAYOUT_VERIFY_KERNEL_FINDINGS_H
#define RELAYOUT_VERIFY_KERNEL_FINDINGS_H

#include "relayout/verify/kernel/Event.h"
#include "relayout/verify/kernel/Path.h"

#include "llvm/ADT/DenseSet.h"

namespace relayout::ptx {

/// What all the runs of a kernel have found.
struct Results {
  std::vector<Finding> findings;
  llvm::DenseSet<uint64_t> keys;
  /// The first thing that is neither ruled out nor shown.
  std::string doubt;
  bool doubtsLoop = false;
  /// The first parameter whose value would settle a doubt.
  std::optional<Field> missing;
  /// Whether something was passed over because data was not followed.
  bool wantsNames = false;
};

class Findings {
public:
  using Culprit = std::pair<const Step *, unsigned>;
  /// Given the culprits in words, as in "thread 5 at line 12 (st.shared.b32)".
  using Wording = llvm::function_ref<std::string(StringRef, StringRef)>;

  Findings(const Code &code, const Launch &launch, const Terms &terms,
           Path &path, Results &results);

  /// Whether this run has nothing more to learn of such a fault.
  bool isKnown(Fault fault, const Step &first, const Step &second) const;
  /// A fault that happens whenever this run does.
  void report(Fault fault, ArrayRef<Culprit> culprits, Wording wording);
  /// One that is as likely as `answer` says.
  void report(Fault fault, ArrayRef<Culprit> culprits, const Answer &answer,
              std::optional<uint64_t> byte, Wording wording);
  void report(Finding finding, ArrayRef<Culprit> culprits,
              const Answer &answer);
  void doubt(std::string why, std::optional<Field> missing);

private:
  uint64_t keyOf(Fault fault, const Step &first, const Step &second) const;

  const Code &code;
  const Launch &launch;
  const Terms &terms;
  Path &path;
  Results &results;
  llvm::DenseSet<uint64_t> doubted;
  mutable std::vector<uint64_t> sites;
};

} // namespace relayout::ptx

#endif
