// Layouts as grids of coloured cells, for a terminal or as SVG.

#ifndef RELAYOUT_TOOLS_RENDER_GRID_H
#define RELAYOUT_TOOLS_RENDER_GRID_H

#include "relayout/core/text/DerivedText.h"

#include <functional>

namespace relayout::render {

struct Cell {
  std::string text;
  /// In turns of the colour wheel; absent for a cell that holds nothing.
  std::optional<double> hue;
  /// Tells apart neighbours whose hues are close.
  bool darker = false;
};

/// Cells are computed on demand, since a grid may have billions.
struct Grid {
  std::string title;
  uint64_t rows;
  uint64_t columns;
  std::function<std::string(uint64_t row)> rowLabel;
  std::function<Cell(uint64_t row, uint64_t column)> cell;
};

/// Where each element lies. `type` must outlive the grid, here and below.
Grid tensorGrid(const TensorType &type);
Grid tensorGrid(const TensorMemoryType &type);
/// Which element each register, or each place in memory, holds.
Grid hardwareGrid(const TensorType &type);
Grid hardwareGrid(const TensorMemoryType &type);

/// Leaves out rows and columns past a screenful, unless `full`.
void printGrid(const Grid &grid, bool full, bool colour,
               llvm::raw_ostream &out);

/// The grids side by side.
std::string drawSvg(ArrayRef<Grid> grids);

/// `view` is "tensor" or "hardware".
Grid gridOf(const AnyType &type, StringRef view);

struct NamedType {
  /// What the type was read from.
  std::string text;
  AnyType type;
};

/// An SVG of each view of each type.
std::string drawTypes(ArrayRef<NamedType> types, ArrayRef<std::string> views);

} // namespace relayout::render

#endif
