#include "relayout/fuzz/TextMutator.h"

#include "llvm/ADT/StringExtras.h"

namespace relayout::fuzz {
namespace {

using Pieces = std::vector<StringRef>;

/// Each keeps its sigil, such as the dot of `.b32`.
Pieces words(StringRef text) {
  auto inWord = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  Pieces pieces;
  for (size_t start = 0; start < text.size();) {
    size_t body = start + StringRef(".%#!").contains(text[start]);
    size_t end = std::min(text.find_if_not(inWord, body), text.size());
    if (end > body)
      pieces.push_back(text.slice(start, end));
    start = std::max(end, start + 1);
  }
  return pieces;
}

Pieces numbers(StringRef text) {
  Pieces pieces;
  while (!(text = text.drop_until(llvm::isDigit)).empty()) {
    pieces.push_back(text.take_while(llvm::isDigit));
    text = text.drop_front(pieces.back().size());
  }
  return pieces;
}

Pieces endingIn(StringRef text, StringRef ends) {
  Pieces pieces;
  for (size_t end = 0; (end = text.find_first_of(ends)) != StringRef::npos;
       text = text.drop_front(end + 1))
    pieces.push_back(text.take_front(end + 1));
  return pieces;
}

Pieces statements(StringRef text) { return endingIn(text, ";\n"); }
Pieces listItems(StringRef text) { return endingIn(text, ",{["); }

Pieces groups(StringRef text) {
  Pieces pieces;
  SmallVector<size_t> opened;
  for (auto [place, c] : llvm::enumerate(text)) {
    if (StringRef("([{<").contains(c))
      opened.push_back(place);
    else if (StringRef(")]}>").contains(c) && !opened.empty())
      pieces.push_back(text.slice(opened.pop_back_val(), place + 1));
  }
  return pieces;
}

/// A number, a name, or a piece with a certain sigil or bracket.
char kindOf(StringRef piece) {
  char first = piece.front();
  if (llvm::isDigit(first))
    return '0';
  return llvm::isPunct(first) ? first : 'a';
}

/// `piece` lies within `text`.
std::string replaced(StringRef text, StringRef piece, const llvm::Twine &with) {
  size_t start = piece.data() - text.data();
  return (text.take_front(start) + with + text.drop_front(start + piece.size()))
      .str();
}

} // namespace

std::string spliceText(StringRef text, StringRef donor, Choices &choices) {
  auto *split = choices.among(std::array{words, statements, listItems, groups});
  Pieces own = split(text);
  if (own.empty())
    return text.str();
  StringRef piece = choices.among(own);
  Pieces offered = split(donor);
  llvm::erase_if(
      offered, [&](StringRef other) { return kindOf(other) != kindOf(piece); });
  if (offered.empty() || choices.oneIn(6))
    return replaced(text, piece, "");
  StringRef given = choices.among(offered);
  return replaced(text, piece, given + (choices.oneIn(3) ? piece : ""));
}

std::string changeNumber(StringRef text, Choices &choices) {
  Pieces own = numbers(text);
  if (own.empty())
    return text.str();
  uint64_t value = uint64_t(1) << choices.below(choices.oneIn(4) ? 64 : 9);
  value += choices.among(std::array{0, 0, -1, 1});
  StringRef sign = choices.oneIn(16) ? "-" : "";
  return replaced(text, choices.among(own), sign + llvm::Twine(value));
}

} // namespace relayout::fuzz
