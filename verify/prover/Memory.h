// The accesses to one buffer, and every obligation on them.
//
// Addresses never depend on data, so a Program is walked twice: first to record
// its accesses and barriers, which group into Batches, and then with the data.

#ifndef RELAYOUT_VERIFY_PROVER_MEMORY_H
#define RELAYOUT_VERIFY_PROVER_MEMORY_H

#include "relayout/verify/prover/Races.h"

#include <deque>

namespace relayout::smt {

class Memory {
public:
  Memory(Proof &proof, const Specification &specification, Space space);

  /// Records the next byte, at `address`, that a load or a store moves. If
  /// there is a `cta`, which must be in range, the byte is that CTA's.
  void recordAccess(unsigned instruction, bool isStore, Term guard,
                    Term address, std::optional<Term> cta, Term misaligned);
  void recordBarrier(Joins joins);
  uint32_t alignment() const { return buffer.alignment; }

  /// Each of these carries out the next byte that was recorded.
  Term load();
  void store(Term content);

  /// Proves that every load was of something stored, and the final contents.
  void finish();
  /// Proves that the Program's entry and exit barriers protect its scratch, and
  /// that cluster barriers enclose every access to another CTA.
  void checkContract();

private:
  /// The makings of a Batch.
  struct Recording {
    bool isStore;
    /// The barriers since the one before.
    Joins since;
    std::vector<AccessedByte> bytes;
  };
  struct Contents {
    Term content;
    /// Where nothing was ever stored.
    Term unwritten;
  };

  /// Proves that `run` may access what it does, and completes its addresses.
  void locate(Batch &batch, bool isStore);
  Batch makeStores(ArrayRef<AccessedByte> bytes);
  void commitResults();
  void commitStores(ArrayRef<AccessedByte> bytes, Joins since);
  void startLoads(const Recording &recording);
  Contents read(ByteSet wanted);
  void reportUnwrittenRead(Joins since);
  /// Calls `check` on each byte, with all the barriers before it or after it.
  void forEachByte(bool before,
                   llvm::function_ref<void(const AccessedByte &, Joins)> check);
  void checkContents(ByteSet expected);
  std::string describeByte(const ByteSet &set, Bits point) const;

  Proof &proof;
  const Specification &specification;
  Buffer buffer;
  Finder finder;
  RaceChecker races;

  std::vector<Recording> recordings;
  /// The barriers since the last access, and whether there were any.
  Joins trailing;
  bool afterBarrier = false;

  /// The next byte to carry out.
  size_t nextRecording = 0;
  size_t nextByte = 0;
  /// Whether the buffer only receives the destination, and if so all its bytes.
  bool onlyStores;
  std::vector<AccessedByte> results;
  std::deque<Batch> loads;
  std::deque<Batch> stores;
  /// Held back until the next barrier, since a store that races with the load
  /// may yet turn up, and is the better explanation.
  std::optional<std::string> unwrittenRead;
  Witness unwrittenWitness;
};

} // namespace relayout::smt

#endif
