#include "relayout/core/Support.h"

namespace relayout {

std::string formatErased(std::string_view format, std::format_args arguments) {
  return std::vformat(format, arguments);
}

} // namespace relayout
