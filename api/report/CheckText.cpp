// The verdict on a kernel, in words and as JSON.

#include "relayout/api/report/Reports.h"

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
