#include "relayout/verify/kernel/Findings.h"

namespace relayout::ptx {

/// Of each kind of fault.
constexpr unsigned maxFindings = 20;

Findings::Findings(const Code &code, const Launch &launch, const Terms &terms,
                   Path &path, Results &results)
    : code(code), launch(launch), terms(terms), path(path), results(results) {}

uint64_t Findings::keyOf(Fault fault, const Step &first,
                         const Step &second) const {
  if (sites.empty()) {
    using namespace action;
    uint64_t barriers = 0;
    for (const Step &step : code.steps) {
      const Statement &statement = *step.statement;
      barriers +=
          step.is<CtaBarrier, WarpBarrier, ClusterBarrier, WaitForGroups>();
      // With line information, the copies of an unrolled loop are one site too.
      uint64_t site = statement.origin.line
                          ? mix(statement.origin.line, statement.caller.line)
                          : barriers;
      sites.push_back(
          step.isPure()
              ? 0
              : mix(site, llvm::hash_combine(
                              statement.mnemonic,
                              llvm::hash_combine_range(statement.modifiers))));
    }
  }
  // A DenseSet keeps its largest keys for itself.
  return mix(std::to_underlying(fault),
             sites[&first - code.steps.data()] +
                 sites[&second - code.steps.data()]) /
         2;
}

bool Findings::isKnown(Fault fault, const Step &first,
                       const Step &second) const {
  if (results.keys.empty() && doubted.empty())
    return false;
  uint64_t key = keyOf(fault, first, second);
  return results.keys.contains(key) || doubted.contains(key) ||
         results.keys.contains(std::to_underlying(fault));
}

void Findings::report(Fault fault, ArrayRef<Culprit> culprits,
                      Wording wording) {
  if (!isKnown(fault, *culprits.front().first, *culprits.back().first))
    report(fault, culprits, path.allows(Scenario()), std::nullopt, wording);
}

void Findings::report(Fault fault, ArrayRef<Culprit> culprits,
                      const Answer &answer, std::optional<uint64_t> byte,
                      Wording wording) {
  if (answer.kind == Answer::No)
    return;
  auto describe = [&](Culprit culprit) {
    return describeStep(terms, *culprit.first, culprit.second);
  };
  Finding finding = makeFinding(
      fault, wording(describe(culprits.front()), describe(culprits.back())),
      code, terms.threadsPerCta, culprits);
  finding.witness.byte = byte;
  report(std::move(finding), culprits, answer);
}

void Findings::report(Finding finding, ArrayRef<Culprit> culprits,
                      const Answer &answer) {
  uint64_t key =
      keyOf(finding.fault, *culprits.front().first, *culprits.back().first);
  if (answer.kind == Answer::No || results.keys.contains(key))
    return;
  if (answer.kind == Answer::Maybe) {
    doubted.insert(key);
    results.doubtsLoop |= answer.isOfLoop;
    StringRef what = StringRef(finding.message).split(". ").first;
    return doubt(formatted("could neither rule out nor show this, since {}: {}",
                           answer.doubt, what),
                 answer.missing);
  }

  Triple position{};
  bool matters = false;
  for (unsigned axis = 0; axis < 3; ++axis)
    if (std::optional<unsigned> along = launch.position[axis]
                                            ? launch.position[axis]
                                            : answer.position[axis]) {
      position[axis] = *along;
      matters |= *along != 0;
    }
  if (matters)
    finding.message.insert(
        0, formatted("in {} ({}): ", launch.ctas() > 1 ? "cluster" : "CTA",
                     listed(position)));
  results.keys.insert(key);
  if (std::ranges::count(results.findings, finding.fault, &Finding::fault) +
          1 ==
      maxFindings)
    results.keys.insert(std::to_underlying(finding.fault));
  results.findings.push_back(std::move(finding));
}

void Findings::doubt(std::string why, std::optional<Field> missing) {
  if (results.doubt.empty())
    results.doubt = std::move(why);
  if (missing && !results.missing)
    results.missing = missing;
}

} // namespace relayout::ptx
