#include "Backend.h"

#ifdef RELAYOUT_HAS_MLIR
#include "relayout/lowering/emit/Emitter.h"
#endif

namespace relayout::tools {

Backend makeBackend() {
#ifdef RELAYOUT_HAS_MLIR
  return std::bind_front(&Emitter::emit, std::make_shared<Emitter>());
#else
  return {};
#endif
}

} // namespace relayout::tools
