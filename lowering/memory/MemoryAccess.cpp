#include "relayout/lowering/memory/MemoryAccess.h"

namespace relayout {

// Matching, by example. Let a lane hold 8 bytes at these byte addresses:
//
//     slot vectors (1, 2, 512), lane vectors (4, 8, 16, 32, 64)
//
// ld.shared.b64 needs address bits 1, 2 and 4 in slots. A lane's 4 is then in
// the way: odd lanes would give a misaligned address. So they fetch their even
// neighbour's chunk, with lane vector 4 ^ 4 = 0, and select the half they want.
// That serves a load, which may fetch too much, but not a store.
//
// ldmatrix needs 1 and 2 in slots and 4 and 8 in lanes, which is just so. The
// 512 is left over and counts words: one ldmatrix.x2 does it all.

/// The vectors that `form` dictates: each address bit of the chunk, in its slot
/// bit or lane bit. A slot bit that it does not dictate is left at zero.
static RegisterLayout placeChunk(const AccessForm &form, Columns threads) {
  RegisterLayout registers({}, BitMatrix(form.minSlotBits), threads);
  registers.byteBits = std::min(form.minSlotBits, RegisterLayout::maxByteBits);
  for (auto [bit, target] : llvm::enumerate(form.chunk))
    (target.isLane ? registers.threads : registers.slots)[target.index] =
        unitVector(bit);
  return registers;
}

/// Adds `slots` to the free thread vectors until they keep chunks aligned.
/// `offsets` has the part of each slot that lies within a chunk.
static bool alignThreads(MemoryAccess &access, Columns slots, Columns offsets) {
  Span mendable(offsets);
  for (auto [bit, vector] : llvm::enumerate(access.registers.threads)) {
    if (!access.isFreeThread(bit))
      continue;
    std::optional<Bits> cure =
        mendable.solve(vector & lowMask(access.form->chunkBits()));
    if (!cure)
      return false;
    vector ^= multiply(slots, *cure);
  }
  return true;
}

/// Fills the slot bits that the form left open, and counts words with the rest.
static bool addAlignedSlots(RegisterLayout &registers, Columns aligned) {
  for (Bits slot : aligned) {
    Bits *gap = llvm::find(registers.slots, 0);
    (gap == registers.slots.end() ? registers.slots.emplace_back() : *gap) =
        slot;
  }
  return !llvm::is_contained(registers.slots, 0);
}

/// Whether selects and permutes can make up the difference between `access` and
/// `side`, and a store writes no byte that it should not.
static bool serves(const MemoryAccess &access, const RegisterLayout &side,
                   ThreadBits threadBits) {
  const RegisterLayout &registers = access.registers;
  bool isCollective = access.form->isCollective();
  if (isCollective &&
      (crossesCtas(registers.slots) || crossesCtas(registers.threads)))
    return false;
  if (access.direction == Direction::Load)
    return staysInGroup(registers, side, 0);
  return (!isCollective || staysInGroup(registers, side, threadBits.local())) &&
         staysInGroup(side, registers, 0);
}

std::optional<MemoryAccess> MemoryAccess::match(const AccessForm &form,
                                                Direction direction,
                                                const RegisterLayout &side,
                                                ThreadBits threadBits) {
  MemoryAccess access{&form, direction, threadBits.lane,
                      placeChunk(form, side.threads), 0};
  BitMatrix slots = concat({access.registers.slots, side.slots});
  BitMatrix offsets;
  for (Bits slot : slots)
    offsets.push_back(slot & lowMask(form.chunkBits()));
  if (!alignThreads(access, slots, offsets) ||
      !addAlignedSlots(access.registers,
                       basisOf(multiply(slots, kernel(offsets)))))
    return std::nullopt;
  access.separateBy(0);
  return serves(access, side, threadBits) ? std::optional(access)
                                          : std::nullopt;
}

bool MemoryAccess::isFreeThread(unsigned bit) const {
  return !llvm::is_contained(form->chunk, RegisterBit{true, uint8_t(bit)});
}

void MemoryAccess::separateBy(Bits mask) {
  unsigned together = freeWords().size();
  if (mask && form->maxSlotBits > form->minSlotBits) {
    BitMatrix masked;
    for (Bits word : freeWords())
      masked.push_back(word & mask);
    BitMatrix inside = multiply(freeWords(), kernel(masked));
    together = inside.size();
    registers.slots =
        concat({fixedSlots(), inside, complement(inside, freeWords())});
  }
  innerBits = std::min(form->minSlotBits + together, form->maxSlotBits) -
              registers.byteBits;
}

bool MemoryAccess::shareAmongReplicas(ThreadBits threadBits) {
  size_t before = registers.slots.size();
  while (!freeWords().empty()) {
    // The last word can go if the others cover it, or a replica takes it over.
    Bits word = registers.slots.back();
    Span covered(Columns(registers.slots).drop_back());
    Bits *replica = nullptr;
    for (bool isFree : {false, true})
      for (unsigned bit = 0; bit < threadBits.local(); ++bit)
        if (isFreeThread(bit) == isFree &&
            !covered.extend(registers.threads[bit]) && isFree)
          replica = &registers.threads[bit];
    if (!covered.contains(word)) {
      if (!replica)
        break;
      *replica ^= word;
    }
    registers.slots.pop_back();
  }
  separateBy(0);
  return registers.slots.size() < before;
}

BitMatrix MemoryAccess::addressVectors() const {
  BitMatrix vectors = registers.threads;
  for (auto [lane, row] : llvm::enumerate(form->rows)) {
    if (row.isLane)
      vectors[lane] = registers.threads[row.index];
    else
      vectors[lane] = row.index < slotBits() ? registers.slots[row.index] : 0;
  }
  return vectors;
}

bool MemoryAccess::pairsLanes() const {
  return form->pairsLanes &&
         (!registers.threads[0] || !registers.threads[1] || guardLanes & 3);
}

BitMatrix MemoryAccess::passLanes() const {
  BitMatrix lanes(form->pass.begin(), form->pass.begin() + form->passBits());
  if (pairsLanes())
    lanes.push_back(unitVector(lanes.size()));
  if (guardLanes) {
    // Only differences of even parity join two lanes that take part.
    BitMatrix parities;
    for (Bits lane : lanes)
      parities.push_back(parity(lane & guardLanes));
    return multiply(lanes, kernel(parities));
  }
  return lanes;
}

BitMatrix MemoryAccess::addressingLanes() const {
  // Each matrix that an instruction lacks leaves half of the lanes unused.
  return identityMatrix(laneBits - (form->maxSlotBits - slotBits()));
}

unsigned MemoryAccess::numPasses() const {
  return unitVector(addressingLanes().size() - form->passBits() - pairsLanes());
}

Work MemoryAccess::work(double cyclesPerPass) const {
  Work work;
  work.crossbarInstructions = numInstructions();
  work.crossbarCycles = work.crossbarInstructions * numPasses() * cyclesPerPass;
  if (slotBits() == maxChunkBits)
    (direction == Direction::Load ? work.wideLoads : work.wideStores) =
        work.crossbarInstructions;
  work.indexValues = 1;
  // A trip to another SM costs far more than a cycle, so make few of them.
  if (crossesCtas(registers.slots) || crossesCtas(registers.threads))
    work.crossbarCycles += tuning::remoteAccess * work.crossbarInstructions;
  return work;
}

std::string MemoryAccess::describe() const {
  unsigned matrices = 1U << (slotBits() - form->minSlotBits);
  return std::to_string(numInstructions()) + " " +
         formatted(form->name, matrices);
}

} // namespace relayout
