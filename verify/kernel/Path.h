// What one run has taken to be true of the data, and what is possible given
// that.
//
// Where all threads branch on data around a barrier, a run takes one way and
// notes that the other is still to do. The next run makes the same decisions up
// to the last such branch, and takes the other way there.

#ifndef RELAYOUT_VERIFY_KERNEL_PATH_H
#define RELAYOUT_VERIFY_KERNEL_PATH_H

#include "relayout/verify/Prover.h"
#include "relayout/verify/kernel/Example.h"
#include "relayout/verify/kernel/Form.h"
#include "relayout/verify/ptx/interpret/Interpreter.h"
#include <list>

namespace relayout::ptx {

/// A value in one thread.
struct Sample {
  Value value;
  unsigned thread = 0;
};

/// Something that may be true of the data.
struct Relation {
  enum Kind : uint8_t {
    /// The predicate `left` is `a`.
    Is,
    /// The predicates differ.
    Disagree,
    /// Byte `a` of `left` is not byte `b` of `right`.
    BytesDiffer,
    /// The `a` bytes at offset `left` meet the `b` bytes at `right`.
    Overlap,
    /// The offset `left`, unsigned, is `a` or more.
    Reaches,
    /// The offset `left` is no multiple of `a`, a power of two.
    IsOff,
  };
  Kind kind;
  Sample left, right;
  uint64_t a = 0, b = 0;
  /// For an Overlap: equal where the two offsets are the same distance apart.
  uint64_t distance = 0;

  static Relation holds(const Value &predicate, unsigned thread) {
    return {Is, {predicate, thread}, {}, 1};
  }
};

/// All of them at once.
using Scenario = SmallVector<Relation, 0>;

struct Answer {
  enum Kind : uint8_t { No, Maybe, Yes };
  Kind kind = Yes;
  /// Which of the scenarios, and the `left` of its last relation.
  unsigned scenario = 0;
  uint64_t value = 0;
  /// For a Maybe: why it is no Yes.
  std::string doubt;
  /// Whether it might be settled by guessing less at some loop.
  bool isOfLoop = false;
  /// A parameter that would have to be given for it to be more than a Maybe.
  std::optional<Field> missing;
  /// The cluster, along the axes where that matters.
  std::array<std::optional<unsigned>, 3> position;
};

/// The ways that a run goes at its branches on data, and whether each other way
/// is still to do.
using Decisions = std::vector<std::pair<bool, bool>>;

class Path {
public:
  /// Follows `decisions` as far as they go, and adds to them.
  Path(const Terms &terms, Decisions &decisions, const ProofOptions &options,
       Interpreter::Deadline deadline);
  ~Path();

  /// Whether one of the scenarios can happen in this run.
  /// One hard question should not cost the findings that come after it.
  Answer allows(ArrayRef<Scenario> scenarios,
                std::chrono::milliseconds patience = std::chrono::seconds(10));
  /// Throws once the time is up.
  void checkDeadline() const;
  /// Thrown if the only way that is wanted cannot be taken.
  struct Impossible {};
  bool decide(const Value &predicate, unsigned thread,
              std::optional<bool> only);
  void assume(const Value &predicate, const Threads &threads);
  /// A parameter without a value that some decision depended on.
  std::optional<Field> missingParameter() const;

private:
  struct Solver;
  uint64_t nameOf(const Scenario &scenario) const;
  std::optional<Answer> tryExamples(ArrayRef<const Scenario *> scenarios);
  Answer solve(ArrayRef<const Scenario *> scenarios,
               std::chrono::milliseconds patience);
  void qualify(Answer &answer, const Scenario &scenario) const;

  const Terms &terms;
  Decisions &decisions;
  size_t decided = 0;
  const ProofOptions &options;
  Interpreter::Deadline deadline;
  Scenario facts;
  /// The scenarios that cannot happen. More facts never change that.
  std::set<uint64_t> impossible;
  /// Those in which the facts hold, each with how many of them it has been
  /// shown.
  std::list<std::pair<Example, size_t>> examples;
  std::unique_ptr<Solver> solver;
};

} // namespace relayout::ptx

#endif
