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

/// Adds one item, such as "4=1024", of the list that `option` names:
/// "arguments", "box" or "size". An argument may be a plain number too.
Error addSetting(ptx::CheckOptions &options, StringRef option, StringRef text);

/// `name` stands for the text in errors.
Judgement check(StringRef ptx, StringRef name, const CheckClaim &claim,
                const ptx::CheckOptions &options = {});

} // namespace relayout

#endif
