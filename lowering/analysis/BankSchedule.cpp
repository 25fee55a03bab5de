#include "relayout/lowering/analysis/BankSchedule.h"

#include "relayout/lowering/memory/SharedAccess.h"

namespace relayout {
namespace {

using Addresses = ArrayRef<std::optional<uint32_t>>;

/// Whether each pair of lanes that differ in `bit` asks for only one address.
bool arePaired(Addresses addresses, unsigned bit) {
  for (auto [lane, address] : llvm::enumerate(addresses))
    if (auto other = addresses[lane ^ unitVector(bit)];
        address && other && address != other)
      return false;
  return true;
}

/// The row of the target's table that describes a valid `access`.
const AccessForm &formOf(const Target &target, const Access &access,
                         Direction direction) {
  AccessForms forms = accessForms(target, direction);
  return **llvm::find_if(forms, [&](const AccessForm *form) {
    return form->kind == access.kind &&
           (form->isCollective() ||
            unitVector(form->chunkBits()) == access.bytes);
  });
}

/// The groups of lanes that the hardware serves one after another.
std::vector<SmallVector<unsigned>>
passesOf(const AccessForm &form, const Access &access, Addresses addresses) {
  BitMatrix vectors(form.pass.begin(), form.pass.begin() + form.passBits());
  if (form.pairsLanes && (arePaired(addresses, 0) || arePaired(addresses, 1)))
    vectors.push_back(unitVector(vectors.size()));
  Span together(vectors);

  std::vector<SmallVector<unsigned>> passes;
  unsigned lanes = (addresses.size() * access.bytes) >> form.chunkBits();
  for (unsigned lane = 0; lane < lanes; ++lane) {
    auto pass = llvm::find_if(passes, [&](ArrayRef<unsigned> known) {
      return together.contains(known.front() ^ lane);
    });
    (pass == passes.end() ? passes.emplace_back() : *pass).push_back(lane);
  }
  return passes;
}

} // namespace

BankSchedule scheduleBanks(const Target &target, const Access &access,
                           Direction direction, Addresses addresses) {
  const AccessForm &form = formOf(target, access, direction);
  BankSchedule schedule{.banks = 1U << (form.segmentBit - firstBankBit),
                        .chunkBytes = 1U << form.chunkBits()};
  if (llvm::none_of(addresses, [](auto each) { return each.has_value(); }))
    return schedule;
  size_t worstWays = 1;
  for (ArrayRef<unsigned> pass : passesOf(form, access, addresses)) {
    Banks banks(form);
    for (unsigned lane : pass)
      if (std::optional<uint32_t> address = addresses[lane]) {
        unsigned wait = banks.request(lane, *address);
        schedule.requests.push_back(
            {lane, *address, schedule.cycles + wait, wait});
      }
    const BankQueue &longest = banks.longestQueue();
    schedule.cycles += std::max<size_t>(longest.size(), 1);
    ++schedule.idealCycles;
    if (longest.size() > worstWays) {
      worstWays = longest.size();
      schedule.worst = {0, 0, form.bankOf(longest.front().second), longest};
    }
  }
  return schedule;
}

} // namespace relayout
