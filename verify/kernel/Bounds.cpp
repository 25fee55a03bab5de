// Whether an access stays within its array, and is aligned.

#include "relayout/verify/kernel/Run.h"

namespace relayout::ptx {

void Run::checkBounds(const Event &event) {
  const Region &region = *event.place.region;
  // Tensor memory has rules of its own, which the Interpreter knows.
  if (!region.bytes || region.kind == Region::Tensor)
    return;
  const Value &offset = event.place.offset;
  const Form &form = event.form;
  uint64_t size = *region.bytes, alignment = event.alignment;
  // Where an array is aligned less than an access needs, its place counts.
  uint64_t origin = region.kind == Region::Shared ? region.start : 0;
  if (region.kind == Region::Shared && region.alignment < alignment)
    terms.usedPlacement = true;

  struct Suspects {
    std::vector<Scenario> scenarios;
    std::vector<std::tuple<unsigned, uint64_t, uint32_t>> pieces;
  } outside, askew;
  event.forEachPiece([&](unsigned thread, uint32_t start, uint32_t bytes) {
    auto suspect = [&](Suspects &list, Relation::Kind kind, uint64_t added,
                       uint64_t bound) {
      Scenario &scenario = list.scenarios.emplace_back(
          Scenario{Relation::holds(event.condition, thread)});
      if (offset.term)
        scenario.push_back(
            {kind,
             {{offset.term, offset.offset[thread] + added}, thread},
             {},
             bound});
      list.pieces.emplace_back(thread, offset.offset[thread] + start, bytes);
    };
    uint64_t constant = form.constant[thread] + start;
    double first = double(int64_t(constant)) + form.least,
           end = double(int64_t(constant)) + form.greatest + bytes;
    if (!form.isBounded() || first < 0 || end > double(size))
      suspect(outside, Relation::Reaches, start,
              size + 1 - std::min<uint64_t>(size + 1, bytes));
    if (region.isDynamic)
      dynamicBytes =
          std::max(dynamicBytes, uint64_t(std::clamp(end, 0.0, double(size))));
    if (((origin + form.constant[thread]) | form.stride) % alignment)
      suspect(askew, Relation::IsOff, origin, alignment);
  });

  for (auto [fault, suspects] :
       {std::pair(Fault::OutOfBounds, &outside), {Fault::Misaligned, &askew}}) {
    if (suspects->pieces.empty() ||
        findings.isKnown(fault, *event.step, *event.step) ||
        isAnonymous(event.condition))
      continue;
    Answer answer = path.allows(suspects->scenarios);
    auto [thread, byte, bytes] = suspects->pieces[answer.scenario];
    if (offset.term)
      byte = answer.value - (fault == Fault::Misaligned ? origin : 0);
    // A shared offset has 32 bits.
    int64_t shown = region.kind == Region::Shared && byte <= UINT32_MAX
                        ? int32_t(byte)
                        : int64_t(byte);
    findings.report(
        fault, {{event.step, thread}}, answer, byte,
        [&](StringRef access, StringRef) {
          std::string what =
              formatted("{} {} {} bytes at {}{}", access,
                        event.writes ? "writes" : "reads", bytes,
                        describeByte(region, shown),
                        dependenceOf(offset) & OnInput ? " for some data" : "");
          return fault == Fault::Misaligned
                     ? formatted("{}, which is not aligned to {}", what,
                                 alignment)
                     : formatted("{}, which has only {}", what, size);
        });
  }
}

} // namespace relayout::ptx
