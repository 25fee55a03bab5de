// The small pieces that reports are made of.

#ifndef RELAYOUT_API_REPORT_WORDS_H
#define RELAYOUT_API_REPORT_WORDS_H

#include "relayout/core/Layout.h"

#include "llvm/Support/JSON.h"

namespace relayout::report {

/// "register", "lane", "warp", "block" or "offset".
StringRef dimName(Dim input);

/// As in "(3, 5)".
std::string formatPoint(ArrayRef<int64_t> coordinates);

/// As in "1 byte" and "2 bytes".
std::string countOf(uint64_t count, StringRef noun);

/// The user's text, without the control characters that a terminal would obey.
std::string printable(std::string text);

/// Rows of equal length, which are printed indented and aligned.
using TextTable = std::vector<std::vector<std::string>>;
void printTable(const TextTable &table, llvm::raw_ostream &out);

using JsonFields = llvm::function_ref<void(llvm::json::OStream &)>;

/// One object, whose attributes `fill` gives, on one line.
std::string jsonObject(JsonFields fill);

/// An attribute with so many decimals.
void addFigure(llvm::json::OStream &json, StringRef key, double value,
               int decimals);

/// A JSON string of text that may not be valid UTF-8.
llvm::json::Value jsonText(StringRef text);

} // namespace relayout::report

#endif
