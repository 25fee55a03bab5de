// relayout for callers in other languages: an operation and its options as
// text, and the answer as JSON. docs/c.md lists the operations.

#ifndef RELAYOUT_BINDINGS_SERVICE_SERVICE_H
#define RELAYOUT_BINDINGS_SERVICE_SERVICE_H

#include "relayout/api/Judgement.h"

namespace relayout::service {

struct Option {
  StringRef name;
  StringRef value;
};

struct Answer {
  Judgement::Status status = Judgement::Status::Proved;
  /// One object. If the request is invalid, its `message` says why.
  std::string json;
};

/// Safe to call from several threads at once. Throws only if memory runs out.
Answer answer(StringRef operation, ArrayRef<Option> options);

const char *version();

} // namespace relayout::service

#endif
