#include "relayout/verify/simulator/Trace.h"

#include "relayout/verify/simulator/Machine.h"

namespace relayout::simulator {

void Machine::recordWords(const Instruction &instruction) {
  AccessWords shown;
  auto ignore = [](auto) {};
  visitValues(instruction, {ignore, [&](Word word) { shown.push_back(word); },
                            ignore, ignore});
  size_t bytes = shown.size() * 4;
  if (const auto *load = std::get_if<op::Load>(&instruction.op))
    bytes = load->access.bytes;
  if (const auto *store = std::get_if<op::Store>(&instruction.op)) {
    shown = store->values;
    bytes = store->access.bytes;
  }

  Tags &tags = trace->steps.back().tags;
  for (size_t byte = 0; byte < bytes; ++byte)
    for (unsigned thread : tracedThreads())
      tags.push_back(takesPart(thread)
                         ? valuesOf(shown[byte / 4])[thread][byte % 4]
                         : noElement);
}

void Machine::recordAddresses(const Access &access, unsigned addressingLanes) {
  TracedInstruction &step = trace->steps.back();
  step.positions.assign(size_t(access.bytes) * program.threads, noAddress);
  for (unsigned thread : tracedThreads())
    step.addresses.push_back(
        takesPart(thread) && thread % lanes < addressingLanes
            ? valuesOf(access.address)[thread] + access.offset
            : noAddress);
}

} // namespace relayout::simulator
