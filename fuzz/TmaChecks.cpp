#include "relayout/fuzz/TmaChecks.h"

#include "relayout/core/TypeRules.h"
#include "relayout/core/tma/TileText.h"
#include "relayout/fuzz/Agreement.h"
#include "relayout/fuzz/TmaSimulator.h"
#include "relayout/lowering/tma/Derivation.h"
#include "relayout/verify/TmaProver.h"

#include "llvm/ADT/Sequence.h"

namespace relayout::fuzz {
namespace {

using llvm::iterator_range;

std::string randomCluster(Choices &choices, size_t rank) {
  SmallVector<std::string> bases;
  Coordinates next(rank, 1);
  while (bases.size() < 3 && choices.oneIn(3)) {
    Coordinates basis(rank);
    if (size_t axis = choices.below(rank + 1); axis < rank)
      basis[axis] = std::exchange(next[axis], next[axis] * 2);
    bases.push_back(formatted("[{0}]", iterator_range(basis)));
  }
  return bases.empty()
             ? ""
             : formatted(", CGALayout = [{0}]", iterator_range(bases));
}

std::string randomEncoding(Choices &choices, size_t rank, unsigned bits) {
  std::string cluster = randomCluster(choices, rank);
  if (!choices.oneIn(3))
    return formatted(
        "nvmma_shared<{{swizzlingByteWidth = {0}, transposed = {1}, "
        "elementBitWidth = {2}, fp4Padded = {3}, rank = {4}{5}}}>",
        choices.among(std::array{0, 32, 64, 128}), choices.oneIn(4), bits,
        bits == 8 && choices.oneIn(3), rank, cluster);
  auto order = llvm::to_vector(llvm::reverse(llvm::seq(rank)));
  choices.shuffle<size_t>(order);
  unsigned phases = 1U << choices.below(4);
  return formatted(
      "swizzled_shared<{{vec = {0}, perPhase = {1}, maxPhase = {2}, "
      "order = [{3}]{4}}}>",
      128 / bits, 8 / phases, phases, iterator_range(order), cluster);
}

/// Of at most 2^13 elements, which keeps the simulator quick.
std::string randomTile(Choices &choices) {
  constexpr std::pair<StringRef, unsigned> elements[] = {
      {"i8", 8}, {"f16", 16}, {"bf16", 16}, {"f32", 32}, {"si64", 64}};
  auto [element, bits] = choices.among(ArrayRef(elements));
  size_t rank = choices.oneIn(3) ? choices.between(1, tma::maxRank) : 2;
  Coordinates shape(rank);
  unsigned room = 13;
  for (int64_t &size : llvm::reverse(shape)) {
    unsigned sizeBits = choices.between(room > 8 ? 3 : 0, std::min(room, 9U));
    size = int64_t(1) << sizeBits;
    room -= sizeBits;
  }
  size_t encodingRank = choices.oneIn(6) ? choices.between(1, 4) : rank;
  Coordinates view = shape;
  if (int64_t &size = choices.among(view); size > 1 && choices.oneIn(4))
    size /= 2;
  return formatted("!ttg.memdesc<{0}x{1}, #ttg.{2}, #ttg.shared_memory{3}>",
                   formatShape(view), element,
                   randomEncoding(choices, encodingRank, bits),
                   view == shape ? "" : ", " + formatShape(shape));
}

Coordinates randomList(Choices &choices, size_t size, int64_t least,
                       int64_t step, unsigned count) {
  Coordinates list(size);
  for (int64_t &value : list)
    value = least + step * choices.below(count);
  return list;
}

/// All but its tile.
tma::Request randomTmaRequest(Choices &choices) {
  tma::Request request{.target = &llvm::cantFail(
                           findTarget(choices.oneIn(8) ? "sm_90" : "sm_100")),
                       .address = choices.oneIn(8) ? 8 * choices.below(8) : 0,
                       .fill = tma::Fill(choices.oneIn(8)),
                       .isStore = choices.oneIn(3)};
  request.multicasts = !request.isStore && choices.oneIn(2);
  bool isIm2col = choices.oneIn(5);
  if (!isIm2col && choices.oneIn(2))
    return request;
  size_t rank = choices.between(1, tma::maxRank);
  request.shape = randomList(choices, rank, 1, 1, 40);
  request.shape.back() *= 64;
  if (choices.oneIn(4))
    request.strides = randomList(choices, rank - 1, 0, 1 << 12, 1 << 10);
  if (isIm2col)
    request.im2col.emplace();
  if (isIm2col && rank > 2 && choices.oneIn(2))
    request.im2col = {randomList(choices, rank - 2, -2, 1, 5),
                      randomList(choices, rank - 2, -2, 1, 5),
                      randomList(choices, rank - 2, 1, 1, 9)};
  return request;
}

std::string commandFor(StringRef type, const tma::Request &request) {
  std::string command = formatted(
      "relayout tma '{0}' --target {1} --stages {2} --address {3} --fill {4}",
      type, request.target->name, request.tile.stages, request.address,
      request.fill == tma::Fill::NaN ? "nan" : "zero");
  auto give = [&](StringRef option, const Coordinates &list) {
    if (!list.empty())
      command += formatted(" --{0}={1}", option, listed(list, ","));
  };
  give("shape", request.shape);
  give("strides", request.strides);
  if (request.multicasts)
    command += " --multicast";
  if (request.isStore)
    command += " --store";
  if (request.im2col) {
    command += " --im2col";
    give("lower-corner", request.im2col->lower);
    give("upper-corner", request.im2col->upper);
    give("pixel-strides", request.im2col->strides);
  }
  return command;
}

template <typename Number> void disturb(Number &number, Choices &choices) {
  unsigned bit = choices.below(choices.oneIn(8) ? sizeof(Number) * 8 : 12);
  if (choices.oneIn(2))
    number ^= Number(unitVector(bit));
  else
    number = choices.oneIn(2) ? number / 2 : Number(uint64_t(number) * 2);
}

void corruptCopies(std::vector<tma::Copy> &copies, Choices &choices) {
  size_t number = choices.below(copies.size());
  tma::Copy &copy = copies[number];
  switch (choices.below(9)) {
  case 7:
    return disturb(copy.ctaMask, choices);
  case 8:
    return disturb(choices.among(copy.view.empty() ? copy.start : copy.view),
                   choices);
  case 0:
    return disturb(copy.offset, choices);
  case 1:
    return disturb(choices.among(copy.start), choices);
  case 2:
    return disturb(copy.cta, choices);
  case 3:
    return std::swap(copy.offset, choices.among(copies).offset);
  case 4:
    return copies.push_back(tma::Copy(copy));
  case 5:
    return copy.start.pop_back();
  default:
    copies.erase(copies.begin() + number);
  }
}

/// Returns whether it now describes another tensor, which no copies can mend.
bool corruptTensor(tma::Descriptor &descriptor, Choices &choices) {
  Coordinates &list = *choices.among(std::array{
      &descriptor.sizes, &descriptor.strides, &descriptor.elementStrides,
      &descriptor.lowerCorner, &descriptor.upperCorner});
  Coordinates before = list;
  if (!list.empty())
    disturb(choices.among(list), choices);
  return list != before;
}

/// Returns what `corruptTensor` does.
bool corrupt(tma::Plan &plan, Choices &choices) {
  switch (choices.below(8)) {
  case 0:
    return corruptTensor(plan.descriptor, choices);
  case 1:
    disturb(choices.among(plan.descriptor.box), choices);
    break;
  case 2:
    plan.descriptor.swizzleBytes = choices.among(std::array{0, 32, 64, 128});
    break;
  case 3:
    disturb(plan.sharedAlignment, choices);
    break;
  default:
    corruptCopies(plan.copies, choices);
  }
  return false;
}

} // namespace

Expected<std::optional<Verdict>> checkRandomTmaPlan(Choices &choices,
                                                    SolverPool &solvers) {
  std::string type = randomTile(choices);
  tma::Request request = randomTmaRequest(choices);
  if (llvm::errorToBool(
          tma::parseTile(type, request.boxRank()).moveInto(request.tile)))
    return std::nullopt;
  request.tile.stages = choices.between(1, 3);
  request = tma::withDefaults(std::move(request));
  tma::Plan plan;
  if (llvm::errorToBool(tma::derive(request).moveInto(plan)))
    return std::nullopt;

  auto fail = [&](StringRef why) {
    return makeError("{0}\n{1}", why, commandFor(type, request));
  };
  Verdict verdict = orElse(Verdict::Status::Refuted,
                           tma::prove(plan, request, {.solvers = &solvers}));
  if (!verdict.proved())
    return fail(verdict.message);
  if (!movesTile(plan, request))
    return fail("the plan is proved, but fails in the simulator");

  bool hasAnotherTensor = corrupt(plan, choices);
  std::optional<Verdict> mutant = llvm::expectedToOptional(
      tma::prove(plan, request, {.solvers = &solvers}));
  if (mutant && mutant->status == Verdict::Status::Unknown)
    return fail(mutant->message);
  if (mutant && mutant->proved() &&
      (hasAnotherTensor || !movesTile(plan, request)))
    return fail("a wrong mutant of this plan is proved");
  return mutant;
}

} // namespace relayout::fuzz
