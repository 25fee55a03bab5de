#include "relayout/core/GF2.h"

namespace relayout {

BitMatrix multiply(Columns outer, Columns inner) {
  BitMatrix product;
  for (Bits column : inner)
    product.push_back(multiply(outer, column));
  return product;
}

BitMatrix identityMatrix(unsigned size) {
  BitMatrix identity;
  for (unsigned i = 0; i < size; ++i)
    identity.push_back(unitVector(i));
  return identity;
}

BitMatrix concat(std::initializer_list<Columns> parts) {
  BitMatrix all;
  for (Columns part : parts)
    all.append(part.begin(), part.end());
  return all;
}

BitMatrix complement(Columns base, Columns candidates) {
  Span span(base);
  BitMatrix taken;
  for (Bits candidate : candidates)
    if (span.extend(candidate))
      taken.push_back(candidate);
  return taken;
}

BitMatrix kernel(Columns matrix) {
  Span earlier;
  BitMatrix basis;
  for (unsigned i = 0; i < matrix.size(); ++i)
    if (!earlier.add(matrix[i]))
      basis.push_back(earlier.coordinatesOf(matrix[i]) | unitVector(i));
  return basis;
}

BitMatrix intersection(Columns preferred, Columns other) {
  Span modulus(other);
  BitMatrix residues;
  for (Bits column : preferred)
    residues.push_back(modulus.reduce(column));
  return basisOf(multiply(preferred, kernel(residues)));
}

} // namespace relayout
