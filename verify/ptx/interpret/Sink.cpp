#include "relayout/verify/ptx/interpret/Sink.h"

#include "relayout/verify/simulator/Lanes.h"

namespace relayout::ptx {

std::pair<unsigned, unsigned> locateByte(const Touch &touch, unsigned thread,
                                         unsigned byte) {
  if (touch.kind == AccessKind::Vector)
    return {thread, byte};
  // By kind, direction, lane and byte.
  static const auto table = [] {
    std::array<
        std::array<
            std::array<std::array<std::pair<uint8_t, uint8_t>, 16>, warpSize>,
            2>,
        4>
        all{};
    for (unsigned kind = 1; kind < all.size(); ++kind)
      for (bool writes : {false, true})
        for (unsigned row = 0; row < warpSize; ++row)
          for (unsigned column = 0; column < 16; ++column) {
            simulator::Holder holder =
                simulator::holderOf(AccessKind(kind), !writes, row, column);
            all[kind][writes][holder.lane][holder.byte] = {row, column};
          }
    return all;
  }();
  auto [lane, within] = table[std::to_underlying(touch.kind)][touch.writes]
                             [thread % warpSize][byte];
  return {thread - thread % warpSize + lane, within};
}

std::pair<unsigned, unsigned> holderOfByte(const Touch &touch, unsigned giver,
                                           unsigned column) {
  simulator::Holder holder =
      simulator::holderOf(touch.kind, !touch.writes, giver % warpSize, column);
  return {giver - giver % warpSize + holder.lane, holder.byte};
}

Finding makeFinding(Fault fault, std::string message, const Code &code,
                    unsigned threadsPerCta,
                    ArrayRef<std::pair<const Step *, unsigned>> culprits) {
  Finding finding{fault, std::move(message)};
  for (auto [step, thread] : culprits) {
    finding.witness.threads.push_back(thread % threadsPerCta);
    finding.witness.ctas.push_back(thread / threadsPerCta);
    finding.witness.lines.push_back(step->statement->line);
    finding.sources.push_back(code.module->sourceOf(*step->statement));
  }
  return finding;
}

std::string askFor(const Code &code, Field missing) {
  auto [number, offset] = missing;
  std::string field =
      offset ? formatted("{}+{}", number, offset) : std::to_string(number);
  return formatted(
      "parameter {} ({}) has no value. Give it one with --arguments {}=VALUE",
      field, code.entry->parameters[number].name, field);
}

std::string describeThread(const Terms &terms, unsigned thread) {
  std::string text = formatted("thread {}", thread % terms.threadsPerCta);
  return terms.threads == terms.threadsPerCta
             ? text
             : text + formatted(" of CTA {}", thread / terms.threadsPerCta);
}

std::string describeStep(const Terms &terms, const Step &step,
                         unsigned thread) {
  // The first few parts of an opcode are enough to know it by.
  std::string opcode = step.statement->opcode();
  opcode.resize(std::min(opcode.size(), opcode.find('.', 16)));
  return formatted("{} at line {} ({})", describeThread(terms, thread),
                   step.statement->line, opcode);
}

} // namespace relayout::ptx
