#include "relayout/core/encodings/AttributeWriter.h"

namespace relayout {

AttributeWriter &AttributeWriter::open(StringRef brackets) {
  text += brackets;
  needsComma = false;
  return *this;
}

AttributeWriter &AttributeWriter::close(StringRef brackets) {
  text += brackets;
  needsComma = true;
  return *this;
}

AttributeWriter &AttributeWriter::item(StringRef item) {
  if (needsComma)
    text += ", ";
  return close(item);
}

AttributeWriter &AttributeWriter::key(StringRef key) {
  return item(key).open(" = ");
}

void AttributeWriter::write(bool value) { item(value ? "true" : "false"); }

void AttributeWriter::write(int64_t value) { item(std::to_string(value)); }

void AttributeWriter::write(const Sizes &values) {
  item("").open("[");
  for (int64_t value : values)
    write(value);
  close("]");
}

void AttributeWriter::write(const Bases &points) {
  open("[");
  for (const Coordinates &point : points)
    write(point);
  close("]");
}

void AttributeWriter::write(const Encoding &encoding) { item(encoding.str()); }

} // namespace relayout
