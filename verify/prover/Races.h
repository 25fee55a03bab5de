// Proves that accesses to one buffer are ordered wherever they conflict.
//
// A race takes two accesses, so a claim here is about two points, packed into
// the one variable of a Term. With 64 threads and a Batch of 16 bytes a thread:
//
//     |  ...  | row | thread |  ...  | row | thread |
//             42    38       32      10    6        0
//             the second point       the first point
//
// CTAs and parameters, if there are any, lie between thread and row. Z3 looks
// for a value of the variable at which both points exist, have one location,
// and are not ordered. If thread 3 stores byte 12 and thread 35 then loads it,
// with only a warp barrier between, that is such a value: the threads differ
// above the five lane bits.

#ifndef RELAYOUT_VERIFY_PROVER_RACES_H
#define RELAYOUT_VERIFY_PROVER_RACES_H

#include "relayout/verify/prover/Boundary.h"
#include "relayout/verify/prover/Finder.h"

#include "llvm/ADT/SetVector.h"

namespace relayout::smt {

class RaceChecker {
public:
  RaceChecker(Proof &proof, Finder &finder, StringRef bufferName)
      : proof(proof), finder(finder), bufferName(bufferName) {}

  /// Call this before any check, if a CTA may access another's buffer.
  void shareAcrossCluster() { acrossCluster = true; }
  /// Whether `joins` include a barrier for all who may access one location.
  Term joinsAll(Joins joins) const {
    return acrossCluster ? joins.cluster : joins.cta;
  }

  /// Two points of `stores` whose order matters: they have one location, and
  /// different contents, or different threads and no element.
  std::optional<Bits> findClash(const ByteSet &stores);

  /// Refutes if two of the `stores` race. If a thread overwrites its own byte
  /// with another, returns the instruction that does: the Batch must be split
  /// there. Otherwise all its stores to one location have the same content.
  std::optional<unsigned> checkWithin(const Batch &stores);

  /// Refutes if `batch` races with one added earlier. `since` are the barriers
  /// passed after the last of those. The Batch must outlive the checker.
  void add(const Batch &batch, bool isStore, Joins since);

private:
  struct Entry {
    const Batch *batch;
    bool isStore;
    Joins since;
  };

  /// Tells apart all threads that may access one location.
  Term accessor() const;
  /// Whether the accessors at both points differ only in their low `bits`.
  Term sameAbove(unsigned bits) const;
  Term sameWarp() const { return sameAbove(proof.places.laneBits); }
  void checkPair(const Entry &first, const Entry &second, Joins between);
  [[noreturn]] void report(const Entry &first, const Entry &second, Bits pair);

  Proof &proof;
  Finder &finder;
  StringRef bufferName;
  bool acrossCluster = false;
  /// The Batches since the last barrier that certainly joined all accessors.
  std::vector<Entry> unordered;
  /// A Batch is settled once every warp has passed a warp barrier after it. It
  /// can then race only with other warps. Ruling that out once for each
  /// distinct location, whatever the guards, avoids visiting every pair of
  /// Batches.
  size_t numSettled = 0;
  llvm::SetVector<Term> settledLoads;
  llvm::SetVector<Term> settledStores;
};

} // namespace relayout::smt

#endif
