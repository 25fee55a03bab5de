#include "relayout/core/encodings/EncodingRules.h"

#include "relayout/core/Limits.h"

namespace relayout {

/// Triton keeps sizes and coordinates in 32-bit signed integers.
static constexpr int64_t maxNumber = INT32_MAX;

bool EncodingRules::powerOfTwo(StringRef key, int64_t value) {
  require(value > 0 && std::has_single_bit(uint64_t(value)), key,
          "{0} must be a power of two, not {1}", key, value);
  return require(value <= maxNumber, key, "{0} is beyond the limit of 2^30",
                 key);
}

bool EncodingRules::oneOf(StringRef key, int64_t value,
                          ArrayRef<int64_t> allowed) {
  return require(llvm::is_contained(allowed, value), key,
                 "{0} must be one of {1} here, not {2}", key, listed(allowed),
                 value);
}

bool EncodingRules::sizes(StringRef key, ArrayRef<int64_t> values,
                          size_t rank) {
  require(values.size() == rank, key,
          "{0} must have one entry for each of {1} dimensions, but has {2}",
          key, rank, values.size());
  for (int64_t value : values)
    powerOfTwo(key, value);
  return ok();
}

bool EncodingRules::order(StringRef key, ArrayRef<int64_t> dimensions) {
  int64_t rank = dimensions.size();
  if (!require(rank >= 1 && rank <= limits::rank, key,
               "{0} has rank {1}; the rank must be from 1 to the limit of {2}",
               key, rank, limits::rank))
    return false;
  Bits seen = 0;
  for (int64_t dimension : dimensions)
    if (dimension >= 0 && dimension < rank)
      seen |= unitVector(dimension);
  return require(seen == lowMask(rank), key,
                 "{0} must be a permutation of the dimensions 0 to {1}", key,
                 rank - 1);
}

bool EncodingRules::bases(StringRef key, const Bases &points, Dim input,
                          size_t rank) {
  checkInputSize(*this, input, points.size());
  require(rank <= limits::rank, key, "rank {0} is beyond the limit of {1}",
          rank, limits::rank);
  for (const Coordinates &point : points) {
    require(!point.empty(), key, "a basis of {0} has no coordinates", key);
    require(point.size() == rank, key,
            "every basis of {0} must have {1} coordinates, but one has {2}",
            key, rank, point.size());
    for (int64_t coordinate : point)
      require(coordinate >= 0 && coordinate <= maxNumber, key,
              "coordinates must be from 0 to 2^31 - 1, unlike {0}", coordinate);
  }
  return ok();
}

bool EncodingRules::cluster(const Bases &points, size_t rank) {
  if (points.empty() || !bases("CGALayout", points, Dim::Block, rank))
    return ok();
  bool isPermutation = true;
  Coordinates used(rank);
  for (const Coordinates &point : points) {
    unsigned bits = 0;
    for (auto [coordinate, seen] : llvm::zip(point, used)) {
      bits += std::popcount(uint64_t(coordinate));
      isPermutation &= !(seen & coordinate);
      seen |= coordinate;
    }
    isPermutation &= bits <= 1;
  }
  for (int64_t seen : used)
    isPermutation &= !(seen & (seen + 1));
  return require(isPermutation, "CGALayout",
                 "the bases of CGALayout that are not zero must step by 1, 2, "
                 "4 and so on along single dimensions, each step once");
}

bool EncodingRules::matrixWarps(ArrayRef<int64_t> warpsPerCTA) {
  size_t rank = warpsPerCTA.size();
  require(rank == 2 || rank == 3, "warpsPerCTA",
          "a matrix encoding has rank 2, or 3 with a batch, not {0}", rank);
  return sizes("warpsPerCTA", warpsPerCTA, rank);
}

} // namespace relayout
