// Derives a TMA descriptor and its copies, and proves them.

#ifndef RELAYOUT_API_TMA_H
#define RELAYOUT_API_TMA_H

#include "relayout/api/Judgement.h"
#include "relayout/core/tma/Request.h"
#include "relayout/verify/Prover.h"

namespace relayout::tma {

struct JudgedPlan {
  Judgement judgement;
  /// Absent unless it is proved.
  std::optional<Plan> plan;
};

/// `request` with the tile that `type` spells, and with defaults for all that
/// it leaves empty. `stages` replaces the type's own count.
Expected<Request> withTile(Request request, StringRef type,
                           std::optional<int64_t> stages = {});

JudgedPlan deriveAndProve(const Request &request,
                          const ProofOptions &options = {});

} // namespace relayout::tma

#endif
