// random-cases COUNT SEED prints random one-CTA conversions for sm_90 as JSON
// lines, for runs on a GPU. Each has a strategy and a budget that give a plan.
// With a third argument, `clusters`, they span CTAs, and include loads and
// stores.

#include "relayout/core/text/TypeText.h"
#include "relayout/fuzz/RandomTransfers.h"

#include "llvm/Support/JSON.h"

using namespace relayout;

int main(int argc, char **argv) {
  unsigned count = 0;
  uint64_t seed = 0;
  bool inClusters = argc == 4 && StringRef(argv[3]) == "clusters";
  if (argc != 3 + inClusters || StringRef(argv[1]).getAsInteger(10, count) ||
      StringRef(argv[2]).getAsInteger(10, seed)) {
    llvm::errs() << "usage: random-cases COUNT SEED [clusters]\n";
    return 2;
  }

  fuzz::Choices choices(seed);
  fuzz::TransferLimits limits{.target = &llvm::cantFail(findTarget("sm_90")),
                              .blockBits = inClusters ? 3U : 0U,
                              .loadsAndStores = inClusters,
                              .warpGroups = false};
  for (unsigned printed = 0; printed < count;) {
    auto [transfer, options] = fuzz::randomRequest(choices, limits);
    if (inClusters && transfer.ctas() == 1)
      continue;
    Expected<Plan> planned = plan(transfer, options);
    if (!planned) {
      llvm::consumeError(planned.takeError());
      continue;
    }
    llvm::outs() << llvm::json::Object{{"id", formatted("random-{0}-{1}", seed,
                                                        printed++)},
                                       {"target", transfer.target().name},
                                       {"strategy", planned->strategy},
                                       {"scratch", options.scratchBudget},
                                       {"src", printType(transfer.source())},
                                       {"dst",
                                        printType(transfer.destination())}}
                 << "\n";
  }
  return 0;
}
