// Draws a Grid as text and as SVG.

#include "relayout/tools/render/Grid.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"

#include <array>
#include <cmath>
#include <numbers>

namespace relayout::render {
namespace {

/// Red, green and blue from 0 to 1, all light enough for black text.
std::array<double, 3> colourOf(const Cell &cell) {
  if (!cell.hue)
    return {0.93, 0.93, 0.93};
  auto channel = [&](double peak) {
    double wave = std::cos(2 * std::numbers::pi * (*cell.hue + 0.55 - peak));
    return cell.darker ? 0.72 + 0.24 * wave : 0.82 + 0.18 * wave;
  };
  return {channel(0), channel(1.0 / 3), channel(2.0 / 3)};
}

std::string terminalColour(const Cell &cell) {
  // The cube of 216 colours, which more terminals have than true colour.
  long index = 0;
  for (double channel : colourOf(cell))
    index = index * 6 + std::lround((channel * 255 - 55) / 40);
  return formatted("\033[38;5;16;48;5;{0}m", 16 + index);
}

std::string svgColour(const Cell &cell) {
  std::string text = "#";
  for (double channel : colourOf(cell))
    text += formatted("{0:02x}", std::lround(channel * 255));
  return text;
}

/// All of `count` numbers if they fit in `room`; else the first few, a gap, and
/// the last.
std::vector<std::optional<uint64_t>> choose(uint64_t count, uint64_t room) {
  std::vector<std::optional<uint64_t>> chosen;
  chosen.reserve(std::min(count, room));
  for (uint64_t i = 0; i < (count <= room ? count : room - 2); ++i)
    chosen.emplace_back(i);
  if (count > room)
    chosen.insert(chosen.end(), {std::nullopt, count - 1});
  return chosen;
}

/// The longest texts of the cells and the row labels that may be drawn.
std::pair<size_t, size_t> measure(const Grid &grid, uint64_t maxRows,
                                  uint64_t maxColumns) {
  size_t cellWidth = std::to_string(grid.columns - 1).size();
  size_t labelWidth = 0;
  std::vector<std::optional<uint64_t>> columns =
      choose(grid.columns, maxColumns);
  for (std::optional<uint64_t> row : choose(grid.rows, maxRows)) {
    if (!row)
      continue;
    labelWidth = std::max(labelWidth, grid.rowLabel(*row).size());
    for (std::optional<uint64_t> column : columns)
      if (column)
        cellWidth = std::max(cellWidth, grid.cell(*row, *column).text.size());
  }
  return {cellWidth, labelWidth};
}

struct Size {
  uint64_t width;
  uint64_t height;
};

constexpr uint64_t margin = 12;
constexpr uint64_t characterWidth = 6;

/// Every text here is made of numbers and fixed words, so needs no escaping.
void drawText(uint64_t x, uint64_t y, StringRef text, StringRef style,
              llvm::raw_ostream &out) {
  out << formatted(R"(<text x="{0}" y="{1}"{2}>{3}</text>)", x, y, style, text);
}

/// Small grids have a label in each cell, large ones only colour, and the
/// largest are cropped.
Size drawGrid(const Grid &grid, llvm::raw_ostream &out) {
  constexpr uint64_t most = 256;
  uint64_t rows = std::min(grid.rows, most);
  uint64_t columns = std::min(grid.columns, most);
  bool labelled = columns <= 64 && rows * columns <= 4096;
  auto [cellCharacters, labelCharacters] = measure(grid, most, most);
  uint64_t side = std::clamp<uint64_t>(512 / std::max(rows, columns), 2, 8);
  Size cell = labelled ? Size{cellCharacters * characterWidth + 6, 18}
                       : Size{side, side};
  uint64_t left = labelCharacters * characterWidth + 6;
  uint64_t top = 36;
  uint64_t labelEvery = labelled ? 1 : 16;

  std::string title = grid.title;
  if (rows < grid.rows || columns < grid.columns)
    title += formatted(" (the first {0}x{1})", rows, columns);
  drawText(left, 12, title, R"( text-anchor="start" font-weight="bold")", out);
  for (uint64_t column = 0; column < columns; column += labelEvery)
    drawText(left + column * cell.width + cell.width / 2, top - 5,
             std::to_string(column), R"( fill="#666")", out);

  for (uint64_t row = 0; row < rows; ++row) {
    uint64_t y = top + row * cell.height;
    uint64_t baseline = y + cell.height / 2 + 4;
    if (row % labelEvery == 0)
      drawText(left - 5, baseline, grid.rowLabel(row),
               R"( text-anchor="end" fill="#666")", out);
    std::vector<Cell> cells;
    cells.reserve(columns);
    for (uint64_t column = 0; column < columns; ++column)
      cells.push_back(grid.cell(row, column));
    for (uint64_t first = 0, end = 0; first < columns; first = end) {
      while (end < columns && cells[end].hue == cells[first].hue &&
             cells[end].darker == cells[first].darker)
        ++end;
      out << formatted(
          R"(<rect x="{0}" y="{1}" width="{2}" height="{3}" fill="{4}"/>)",
          left + first * cell.width, y, (end - first) * cell.width - labelled,
          cell.height - labelled, svgColour(cells[first]));
    }
    for (uint64_t column = 0; labelled && column < columns; ++column)
      drawText(left + column * cell.width + cell.width / 2, baseline,
               cells[column].text, "", out);
    out << '\n';
  }
  return {left + std::max<uint64_t>(columns * cell.width,
                                    title.size() * characterWidth),
          top + rows * cell.height};
}

} // namespace

void printGrid(const Grid &grid, bool full, bool colour,
               llvm::raw_ostream &out) {
  uint64_t maxRows = full ? grid.rows : 18;
  auto [width, labelWidth] = measure(grid, maxRows, full ? grid.columns : 128);
  if (grid.rows > maxRows)
    labelWidth = std::max<size_t>(labelWidth, 3);
  size_t screen = llvm::sys::Process::StandardOutColumns();
  size_t room =
      std::max(screen ? screen : 120, labelWidth + 2) - labelWidth - 2;
  std::vector<std::optional<uint64_t>> columns = choose(
      grid.columns,
      full ? grid.columns : std::clamp<size_t>(room / (width + 1), 4, 128));

  out << grid.title;
  if (grid.rows > maxRows || grid.columns > columns.size())
    out << " (shortened; --full prints all)";
  out << '\n';
  auto printRow = [&](StringRef label, auto cellAt) {
    out << "  " << llvm::right_justify(label, labelWidth);
    for (std::optional<uint64_t> column : columns) {
      Cell cell = column ? cellAt(*column) : Cell{".."};
      bool painted = colour && cell.hue;
      out << (painted ? terminalColour(cell) : "")
          << llvm::right_justify(cell.text, width + 1)
          << (painted ? "\033[0m" : "");
    }
    out << '\n';
  };
  printRow("", [](uint64_t column) { return Cell{std::to_string(column)}; });
  for (std::optional<uint64_t> row : choose(grid.rows, maxRows)) {
    if (row)
      printRow(grid.rowLabel(*row),
               [&](uint64_t column) { return grid.cell(*row, column); });
    else
      out << "  " << llvm::right_justify("..", labelWidth) << '\n';
  }
}

std::string drawSvg(ArrayRef<Grid> grids) {
  std::string body;
  llvm::raw_string_ostream out(body);
  Size whole{0, 0};
  for (const Grid &grid : grids) {
    out << formatted("<g transform=\"translate({0} {1})\">\n",
                     whole.width + margin, margin);
    Size size = drawGrid(grid, out);
    out << "</g>\n";
    whole.width += size.width + 2 * margin;
    whole.height = std::max(whole.height, size.height + 2 * margin);
  }
  return formatted(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" )"
      R"(viewBox="0 0 {0} {1}" font-family="monospace" font-size="10" )"
      R"(text-anchor="middle" shape-rendering="crispEdges">)"
      "\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{2}</svg>\n",
      whole.width, whole.height, body);
}

} // namespace relayout::render
