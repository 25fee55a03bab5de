#include "relayout/fuzz/kernels/KernelChecks.h"

#include "relayout/fuzz/Agreement.h"
#include "relayout/fuzz/kernels/Machine.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <filesystem>
#include <numeric>

namespace relayout::fuzz {

/// Threads in order and in reverse, shuffled, and with each that a finding
/// names first and last.
static std::vector<Schedule>
schedulesFor(const ptx::Launch &launch, const Verdict &verdict, uint64_t seed) {
  std::vector<unsigned> order(launch.threadsPerCta() * launch.ctas());
  std::iota(order.begin(), order.end(), 0);
  std::vector<Schedule> schedules{{order, 4},
                                  {{order.rbegin(), order.rend()}, 0}};
  Choices choices(seed);
  choices.shuffle<unsigned>(order);
  schedules.push_back({order, 2, seed});
  for (auto [thread, cta] :
       llvm::zip(verdict.witness.threads, verdict.witness.ctas))
    for (unsigned variant = 0; variant < 4; ++variant) {
      unsigned named = cta * launch.threadsPerCta() + thread;
      std::ranges::stable_sort(order, {}, [&](unsigned each) {
        return ((each == named) + (each / 32 == named / 32)) *
               (variant % 2 ? 1 : -1);
      });
      schedules.push_back({order, variant / 2 * 4});
    }
  return schedules;
}

Expected<KernelOutcome> crossCheckKernel(StringRef text,
                                         ptx::CheckOptions options,
                                         SolverPool &solvers,
                                         unsigned fillings) {
  options.proof = briefProof(solvers);
  Expected<Verdict> verdict = ptx::checkKernel(text, options);
  if (!verdict)
    return KernelOutcome{orElse(Verdict::Status::Unknown, std::move(verdict))};
  ptx::Kernel kernel = llvm::cantFail(ptx::Kernel::parse(text, options.kernel));
  llvm::cantFail(kernel.prepareLaunch(text, options, {}));

  KernelOutcome outcome{*verdict, false,
                        verdict->status != Verdict::Status::Unknown};
  // A refutation may need particular data, which is worth looking for.
  fillings *= verdict->proved() ? 1 : 4;
  for (uint64_t data = 0; data < fillings && outcome.wasRun && !outcome.isShown;
       ++data) {
    std::optional<uint64_t> expected;
    for (const Schedule &schedule :
         schedulesFor(kernel.launch, *verdict, data)) {
      Observation seen = Machine(kernel, data, schedule).run();
      expected = expected.value_or(seen.fingerprint);
      outcome.wasRun = !seen.gaveUp;
      outcome.isShown = !seen.gaveUp && (seen.fault != Fault::None ||
                                         seen.fingerprint != expected);
      if (outcome.isShown && verdict->proved())
        return makeError(
            "this is proved, but with data {} a schedule shows fault {}:\n{}",
            data, std::to_underlying(seen.fault), text);
      if (outcome.isShown || seen.gaveUp)
        break;
    }
  }
  return outcome;
}

Expected<KernelOutcome> checkRandomKernel(Choices &choices,
                                          SolverPool &solvers) {
  RandomKernel kernel = randomKernel(choices);
  Expected<KernelOutcome> outcome =
      crossCheckKernel(kernel.text, kernel.options, solvers);
  if (outcome && kernel.isIntact &&
      outcome->verdict.status == Verdict::Status::Refuted)
    return makeError("this is right, but refuted: {}\n{}",
                     outcome->verdict.message, kernel.text);
  return outcome;
}

static ptx::CheckOptions optionsOf(StringRef firstLine) {
  ptx::CheckOptions options;
  SmallVector<StringRef> words;
  firstLine.split(words, ' ');
  for (auto [name, values] : llvm::zip(words, llvm::drop_begin(words)))
    for (StringRef value : llvm::split(values, ',')) {
      auto [parameter, given] = value.split('=');
      if (name == "--arguments" || name == "--box")
        (name == "--box" ? options.boxes : options.arguments)
            .push_back({parameter.str(), given.str()});
      else if (name == "--grid")
        options.grid.push_back(std::stoul(value.str()));
      else if (name == "--scratch")
        options.sharedBytes = std::stoul(value.str());
    }
  return options;
}

ArrayRef<CompiledKernel> compiledKernels() {
  static const std::vector<CompiledKernel> all = [] {
    std::vector<CompiledKernel> kernels;
    for (const auto &entry : std::filesystem::directory_iterator(
             RELAYOUT_SOURCE_DIR "/tests/data/kernels"))
      if (entry.path().extension() == ".ptx") {
        StringRef text =
            kernels
                .emplace_back(
                    entry.path().stem(),
                    (*llvm::MemoryBuffer::getFile(entry.path().string()))
                        ->getBuffer()
                        .str())
                .text;
        kernels.back().options = optionsOf(text.split('\n').first);
      }
    std::ranges::sort(kernels, {}, &CompiledKernel::name);
    return kernels;
  }();
  return all;
}

Expected<KernelOutcome> checkMutantKernel(Choices &choices,
                                          SolverPool &solvers) {
  const CompiledKernel &kernel = choices.among(compiledKernels());
  std::string text = mutateSynchronisation(kernel.text, choices);
  while (choices.oneIn(3))
    text = mutateSynchronisation(text, choices);
  return crossCheckKernel(text, kernel.options, solvers, /*fillings=*/1);
}

} // namespace relayout::fuzz
