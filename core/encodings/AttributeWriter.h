// Prints an encoding's keys and values as Triton does.

#ifndef RELAYOUT_CORE_ENCODINGS_ATTRIBUTEWRITER_H
#define RELAYOUT_CORE_ENCODINGS_ATTRIBUTEWRITER_H

#include "relayout/core/encodings/Encoding.h"

namespace relayout {

/// Puts commas between whatever follows an `open`.
class AttributeWriter {
public:
  AttributeWriter &open(StringRef brackets);
  AttributeWriter &close(StringRef brackets);
  AttributeWriter &item(StringRef item);
  AttributeWriter &key(StringRef key);

  template <typename Value>
  AttributeWriter &field(StringRef name, const Value &value) {
    key(name).write(value);
    return *this;
  }
  template <typename Value>
  AttributeWriter &fieldIf(bool shown, StringRef name, const Value &value) {
    return shown ? field(name, value) : *this;
  }
  AttributeWriter &cluster(const Bases &cgaLayout) {
    return fieldIf(!cgaLayout.empty(), "CGALayout", cgaLayout);
  }

  std::string take() { return std::move(text); }

private:
  void write(bool value);
  void write(int64_t value);
  void write(const Sizes &values);
  void write(const Bases &points);
  void write(const Encoding &encoding);

  std::string text;
  bool needsComma = false;
};

} // namespace relayout

#endif
