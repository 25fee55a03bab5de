#include "relayout/core/text/WrittenType.h"

#include "relayout/core/LayoutAlgebra.h"
#include "relayout/core/Limits.h"
#include "relayout/core/encodings/NvmmaShared.h"
#include "relayout/core/encodings/TensorMemory.h"
#include "relayout/core/encodings/VoltaMma.h"

#include "llvm/ADT/StringExtras.h"

namespace relayout {
namespace {

using Side = Violation::Side;

/// Reads "64x32x" if an element type follows, and otherwise "64x32".
Sizes readSizes(AttributeReader &reader, bool beforeElement) {
  Scanner &tokens = reader.scanner();
  Rules &rules = reader.rules();
  Sizes sizes;
  // One more than the rank may count buffers.
  while (rules.require(tokens.peek() != '?', tokens.place(),
                       "every size must be known, and a power of two") &&
         (llvm::isDigit(tokens.peek()) || !beforeElement) &&
         rules.require(sizes.size() <= limits::rank, tokens.place(),
                       "the rank is beyond the limit of {0}", limits::rank)) {
    sizes.push_back(reader.integer());
    if (beforeElement)
      reader.expect("x");
    else if (!tokens.consume("x"))
      break;
  }
  return sizes;
}

void readMemorySpace(AttributeReader &reader, StringRef wanted) {
  Scanner &tokens = reader.scanner();
  reader.throughAlias([&] {
    SMLoc place = tokens.place();
    StringRef space = tokens.name('#');
    if (space == "#triton_gpu.shared_memory")
      space = "#ttg.shared_memory";
    reader.rules().require(space == wanted, place,
                           "the memory space must be {0}", wanted);
  });
}

/// Reads what may follow a memdesc's encoding.
void readMemoryFields(AttributeReader &reader, WrittenType &type) {
  Scanner &tokens = reader.scanner();
  if (!tokens.consume(","))
    return;
  if (tokens.peek() == '#') {
    readMemorySpace(reader, type.encoding.isShared() ? "#ttg.shared_memory"
                                                     : "#ttng.tensor_memory");
    if (!tokens.consume(","))
      return;
  }
  if (tokens.consumeWord("mutable") && !tokens.consume(","))
    return;
  if (!llvm::isDigit(tokens.peek()))
    return reader.expected(
        "a memory space, 'mutable' or the allocation's shape, in that order");
  type.allocationPlace = tokens.place();
  type.allocation = readSizes(reader, /*beforeElement=*/false);
}

void readType(AttributeReader &reader, WrittenType &type) {
  Scanner &tokens = reader.scanner();
  Rules &rules = reader.rules();
  bool isTensor = tokens.consumeWord("tensor");
  type.wouldStateAllocation = tokens.consumeWord("!ttg.memdesc");
  // Some operations print a memdesc without its name.
  if (!isTensor && !type.wouldStateAllocation &&
      !tokens.consumeWord("!tt.memdesc") &&
      !tokens.consumeWord("!triton_gpu.memdesc") && tokens.peek() != '<')
    return reader.expected("a type, tensor<...> or !ttg.memdesc<...>");

  reader.expect("<");
  type.shapePlace = type.allocationPlace = tokens.place();
  type.shape = readSizes(reader, /*beforeElement=*/true);
  SMLoc elementPlace = tokens.place();
  type.elementBits = reader.elementType();
  type.element = tokens.since(elementPlace);
  rules.require(tokens.peek() != '>', tokens.place(),
                "the type needs an encoding, such as #ttg.blocked<{{...}}>");
  reader.expect(",");
  type.encodingPlace = tokens.place();
  type.encoding = reader.encoding(type.elementBits);
  bool inTensorMemory = isTensorMemory(type.encoding);
  rules.require(!isTensor || !inTensorMemory, type.encodingPlace,
                "a type in tensor memory must be a !ttg.memdesc");
  if (!isTensor &&
      rules.require(
          type.encoding.isShared() || inTensorMemory, type.encodingPlace,
          "a memdesc needs a shared-memory or tensor-memory encoding"))
    readMemoryFields(reader, type);
  reader.expect(">");
}

/// Before Triton 3.6 an nvmma_shared does not print its rank, so its type alone
/// cannot tell a batch of matrices from a matrix with several buffers.
void settleRank(WrittenType &type, size_t rank) {
  const auto *shared = type.encoding.as<NvmmaSharedEncoding>();
  if (!shared || shared->rank || !shared->cgaLayout.empty() ||
      type.shape.size() != rank || rank > limits::rank)
    return;
  NvmmaSharedEncoding ranked = *shared;
  ranked.rank = rank;
  type.encoding = std::move(ranked);
}

/// Triton gives a small product on Volta fewer warps than its CTA has. The
/// others repeat them.
void fillWarps(const WrittenType &written, TensorType &type, size_t warpBits) {
  if (!isVoltaMma(written.encoding) ||
      warpBits <= type.layout.bases(Dim::Warp).size())
    return;
  unsigned missing = warpBits - type.layout.bases(Dim::Warp).size();
  type.layout = llvm::cantFail(product(
      type.layout, llvm::cantFail(zeroLayout(Dim::Warp, axis(0), missing))));
}

} // namespace

Expected<WrittenType> WrittenType::read(StringRef text, AliasLookup aliases) {
  AttributeReader reader(text.take_front(limits::typeBytes), aliases);
  WrittenType type;
  if (reader.rules().require(text.size() <= limits::typeBytes, startOf(text),
                             "the type is longer than the limit of {0} KiB",
                             limits::typeBytes >> 10))
    reader.throughAlias([&] { readType(reader, type); });
  if (!reader.scanner().atEnd())
    reader.expected("the end of the type");
  if (Error error = reader.rules().takeError())
    return error;
  if (type.shape.size() != 3)
    settleRank(type, type.shape.size());
  return type;
}

SMLoc WrittenType::placeOf(StringRef about) const {
  if (about == subject::shape)
    return shapePlace;
  if (about == subject::element)
    return startOf(element);
  return about == subject::allocation ? allocationPlace : encodingPlace;
}

Expected<TensorType> WrittenType::resolve() const {
  Expected<TensorType> type =
      makeTensorType(shape, elementBits, encoding, allocation);
  if (type)
    return type;
  Violation violation = Violation::from(type.takeError());
  violation.place = placeOf(violation.subject);
  return violation.toError();
}

Expected<Transfer> resolveTransfer(WrittenType source, WrittenType destination,
                                   const Target &target, int64_t warps) {
  settleRank(source, destination.shape.size());
  settleRank(destination, source.shape.size());
  Expected<TensorType> from = source.resolve();
  if (!from)
    return blame(Side::Source, from.takeError());
  Expected<TensorType> to = destination.resolve();
  if (!to)
    return blame(Side::Destination, to.takeError());

  size_t warpBits = std::max(
      {from->layout.bases(Dim::Warp).size(), to->layout.bases(Dim::Warp).size(),
       size_t(llvm::Log2_64(
           std::clamp<int64_t>(warps, 1, 1 << limits::warpBits)))});
  fillWarps(source, *from, warpBits);
  fillWarps(destination, *to, warpBits);

  Expected<Transfer> transfer =
      Transfer::create(std::move(*from), std::move(*to), target);
  if (transfer)
    return transfer;
  Violation violation = Violation::from(transfer.takeError());
  if (violation.side == Side::None)
    violation.side = Side::Destination;
  violation.place = (violation.side == Side::Source ? source : destination)
                        .placeOf(violation.subject);
  return violation.toError();
}

Expected<Transfer> readTransfer(StringRef source, StringRef destination,
                                const Target &target) {
  Expected<WrittenType> from = WrittenType::read(source);
  if (!from)
    return blame(Side::Source, from.takeError());
  Expected<WrittenType> to = WrittenType::read(destination);
  if (!to)
    return blame(Side::Destination, to.takeError());
  return resolveTransfer(std::move(*from), std::move(*to), target);
}

} // namespace relayout
