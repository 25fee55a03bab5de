#include "../core/Checks.h"

#include "relayout/api/Relayout.h"
#include "relayout/core/program/ProgramText.h"
#include "relayout/fuzz/RandomTransfers.h"
#include "relayout/lowering/emit/Emitter.h"

#include <future>
#include <set>

namespace relayout {
namespace {

std::vector<Transfer> someTransfers() {
  std::vector<Transfer> transfers;
  for (unsigned seed = 0; seed < 16; ++seed) {
    fuzz::Choices choices(seed);
    transfers.push_back(
        fuzz::randomTransfer(choices, {.registerBits = 3, .warpBits = 2}));
  }
  return transfers;
}

TEST(Api, ThreadsInAnyOrderGetTheSameResults) {
  const std::vector<Transfer> transfers = someTransfers();
  // An odd stride visits all of them, each thread in another order.
  auto lowerAll = [&](const Emitter &emitter, PlanCache &cache,
                      unsigned stride) {
    std::vector<std::string> results(transfers.size());
    for (size_t i = 0; i < transfers.size(); ++i) {
      size_t number = i * stride % transfers.size();
      const Transfer &given = transfers[number];
      Transfer transfer = must(parseTransfer(printType(given.source()),
                                             printType(given.destination()),
                                             given.target().name));
      const Plan &best = llvm::cantFail(cache.get(transfer));
      EXPECT_EQ(must(estimateCost(given)).score, best.cost.score);
      results[number] =
          printProgram(best.program) +
          must(emitter.emit(best.program, transfer, {Language::Llvm}));
    }
    return results;
  };

  // Threads go first, so that they also meet whatever is set up on first use.
  Emitter shared;
  PlanCache sharedCache;
  std::vector<std::future<std::vector<std::string>>> threads;
  for (unsigned stride : {3, 5, 7, 15})
    threads.push_back(std::async(std::launch::async, [&, stride] {
      return lowerAll(shared, sharedCache, stride);
    }));
  for (auto &thread : threads)
    thread.wait();

  PlanCache cache;
  std::vector<std::string> alone = lowerAll(Emitter(), cache, 1);
  for (auto &thread : threads)
    EXPECT_EQ(thread.get(), alone);
}

TEST(Api, TheCacheTellsTransfersApart) {
  auto store = [](StringRef element, StringRef padding, StringRef target) {
    return must(parseTransfer(
        formatted("tensor<256x{0}, #ttg.blocked<{{sizePerThread = [8], "
                  "threadsPerWarp = [32], warpsPerCTA = [1], order = [0]}}>>",
                  element),
        formatted("!ttg.memdesc<256x{0}, #ttg.padded_shared<[32:+{1}] "
                  "{{order = [0], shape = [256]}}>, #ttg.shared_memory>",
                  element, padding),
        target));
  };
  PlanCache cache;
  std::set<const Plan *> plans;
  for (const Transfer &transfer :
       {store("f16", "8", "sm_90"), store("bf16", "8", "sm_90"),
        store("f32", "8", "sm_90"), store("f16", "4", "sm_90"),
        store("f16", "8", "sm_80")}) {
    const Plan &cached = llvm::cantFail(cache.get(transfer));
    EXPECT_EQ(printProgram(cached.program),
              printProgram(must(plan(transfer)).program));
    plans.insert(&cached);
  }
  // Only f16 and bf16 are the same.
  EXPECT_EQ(plans.size(), 4U);
}

TEST(Api, ATimeoutIsAnError) {
  PlanCache cache({}, {.timeout = std::chrono::seconds(0)});
  EXPECT_TRUE(
      failsWith(cache.get(someTransfers().front()), "could not be proved"));
  EXPECT_TRUE(failsWith(planAndProve(someTransfers().front(), {},
                                     {.timeout = std::chrono::seconds(0)}),
                        "could not be proved"));
}

} // namespace
} // namespace relayout
