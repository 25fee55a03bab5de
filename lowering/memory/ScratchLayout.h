// Lays a tensor out in shared memory between one writer and one reader.

#ifndef RELAYOUT_LOWERING_MEMORY_SCRATCHLAYOUT_H
#define RELAYOUT_LOWERING_MEMORY_SCRATCHLAYOUT_H

#include "relayout/lowering/memory/MemoryAccess.h"
#include "relayout/lowering/search/Candidate.h"

namespace relayout {

/// Both sides of a conversion, and their accesses, with byte addresses for
/// vectors. An address has these fields:
///
///     |   round   |   segment   |    bank    |   chunk   |
///                 bufferBits    7            chunkBits   0
///
/// The chunk is what one lane's address stands for; the two instructions
/// dictate it. Addresses that differ in the segment alone are in one bank, and
/// conflict if one pass asks for both. Data that is larger than the buffer goes
/// through it in rounds.
struct ScratchLayout {
  RegisterLayout source;
  RegisterLayout destination;
  MemoryAccess store;
  MemoryAccess load;
  unsigned chunkBits;
  unsigned bufferBits;
  unsigned roundBits = 0;

  /// Divides the data into rounds of 2^`bits` bytes. Where no registers divide
  /// it for both sides, selects stagger the threads, and failing that some
  /// threads sit a round out. Fails if the forms cannot work in so little.
  bool fitInto(unsigned bits);

  /// Whether one of `vectors` changes the round.
  bool changesRound(Columns vectors) const;

  /// The cycles that each pass of `access` will take after `swizzle`.
  unsigned cyclesPerPass(const MemoryAccess &access) const;

  /// Assigns banks so that both sides have the fewest conflicts possible.
  void swizzle();

private:
  /// Makes `basis` the unit vectors.
  void changeBasis(Columns basis);
  /// Vectors that must lie within one round for no thread to sit any out.
  BitMatrix threadVectors() const;
  BitMatrix pinnedVectors() const;
  bool staggerThreads();
  /// The differences between a pass's addresses that only the swizzle can
  /// send to different banks.
  BitMatrix contended(const MemoryAccess &access) const;
};

} // namespace relayout

#endif
