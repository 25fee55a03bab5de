#include "relayout/verify/ptx/program/Data.h"

#include "relayout/core/GF2.h"

namespace relayout::ptx {

Data filledWith(Bit bit, unsigned width) {
  Data data;
  std::fill_n(data.begin(), width, bit);
  return data;
}

Data dataOf(Word word) {
  Data data;
  for (unsigned bit = 0; bit < 32; ++bit)
    data[bit] = {Bit::OfWord, uint32_t(word) * 32 + bit};
  return data;
}

Data dataOf(uint64_t constant) {
  Data data;
  for (auto [position, bit] : llvm::enumerate(data))
    bit = {constant >> position & 1 ? Bit::One : Bit::Zero};
  return data;
}

void copyBits(const Data &from, unsigned fromBit, Data &to, unsigned toBit,
              unsigned count) {
  std::copy_n(from.begin() + fromBit, count, to.begin() + toBit);
}

} // namespace relayout::ptx
