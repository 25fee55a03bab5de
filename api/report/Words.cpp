#include "relayout/api/report/Words.h"

namespace relayout::report {

StringRef dimName(Dim input) {
  static constexpr StringRef names[] = {"register", "lane", "warp", "block",
                                        "offset"};
  return names[unsigned(input)];
}

std::string formatPoint(ArrayRef<int64_t> coordinates) {
  return formatted("({0})", listed(coordinates));
}

std::string countOf(uint64_t count, StringRef noun) {
  return formatted("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return text;
}

void printTable(const TextTable &table, llvm::raw_ostream &out) {
  std::vector<size_t> widths(table.front().size());
  for (const auto &row : table)
    for (auto [width, cell] : llvm::zip_equal(widths, row))
      width = std::max(width, cell.size());
  for (const auto &row : table) {
    std::string line;
    for (auto [width, cell] : llvm::zip_equal(widths, row))
      line += "  " + cell + std::string(width - cell.size(), ' ');
    out << StringRef(line).rtrim() << '\n';
  }
}

std::string jsonObject(JsonFields fill) {
  std::string text;
  llvm::raw_string_ostream out(text);
  llvm::json::OStream json(out);
  json.object([&] { fill(json); });
  return text;
}

void addFigure(llvm::json::OStream &json, StringRef key, double value,
               int decimals) {
  json.attributeBegin(key);
  json.rawValue(formatted("{:.{}f}", value, decimals));
  json.attributeEnd();
}

llvm::json::Value jsonText(StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

} // namespace relayout::report
