// libFuzzer's hooks for mutation, in the targets that read text.

#include "relayout/fuzz/TextMutator.h"

#include "llvm/ADT/StringExtras.h"

using namespace relayout;

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

static StringRef textOf(const uint8_t *data, size_t size) {
  return llvm::toStringRef({data, size});
}

static size_t give(StringRef text, uint8_t *out, size_t maxSize) {
  return llvm::copy(text.take_front(maxSize), out) - out;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  fuzz::Choices choices(seed);
  if (choices.oneIn(3))
    return LLVMFuzzerMutate(data, size, maxSize);
  StringRef text = textOf(data, size);
  return give(choices.oneIn(2) ? changeNumber(text, choices)
                               : spliceText(text, text, choices),
              data, maxSize);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size,
                                            const uint8_t *donor,
                                            size_t donorSize, uint8_t *out,
                                            size_t maxSize, unsigned seed) {
  fuzz::Choices choices(seed);
  return give(spliceText(textOf(data, size), textOf(donor, donorSize), choices),
              out, maxSize);
}
