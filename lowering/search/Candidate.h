// How strategies offer plans to the planner.

#ifndef RELAYOUT_LOWERING_SEARCH_CANDIDATE_H
#define RELAYOUT_LOWERING_SEARCH_CANDIDATE_H

#include "relayout/lowering/Cost.h"
#include "relayout/lowering/builder/ProgramBuilder.h"
#include "relayout/lowering/registers/RegisterLayout.h"

namespace relayout {

/// A move from registers to registers.
struct Conversion {
  RegisterLayout source;
  RegisterLayout destination;
  ThreadBits threadBits;
  const Target *target;
  uint32_t scratchBudget;

  /// Requires a conversion. The destination's vectors name the nearest CTA that
  /// has their data, and the place of the data there.
  static Conversion of(const Transfer &transfer, uint32_t scratchBudget);

  Conversion between(RegisterLayout from, RegisterLayout to) const {
    return {std::move(from), std::move(to), threadBits, target, scratchBudget};
  }

  bool staysInThread() const { return staysInGroup(source, destination, 0); }
  bool staysInWarp() const {
    return staysInGroup(source, destination, threadBits.lane);
  }
  bool staysInCta() const {
    return staysInGroup(source, destination, threadBits.local());
  }
};

/// A plan that has been priced from its matrices, and is not yet built.
struct Candidate {
  std::string summary;
  /// From the source words to the destination words.
  std::function<Words(ProgramBuilder &, Words)> build;
  Cost cost;
  StringRef strategy;
};

/// Keeps the cheapest few of the candidates that it is offered.
class Shortlist {
public:
  /// `log`, if not null, gets a line for each candidate, kept or not.
  Shortlist(CostModel model, unsigned limit, llvm::raw_ostream *log = nullptr)
      : model(model), limit(limit), log(log) {}

  /// An empty list for the one cheapest plan of a part of the transfer.
  Shortlist forPart() const { return {model, 1}; }

  /// Labels the candidates that follow.
  void setStrategy(StringRef name) { strategy = name; }

  /// Whether a candidate of this Work would be kept. Given a lower bound, this
  /// tells a strategy when to stop looking.
  bool wants(const Work &work) const;

  /// Whether the list is full of candidates that emit nothing.
  bool isUnbeatable() const { return !wants(Work()); }

  /// Calls `make` for the summary and the builder only if they are needed.
  void offer(const Work &work, llvm::function_ref<Candidate()> make);

  /// Cheapest first; the earlier offer wins a tie.
  ArrayRef<Candidate> candidates() const { return kept; }

  /// Says that a candidate was not offered, for its Program would be too long.
  void noteTooLong() { sawTooLong = true; }
  bool hadTooLong() const { return sawTooLong; }

  bool isLogging() const { return log; }
  /// Adds the vectors of `layout` to the log, if there is one.
  void logLayout(StringRef name, const RegisterLayout &layout) const;

private:
  CostModel model;
  unsigned limit;
  llvm::raw_ostream *log;
  bool sawTooLong = false;
  StringRef strategy;
  SmallVector<Candidate, 2> kept;
};

/// A way to convert. It offers what candidates it has, or none.
using Strategy = void(const Conversion &, Shortlist &);

/// The cheapest that `strategies` offer, priced as `parent` would.
std::optional<Candidate> cheapest(const Conversion &conversion,
                                  ArrayRef<Strategy *> strategies,
                                  const Shortlist &parent);

} // namespace relayout

#endif
