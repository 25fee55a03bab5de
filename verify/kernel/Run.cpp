#include "relayout/verify/kernel/Run.h"
#include "llvm/ADT/Sequence.h"

#include "llvm/Demangle/Demangle.h"

namespace relayout::ptx {

Run::Run(const Code &code, const Launch &launch, const KernelOptions &options,
         Terms &terms, Path &path, Lessons &lessons, Results &results)
    : findings(code, launch, terms, path, results), launch(launch),
      options(options), terms(terms), path(path), lessons(lessons),
      results(results), forms(terms), order(terms.threads),
      phases(order, findings),
      shadow(
          order, terms.threadsPerCta,
          [this](const Conflict &conflict) { examine(conflict); },
          [this](const Event &first, const Event &second) {
            return findings.isKnown(Fault::Race, *first.step, *second.step);
          }),
      barriersSettle(!code.hasAny([](const Step &step) {
        return step.is<action::BulkCopy, action::Wgmma, action::TensorMma,
                       action::TensorCopy>();
      })),
      pollers(terms.threads), hasFences(code.hasAny([](const Step &step) {
        const auto *fence = std::get_if<action::Fence>(&step.action);
        const auto *transfer = std::get_if<action::Transfer>(&step.action);
        return (fence && fence->kinds & action::Fence::Release) ||
               (transfer && transfer->releases);
      })) {}

std::string describeByte(const Region &region, int64_t byte) {
  if (region.kind == Region::Tensor)
    return formatted("column {} of tensor memory, in lanes {} to {}",
                     byte % 512, byte / 512 * 16, byte / 512 * 16 + 15);
  return formatted("byte {} of {}", byte, llvm::demangle(region.name));
}

bool Run::isAnonymous(const Value &value) {
  bool isSo = isKind(value, Term::Anonymous);
  results.wantsNames |= isSo;
  return isSo;
}

void Run::touch(const Touch &touch) {
  auto event = llvm::makeIntrusiveRefCnt<Event>(touch, order.tick());
  event->form = forms.ofOffset(touch.place.offset);
  if (touch.place.region->kind == Region::Global && touch.writes &&
      touch.place.offset.term)
    assumptions.insert(
        "Indices of 32 bits do not wrap on their way into a global address.");
  if (touch.agent == Agent::Wgmma)
    order.converge(touch.threads, warpgroupSize);
  if (touch.agent == Agent::TensorCore)
    assumptions.insert(
        "The tensor core runs tcgen05 ops in the order of their issue.");
  checkBounds(*event);
  if (launch.ctas() > 1 && touch.place.region->kind == Region::Shared)
    checkStarted(*event);
  shadow.add(event);
  answerPending();
}

// 2.2.2: the CTA whose shared memory is accessed must have started.
void Run::checkStarted(const Event &event) {
  for (unsigned thread : event.threads.set_bits()) {
    unsigned owner = event.place.cta[thread],
             first = owner * terms.threadsPerCta;
    if (owner == thread / terms.threadsPerCta ||
        llvm::any_of(llvm::seq(first, first + terms.threadsPerCta),
                     [&](unsigned other) {
                       return order.known(thread, Progress, other) != 0;
                     }))
      continue;
    return findings.report(
        Fault::Race, {{event.step, thread}}, [&](StringRef access, StringRef) {
          return formatted("{} accesses the shared memory of CTA {}, which may "
                           "not have started. Put a barrier.cluster before it",
                           access, owner);
        });
  }
}

void Run::join(const Step &, const Threads &threads, unsigned unit) {
  order.join(threads, unit);
  if (barriersSettle && unit == terms.threads && threads.all() &&
      unit > warpSize)
    shadow.settle(order.tick());
}

void Run::fault(Finding finding, ArrayRef<Findings::Culprit> culprits,
                const Value &condition) {
  if (!isAnonymous(condition) &&
      !findings.isKnown(finding.fault, *culprits.front().first,
                        *culprits.back().first))
    findings.report(std::move(finding), culprits,
                    path.allows(Scenario{
                        Relation::holds(condition, culprits.back().second)}));
}

bool Run::mayDiffer(const Value &predicate, const Threads &threads,
                    unsigned unit, const Step *step) {
  PerThread names = terms.nameOf(predicate);
  std::vector<Scenario> scenarios;
  std::optional<unsigned> first;
  for (unsigned thread : threads.set_bits())
    if (!first || *first / unit != thread / unit)
      first = thread;
    else if (names[thread] != names[*first])
      scenarios.push_back(
          {{Relation::Disagree, {predicate, *first}, {predicate, thread}}});
  if (scenarios.empty() ||
      (step && findings.isKnown(Fault::Divergence, *step, *step)))
    return !scenarios.empty();
  Answer answer = path.allows(scenarios);
  if (const Relation &pair = scenarios[answer.scenario][0]; step)
    findings.report(Fault::Divergence,
                    {{step, pair.left.thread}, {step, pair.right.thread}},
                    answer, std::nullopt, [&](StringRef one, StringRef) {
                      return formatted(
                          "{} needs {} too, but for some data only one of them "
                          "gets there. Make the condition the same in both",
                          one, describeThread(terms, pair.right.thread));
                    });
  return answer.kind != Answer::No;
}

// A CTA's memory goes when its last thread does, so one of them must know that
// each access to it is over.
void Run::finish() {
  std::vector<Clock> atExit(launch.ctas());
  order.tick();
  for (auto [cta, clock] : llvm::enumerate(atExit)) {
    Threads own(terms.threads);
    order.publish(
        clock,
        own.set(cta * terms.threadsPerCta, (cta + 1) * terms.threadsPerCta),
        Agent::Thread, /*isRelaxed=*/false);
  }
  shadow.forEachLastAccess([&](Party party) {
    const Event &event = *party.event;
    unsigned owner = event.place.cta[party.thread];
    if (Order::isOver(party, atExit[owner]) ||
        findings.isKnown(Fault::Deadlock, *event.step, *event.step) ||
        isAnonymous(event.condition))
      return;
    bool isRemote = owner != party.thread / terms.threadsPerCta;
    findings.report(
        Fault::Deadlock, {{event.step, party.thread}},
        path.allows(Scenario{Relation::holds(event.condition, party.thread)}),
        std::nullopt, [&](StringRef access, StringRef) {
          return formatted("{} may exit while the {} of its memory by {} is in "
                           "flight. {} before the exit",
                           isRemote ? formatted("CTA {}", owner) : "the CTA",
                           event.writes ? "write" : "read", access,
                           event.agent == Agent::Thread
                               ? "Put a barrier.cluster"
                               : formatted("Wait for it {}", howToWait(event)));
        });
  });
}

} // namespace relayout::ptx
