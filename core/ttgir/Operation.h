// The parts of an operation, read without knowing its exact syntax.

#ifndef RELAYOUT_CORE_TTGIR_OPERATION_H
#define RELAYOUT_CORE_TTGIR_OPERATION_H

#include "relayout/core/Layout.h"
#include "relayout/core/syntax/Scanner.h"

namespace relayout {

/// `%name`, or `%name#index` among the results of one operation.
struct ValueName {
  StringRef name;
  unsigned index = 0;

  static ValueName read(Scanner &tokens);
};

/// Reads `operands {attributes} : types` in custom or generic syntax, and makes
/// what it can of malformed text.
struct Operation {
  /// An entry of a bracketed list: a value, or else a number.
  struct Index {
    ValueName value;
    int64_t number = 0;
  };

  /// Those outside square brackets.
  SmallVector<ValueName, 4> operands;
  /// The first list in square brackets.
  SmallVector<Index, 4> indices;
  /// The text of its attributes and properties.
  StringRef attributes;
  /// The text of each type, operands' and results' alike.
  SmallVector<StringRef, 2> types;

  /// `tokens` rests after the operation's name.
  static Operation read(Scanner tokens);

  /// The numbers of the attribute `key`, as in `order = array<i32: 1, 0>`.
  Coordinates numbers(StringRef key) const;
};

/// A decimal number, perhaps negative.
std::optional<int64_t> readNumber(Scanner &tokens);

} // namespace relayout

#endif
