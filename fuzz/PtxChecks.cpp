#include "relayout/fuzz/PtxChecks.h"

#include "relayout/core/text/TypeText.h"
#include "relayout/fuzz/Agreement.h"
#include "relayout/verify/ptx/Check.h"

namespace relayout::fuzz {
namespace {

constexpr StringRef rowsType =
    "tensor<16x8xi32, #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = "
    "[8, 4], warpsPerCTA = [2, 1], order = [1, 0]}>>";
constexpr StringRef columnsType =
    "tensor<16x8xi32, #ttg.blocked<{sizePerThread = [2, 1], threadsPerWarp = "
    "[8, 4], warpsPerCTA = [1, 2], order = [0, 1]}>>";
constexpr StringRef viewType =
    "!ttg.memdesc<16x8xi32, #ttg.swizzled_shared<{vec = 4, perPhase = 1, "
    "maxPhase = 4, order = [1, 0]}>, #ttg.shared_memory, mutable, 32x16>";
/// Two CTAs of two warps, which trade those two bits.
constexpr StringRef warpsFirstType =
    "tensor<128xi32, #ttg.linear<{register = [], lane = [[1], [2], [4], [8], "
    "[16]], warp = [[32]], block = [[64]]}>>";
constexpr StringRef ctasFirstType =
    "tensor<128xi32, #ttg.linear<{register = [], lane = [[1], [2], [4], [8], "
    "[16]], warp = [[64]], block = [[32]]}>>";

using Check =
    std::function<Expected<Verdict>(StringRef, const ptx::CheckOptions &)>;

struct Claim {
  StringRef name;
  Check check;
  /// As arguments of `relayout check`, if that can check it.
  std::string arguments;
  ptx::CheckOptions options;
};

Check copyOf(ArrayRef<int64_t> shape, ArrayRef<unsigned> order) {
  return
      [copy = llvm::cantFail(Specification::ofPermutedCopy(shape, 32, order))](
          StringRef text, const ptx::CheckOptions &options) {
        return ptx::checkCopy(text, copy, options);
      };
}

Claim testKernel(StringRef name, StringRef from, StringRef to,
                 std::optional<WarpGroup> group = {}) {
  std::string arguments = formatted("--from '{0}' --to '{1}'", from, to);
  if (group)
    arguments += formatted(" --first-warp {0} --barrier {1}", group->firstWarp,
                           group->barrier);
  return {name,
          [transfer = llvm::cantFail(parseTransfer(from, to, "sm_90"))](
              StringRef text, const ptx::CheckOptions &options) {
            return ptx::checkTestKernel(text, transfer, options);
          },
          arguments,
          {.group = group}};
}

Check functionOf(StringRef from, StringRef to, Program contract) {
  Transfer transfer = llvm::cantFail(parseTransfer(from, to, "sm_90"));
  contract.target = &transfer.target();
  contract.threads = transfer.threads();
  contract.sharedAlignment = 16;
  return [=](StringRef text, const ptx::CheckOptions &options) {
    return ptx::checkFunction(text, transfer, contract, options);
  };
}

/// The last is the default.
ArrayRef<Claim> claims() {
  static const Claim all[] = {
      testKernel("conversion", rowsType, columnsType),
      testKernel("group", rowsType, columnsType, WarpGroup{2, 3}),
      testKernel("cluster", warpsFirstType, ctasFirstType),
      {"function", functionOf(rowsType, columnsType,
                              {.scratchBytes = 512,
                               .entryBarrier = Scope::Cta,
                               .exitBarrier = Scope::Cta})},
      {"view",
       functionOf(viewType, rowsType, {.parameters = {{16, 32}, {8, 16}}})},
      {"permuted",
       copyOf({3, 4, 5}, {2, 0, 1}),
       "--copy 3x4x5xi32 --permute 2,0,1 --entry permute --scratch 240 "
       "--arguments 4,5",
       {.kernel = "permute", .sharedBytes = 240, .integers = {4, 5}}},
      {"copy",
       copyOf({64}, {}),
       "--copy 64xi32 --threads 64",
       {.threads = {64}}}};
  return all;
}

} // namespace

Expected<bool> checkPtxText(StringRef text, SolverPool &solvers) {
  StringRef named = text.split("// claim ").second;
  if (named.starts_with("kernel")) {
    ptx::CheckOptions options{.sharedBytes = 4096,
                              .boxes = {{"map", "2048"}},
                              .grid = {4},
                              .proof = briefProof(solvers)};
    return orElse(Verdict::Status::Refuted, ptx::checkKernel(text, options))
        .proved();
  }
  const Claim &claim =
      *llvm::find_if(claims().drop_back(), [&](const Claim &each) {
        return named.starts_with(each.name);
      });
  ptx::CheckOptions proving = claim.options;
  ptx::CheckOptions simulating = claim.options;
  proving.proof = briefProof(solvers);
  simulating.simulate = true;
  return bothProve(claim.check(text, simulating), claim.check(text, proving),
                   claim.arguments.empty()
                       ? "fuzz-ptx INPUT"
                       : "relayout check INPUT " + claim.arguments);
}

} // namespace relayout::fuzz
