// Checks a kernel from any compiler, given its PTX.

#ifndef RELAYOUT_API_CHECK_H
#define RELAYOUT_API_CHECK_H

#include "relayout/api/Judgement.h"
#include "relayout/verify/ptx/Check.h"

namespace relayout {

/// What the kernel must do, as text. If it is empty, the kernel need only be
/// free of races and the like.
struct CheckClaim {
  /// The types of the conversion whose test kernel it is.
  std::string source;
  std::string destination;
  /// Or the dense tensor that it copies, such as "64x64xi16".
  std::string copy;
  std::vector<unsigned> axisOrder;

  bool isEmpty() const {
    return source.empty() && destination.empty() && copy.empty();
  }
};

/// From text such as "4=1024"; `option` names it in errors.
Expected<ptx::Setting> parseSetting(StringRef text, StringRef option);

/// `name` stands for the text in errors.
Judgement check(StringRef ptx, StringRef name, const CheckClaim &claim,
                const ptx::CheckOptions &options = {});

} // namespace relayout

#endif
