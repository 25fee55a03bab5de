#include "relayout/verify/kernel/Usage.h"

#include "relayout/verify/kernel/Example.h"
#include "relayout/verify/ptx/interpret/Interpreter.h"

#include "llvm/Demangle/Demangle.h"

namespace relayout::ptx {

namespace {

/// Of a grid whose clusters differ, so many are run, and stand for the others.
constexpr uint64_t sampledClusters = 32;
/// Only data makes so many patterns, and further ones are taken to be alike.
constexpr size_t maxPatterns = 4096;
/// The Examples that fill memory with ascending offsets, and at random.
constexpr unsigned ascendingData = 2, randomData = 4;

struct Tally {
  std::map<const Statement *, InstructionUsage> instructions;
  bool followsData = false;
};

/// Thrown where a run that stands for every cluster has to tell them apart.
struct ClustersDiffer {};

class Counter : public Explorer {
public:
  Counter(const Code &code, Terms &terms, Lessons &lessons, Tally &tally,
          double weight)
      : code(code), terms(terms), lessons(lessons), tally(tally),
        weight(weight), forControl(terms, ascendingData),
        forAddresses(terms, randomData) {}

  /// Once the run has ended.
  void finish() {
    for (const auto &[number, step, warps] :
         llvm::enumerate(code.steps, issued))
      if (warps &&
          (step.is<action::Shuffle, action::Transpose>() || usesShared[number]))
        usageOf(step).executions += weight * warps;
  }

  /// What would have ended the run early.
  std::string lastFault;

private:
  InstructionUsage &usageOf(const Step &step) {
    auto [known, isNew] = tally.instructions.try_emplace(step.statement);
    if (isNew)
      known->second = {step.statement->line,
                       code.module->sourceOf(*step.statement),
                       step.statement->opcode()};
    return known->second;
  }

  /// Returns whether `value` depends on data.
  bool admit(const Value &value) {
    lessons.needNames(value);
    if (std::optional<Field> missing = missingFrom(value))
      throw Stuck{"", true, missing};
    if (dependenceOf(value) & OnGrid)
      throw ClustersDiffer();
    return dependenceOf(value) != 0;
  }

  void issue(const Step &step, const Threads &threads) override {
    for (unsigned first = 0; first < threads.size(); first += warpSize)
      issued[&step - code.steps.data()] +=
          threads.find_first_in(first, first + warpSize) >= 0;
  }

  void touch(const Touch &touch) override {
    if (touch.place.region->kind != Region::Shared)
      return;
    usesShared.set(touch.step - code.steps.data());
    InstructionUsage &usage = usageOf(*touch.step);
    if (usage.array.empty())
      usage.array = llvm::demangle(touch.place.region->name);
    if (touch.isMbarrier || !touch.extents.empty() || touch.isAsyncProxy ||
        !std::has_single_bit(touch.bytes) || touch.bytes > 16) {
      usage.kind = InstructionUsage::Other;
      return;
    }
    usage.kind = touch.isAtomic ? InstructionUsage::Atomic
                 : touch.writes ? InstructionUsage::Store
                                : InstructionUsage::Load;
    usage.access = {.kind = touch.kind, .bytes = uint8_t(touch.bytes)};
    usage.addressesAreData |= admit(touch.place.offset);
    PerThread holds = *sample(touch.condition, touch.threads);
    for (unsigned first = 0; first < terms.threads; first += warpSize) {
      LaneAddresses addresses;
      for (unsigned at = first; at < first + warpSize; ++at)
        if (touch.threads[at] && holds[at])
          addresses[at - first] =
              forAddresses.of(touch.place.offset, at, 32) & -touch.bytes;
      if (addresses == LaneAddresses())
        continue;
      auto near = usage.patterns.lower_bound(addresses);
      bool isFull =
          usage.patterns.size() >= maxPatterns && near != usage.patterns.end();
      (isFull ? near->second : usage.patterns[addresses]) += weight;
    }
  }

  std::optional<PerThread> sample(const Value &value,
                                  const Threads &threads) override {
    if (value.isKnown())
      return value.offset;
    tally.followsData |= admit(value);
    return terms.tabulate([&](unsigned at) {
      return threads[at] ? forControl.of(value, at, value.term->bits) : 0;
    });
  }

  bool decide(const Value &predicate, unsigned thread,
              std::optional<bool> only) override {
    tally.followsData |= admit(predicate);
    return only ? *only : forControl.of(predicate, thread, 1);
  }

  void fault(Finding finding, ArrayRef<std::pair<const Step *, unsigned>>,
             const Value &) override {
    lastFault = std::move(finding.message);
  }

