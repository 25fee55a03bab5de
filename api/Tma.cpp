#include "relayout/api/Tma.h"

#include "relayout/core/tma/TileText.h"
#include "relayout/lowering/tma/Derivation.h"
#include "relayout/verify/TmaProver.h"

namespace relayout::tma {

Expected<Request> withTile(Request request, StringRef type,
                           std::optional<int64_t> stages) {
  if (Error error = parseTile(type, request.im2col ? 2 : request.shape.size())
                        .moveInto(request.tile))
    return error;
  request.tile.stages = stages.value_or(request.tile.stages);
  return withDefaults(std::move(request));
}

JudgedPlan deriveAndProve(const Request &request, const ProofOptions &options) {
  Expected<Plan> plan = derive(request);
  if (!plan)
    return {Judgement::of(plan.takeError())};
  JudgedPlan judged{Judgement::of(prove(*plan, request, options))};
  if (judged.judgement.proved())
    judged.plan = std::move(*plan);
  return judged;
}

} // namespace relayout::tma
