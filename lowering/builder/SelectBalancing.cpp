#include "relayout/lowering/builder/SelectBalancing.h"

namespace relayout {

void balanceSelects(Program &program) {
  std::vector<const Instruction *> lastUse(program.numWords);
  auto ignore = [](auto) {};
  for (const Instruction &instruction : program.instructions)
    visitValues(instruction, {ignore, ignore, ignore, [&](Word word) {
                                lastUse[uint32_t(word)] = &instruction;
                              }});
  for (Word output : program.outputs)
    lastUse[uint32_t(output)] = nullptr;

  int excess = 0;
  for (Instruction &instruction : program.instructions) {
    excess += std::holds_alternative<op::Permute>(instruction.op);
    if (auto *select = std::get_if<op::Select>(&instruction.op)) {
      select->onMultiplier =
          excess > 0 && lastUse[uint32_t(select->ifFalse)] == &instruction;
      excess += select->onMultiplier ? -1 : 1;
    }
  }
}

} // namespace relayout
