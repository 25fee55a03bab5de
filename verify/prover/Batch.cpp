#include "relayout/verify/prover/Batch.h"

#include "relayout/verify/smt/Tables.h"

#include <numeric>

namespace relayout::smt {
namespace {

/// How many more bits than it needs a row number may take.
constexpr unsigned spareRowBits = 2;

/// Numbers the bytes by the coordinates of their addresses, so that where those
/// are affine in the thread, they are affine in the row too. Fails unless the
/// numbers are distinct and below 2^`maxBits`.
std::optional<std::vector<unsigned>>
slotsByAddress(ArrayRef<AccessedByte> bytes, unsigned maxBits) {
  llvm::DenseMap<const Node *, Bits> groups;
  Span span;
  std::vector<unsigned> rows;
  std::vector<char> taken(unitVector(maxBits));
  for (const AccessedByte &byte : bytes) {
    Bits group =
        groups.try_emplace(byte.location.node, groups.size()).first->second;
    Bits key = group << addressBits ^ byte.location.constant ^
               bytes.front().location.constant;
    if (span.extend(key) && span.dimension() > maxBits)
      return std::nullopt;
    rows.push_back(span.coordinatesOf(key));
    if (std::exchange(taken[rows.back()], true))
      return std::nullopt;
  }
  return rows;
}

} // namespace

Joins combine(Proof &proof, Joins first, Joins second) {
  return {proof.normalise(first.warp || second.warp),
          proof.normalise(first.cta || second.cta),
          proof.normalise(first.cluster || second.cluster)};
}

Batch::Batch(Proof &proof, ArrayRef<AccessedByte> bytes)
    : bytes(bytes), proof(&proof) {
  assignRows();
  set.bits = proof.places.bits + rowBits;
  if (set.bits > maxPointBits)
    throw Stop{{Verdict::Status::Unknown, Fault::None,
                "the threads access too many bytes between two barriers"}};

  auto isUsed = [&](Bits row) {
    return std::optional(proof.constant(byteInRow[row] != nullptr));
  };
  Term row = field(proof.point(), proof.places.bits, rowBits);
  Term used = lookUp(isUsed, row, rowBits);
  set.guard = used && select(&AccessedByte::guard);
  set.location = select(&AccessedByte::location);
}

void Batch::assignRows() {
  unsigned neededBits = llvm::Log2_64_Ceil(bytes.size());
  if (auto rows = slotsByAddress(bytes, neededBits + spareRowBits)) {
    rowOfByte = std::move(*rows);
  } else {
    rowOfByte.resize(bytes.size());
    std::iota(rowOfByte.begin(), rowOfByte.end(), 0);
  }
  rowBits = std::bit_width(*llvm::max_element(rowOfByte));
  byteInRow.resize(unitVector(rowBits));
  for (auto [row, byte] : llvm::zip(rowOfByte, bytes))
    byteInRow[row] = &byte;
}

Term Batch::select(Term AccessedByte::*member) const {
  auto table = [&](Bits row) -> std::optional<Term> {
    const AccessedByte *byte = byteInRow[row];
    return byte ? std::optional(byte->*member) : std::nullopt;
  };
  return lookUp(table, field(proof->point(), proof->places.bits, rowBits),
                rowBits);
}

Term Batch::specialise(Term term, unsigned number) const {
  return compose(term, proof->place() ^
                           (Bits(rowOfByte[number]) << proof->places.bits));
}

const AccessedByte &Batch::byteAt(Bits point) const {
  return *byteInRow[point >> proof->places.bits & lowMask(rowBits)];
}

std::string Batch::describe(Bits point) const {
  return proof->describeThread(point) + " at " +
         proof->describeInstruction(byteAt(point).instruction);
}

} // namespace relayout::smt
