// What shared memory holds in the schedule that is run. Without a race, every
// schedule reads the same.

#ifndef RELAYOUT_VERIFY_PTX_INTERPRET_CONTENTS_H
#define RELAYOUT_VERIFY_PTX_INTERPRET_CONTENTS_H

#include "relayout/verify/ptx/interpret/Sink.h"

namespace relayout::ptx {

class Contents {
public:
  /// Unless `keepsTerms`, only known integers and pointers are remembered.
  Contents(Terms &terms, bool keepsTerms)
      : terms(terms), keepsTerms(keepsTerms) {}

  /// A write of any kind.
  void write(const Touch &touch);
  /// Nothing that was written is known any longer.
  void forget();
  /// The `width` bytes from `first` of what a load reads, if they are known.
  std::optional<Value> read(const Touch &touch, unsigned first, unsigned width);
  /// Changes with each write.
  uint32_t version() const { return time; }

private:
  /// Cells outside those from `first` on hold nothing known.
  struct Memory {
    uint64_t first = 0;
    std::vector<StoredByte> cells;
  };

  void set(unsigned cta, uint64_t address, StoredByte source);
  void clear(unsigned cta, uint64_t address, uint64_t size);
  const StoredByte *find(const Touch &touch, unsigned thread,
                         unsigned byte) const;

  Terms &terms;
  bool keepsTerms;
  std::map<unsigned, Memory> memories;
  std::deque<Value> stored;
  uint32_t time = 0;
};

} // namespace relayout::ptx

#endif