  // Order is the checker's business.
  void join(const Step &, const Threads &, unsigned) override {}
  void converge(const Threads &) override {}
  void arrive(const Step &, Signal, const Threads &, Agent, bool) override {}
  void complete(Signal) override {}
  void wait(const Step &, Signal, const Threads &, bool) override {}
  void fence(const Threads &, unsigned) override {}
  void commit(const Threads &, Agent) override {}
  void waitForGroups(const Threads &, Agent, unsigned) override {}
  void assume(const Value &, const Threads &) override {}
  bool mayDiffer(const Value &, const Threads &, unsigned,
                 const Step *) override {
    return false;
  }
  void withoutItsBarriers(llvm::function_ref<void()> side) override { side(); }
  void poll(const Threads &) override {}

  const Code &code;
  Terms &terms;
  Lessons &lessons;
  Tally &tally;
  double weight;
  Example forControl, forAddresses;
  std::vector<uint64_t> issued = std::vector<uint64_t>(code.steps.size());
  llvm::BitVector usesShared = llvm::BitVector(code.steps.size());
};

/// Runs `runs` clusters, spread over the grid. One run stands for all at once.
Tally countClusters(const Code &code, const Launch &launch, uint64_t clusters,
                    uint64_t runs, Lessons &lessons,
                    Interpreter::Deadline deadline) {
  Flow flow(code);
  Tally tally;
  for (uint64_t run = 0; run < runs; ++run) {
    Launch placed = launch;
    // One from each equal stretch, but not in step with the grid's rows.
    uint64_t stretch = clusters / runs;
    if (runs > 1)
      llvm::copy(
          launch.clusterNumbered(uint64_t(double(clusters) / runs * run) +
                                 mix(run, clusters) % stretch),
          placed.position.begin());
    Terms terms(placed.threadsPerCta() * placed.ctas(), placed.threadsPerCta(),
                /*placesShared=*/true);
    Counter counter(code, terms, lessons, tally, double(clusters) / runs);
    if (!Interpreter(code, flow, placed, terms, counter, &counter, lessons,
                     deadline)
             .run())
      throw Sink::Stuck{"the kernel does not run to its end: " +
                        counter.lastFault};
    counter.finish();
  }
  return tally;
}

} // namespace

Expected<KernelUsage> measureUsage(const Code &code, const Launch &launch,
                                   std::chrono::milliseconds timeout) {
  Interpreter::Deadline deadline = std::chrono::steady_clock::now() + timeout;
  uint64_t clusters =
      productOf({launch.clustersAlong(0), launch.clustersAlong(1),
                 launch.clustersAlong(2)});
  uint64_t runs = 1;
  Lessons lessons{.shortening = Lessons::Shortening::Off};
  std::optional<Tally> tally;
  while (!tally) {
    try {
      tally = countClusters(code, launch, clusters, runs, lessons, deadline);
    } catch (Lessons::Learned &) {
      runs =
          lessons.enumeratedAxes ? std::min(clusters, sampledClusters) : runs;
    } catch (ClustersDiffer &) {
      if (runs == std::min(clusters, sampledClusters))
        return makeError(
            "the kernel depends on its place in the grid. Give --grid");
      runs = std::min(clusters, sampledClusters);
    } catch (Sink::Stuck &stuck) {
      return llvm::createStringError(
          stuck.missing ? askFor(code, *stuck.missing) : stuck.why);
    } catch (Interpreter::TimedOut &) {
      return makeError("the kernel did not end within {} ms. Give a smaller "
                       "launch, or a longer --timeout",
                       timeout.count());
    }
  }

  KernelUsage usage;
  for (InstructionUsage &each : llvm::make_second_range(tally->instructions))
    usage.instructions.push_back(std::move(each));
  std::ranges::stable_sort(usage.instructions, {}, &InstructionUsage::line);
  if (!launch.grid)
    usage.caveats.emplace_back(
        "The counts are for one CTA or cluster, since there is no --grid.");
  if (runs > 1 && runs < clusters)
    usage.caveats.push_back(
        formatted("The counts are scaled up from {} of the {} {}.", runs,
                  clusters, launch.ctas() > 1 ? "clusters" : "CTAs"));
  if (tally->followsData)
    usage.caveats.emplace_back("Some branches or masks depend on data, which "
                               "is taken to be ascending offsets.");
  if (llvm::any_of(usage.instructions,
                   std::mem_fn(&InstructionUsage::addressesAreData)))
    usage.caveats.emplace_back(
        "Some addresses depend on data, which is taken to be random.");
  return usage;
}

} // namespace relayout::ptx
