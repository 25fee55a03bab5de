// Memory accesses, many at a time.

#ifndef RELAYOUT_VERIFY_PROVER_BATCH_H
#define RELAYOUT_VERIFY_PROVER_BATCH_H

#include "relayout/verify/prover/Proof.h"

namespace relayout::smt {

/// A location is a byte's address, and above that the CTA and the parameters:
/// each CTA has its own memory, and each value of the parameters is a launch.
constexpr unsigned addressBits = 32;

/// A set of bytes of memory, with their contents: one for each point at which
/// `guard` holds. The Terms depend on the point's low `bits` alone.
struct ByteSet {
  Term guard;
  Term location;
  Term content;
  /// As the Program spells it, for messages.
  Term address;
  unsigned bits;
};

/// The most `bits` in a ByteSet. Hints take time in proportion to its points.
constexpr unsigned maxPointBits = 28;

/// One byte that an instruction moves in each thread, as Terms of the place.
struct AccessedByte {
  unsigned instruction;
  Term guard;
  Term location;
  /// Whether the access that it belongs to is misaligned.
  Term misaligned;
  /// Whether it is another CTA's.
  Term remote;
  /// For a store.
  Term content;
};

/// Whether a thread has passed a barrier that joins its warp, its CTA, and its
/// cluster. Each implies those before it.
struct Joins {
  Term warp;
  Term cta;
  Term cluster;
};

inline Joins noJoins(const Proof &proof) {
  return {proof.constant(0), proof.constant(0), proof.constant(0)};
}
Joins combine(Proof &proof, Joins first, Joins second);

/// Consecutive loads, or consecutive stores, with no barrier among them. Each
/// AccessedByte gets a row number, which lies above the place in the point, so
/// one claim speaks of every instruction and every thread.
class Batch {
public:
  /// `bytes` must outlive the Batch.
  Batch(Proof &proof, ArrayRef<AccessedByte> bytes);

  /// One member of the byte that the point's row names.
  Term select(Term AccessedByte::*member) const;
  /// `term`, a function of the point, for byte `number` alone.
  Term specialise(Term term, unsigned number) const;

  /// The byte that `point` names. Requires that the guard holds there.
  const AccessedByte &byteAt(Bits point) const;
  /// "thread 5 at instruction 12".
  std::string describe(Bits point) const;
  Witness witness(Bits point, Witness known = {}) const {
    return proof->witness(point, byteAt(point).instruction, std::move(known));
  }

  ArrayRef<AccessedByte> bytes;
  /// Its content and address are for the owner to fill in.
  ByteSet set;

private:
  void assignRows();

  Proof *proof;
  unsigned rowBits = 0;
  std::vector<unsigned> rowOfByte;
  std::vector<const AccessedByte *> byteInRow;
};

} // namespace relayout::smt

#endif
