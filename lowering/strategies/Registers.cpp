#include "relayout/lowering/registers/Rearrangement.h"
#include "relayout/lowering/strategies/Strategies.h"

namespace relayout {

void proposeRegisters(const Conversion &conversion, Shortlist &list) {
  if (!conversion.staysInThread())
    return;
  Rearrangement moves(conversion.source, conversion.destination);
  list.offer(moves.work(), [&] {
    return Candidate{moves.depth() ? "select and permute within each thread"
                                   : "rename registers",
                     [=](ProgramBuilder &builder, Words words) {
                       return moves.build(builder, std::move(words));
                     }};
  });
}

} // namespace relayout
