// The verdict on a kernel, in words and as JSON.

#include "relayout/api/report/Reports.h"
#include "llvm/Support/Regex.h"

namespace relayout::report {

std::string describeCheck(const Judgement &judgement) {
  std::string text = judgement.verdict().str();
  if (judgement.findings.empty())
    text += judgement.message.empty() ? "\n"
                                      : formatted(": {}\n", judgement.message);
  for (auto [number, finding] : llvm::enumerate(judgement.findings)) {
    text += number ? formatted("also: {}\n", finding.message)
                   : formatted(": {}\n", judgement.message);
    std::vector<std::string> places;
    for (auto [line, source] :
         llvm::zip(finding.witness.lines, finding.sources))
      if (std::string place = formatted("  line {} is {}\n", line, source);
          !source.empty() && !llvm::is_contained(places, place))
        text += places.emplace_back(place);
  }
  return text;
}

std::string quoteSurroundings(const Finding &finding,
                              const SourceLines &lines) {
  static const llvm::Regex synchronises(
      "^(@[^ \t]+[ "
      "\t]+)?(bar\\.|barrier\\.|mbarrier\\.|fence\\.|membar\\.|[a-z0-9.]+\\.("
      "wait|commit|fence))");
  constexpr unsigned reach = 5000, eachSide = 2;
  std::map<unsigned, std::string> shown;
  for (auto [number, line] : llvm::enumerate(finding.witness.lines)) {
    for (int step : {-1, 1})
      for (unsigned at = line + step, found = 0;
           at && found < eachSide && at + reach > line && at < line + reach;
           at += step)
        if (synchronises.match(lines.text(at))) {
          shown.try_emplace(at);
          ++found;
        }
    bool hasSource =
        number < finding.sources.size() && !finding.sources[number].empty();
    shown[line] = hasSource ? "  <- " + finding.sources[number] : "  <- here";
  }
  std::string text;
  for (const auto &[line, mark] : shown)
    text += formatted("{:>6}  {}{}\n", line, lines.text(line), mark);
  return text;
}

void addCheck(llvm::json::OStream &json, const Judgement &judgement) {
  auto addTexts = [&](StringRef key, ArrayRef<std::string> texts) {
    json.attributeArray(key, [&] {
      for (const std::string &text : texts)
        json.value(jsonText(text));
    });
  };
  addJudgement(json, judgement);
  json.attributeArray("findings", [&] {
    for (const Finding &finding : judgement.findings)
      json.object([&] {
        json.attribute("fault", faultName(finding.fault));
        json.attribute("message", jsonText(finding.message));
        addWitness(json, finding.witness);
        addTexts("sources", finding.sources);
      });
  });
  addTexts("assumptions", judgement.assumptions);
}

} // namespace relayout::report
