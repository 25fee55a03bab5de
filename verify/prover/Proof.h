// One proof in progress: its Terms, the guesses that it owes, and its verdict.

#ifndef RELAYOUT_VERIFY_PROVER_PROOF_H
#define RELAYOUT_VERIFY_PROVER_PROOF_H

#include "relayout/verify/smt/Solver.h"

namespace relayout::smt {

/// Which thread runs, packed into the low bits of the point: its number in the
/// CTA, then the CTA's number, then each parameter over its alignment.
struct Places {
  /// Requires parameters whose limits are powers of two.
  explicit Places(const Program &program);

  unsigned laneBits;
  unsigned threadBits;
  unsigned ctaBits;
  unsigned bits;
};

class Proof {
public:
  Proof(const Program &program, const ProofOptions &options)
      : program(program), places(program), solver(options) {}

  Term constant(Bits value) const { return pool.constant(value); }
  Term point() const { return pool.point(); }
  Term place() const { return field(point(), 0, places.bits); }
  Term lane() const { return field(point(), 0, places.laneBits); }
  Term thread() const { return field(point(), 0, places.threadBits); }
  Term cta() const { return field(point(), places.threadBits, places.ctaBits); }
  Term parameter(unsigned number) const;
  /// Whether the place's thread exists: there may be any number of warps.
  Term exists() const;

  /// A point at which `claim` fails, or nothing if it holds everywhere.
  std::optional<Bits> counterexample(Term claim);

  /// Takes `claim` as true for now. No verdict stands until `proveLemmas`.
  void addLemma(Term claim);
  /// Stops with Unknown if a lemma is false.
  void proveLemmas();

  /// A Term that equals `term`, a function of the point's low `bits`, wherever
  /// `care` holds. It is guessed from the values alone, so functions that agree
  /// get the same Node, and the equality becomes a lemma.
  Term normalise(Term term, unsigned bits, Term care);
  Term normalise(Term term) {
    return normalise(term, places.bits, constant(1));
  }
  /// The same for a function of the place, except that arithmetic which is not
  /// affine stays arithmetic, since that is smaller than its table.
  Term normaliseIndex(Term term);

  void checkDeadline() const { solver.checkDeadline(); }
  [[noreturn]] void refute(Fault fault, std::string message, Witness witness);
  /// `known`, with the thread at `point` and its instruction, if it has one.
  Witness witness(Bits point, std::optional<unsigned> instruction,
                  Witness known = {}) const;

  /// "thread 5", with its CTA and parameters if the Program has any.
  std::string describeThread(Bits point) const;
  /// "instruction 12", with its line if it has one.
  std::string describeInstruction(unsigned number) const;

  const Program &program;
  const Places places;

private:
  TermPool pool;
  Solver solver;
  std::vector<Term> lemmas;
  llvm::DenseSet<Term> knownLemmas;
  llvm::DenseMap<Term, std::optional<Bits>> answers;
  llvm::DenseMap<std::pair<const Node *, Term>, Term> normalForms;
  llvm::DenseMap<const Node *, Term> normalIndices;
};

} // namespace relayout::smt

#endif
