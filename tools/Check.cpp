// relayout check

#include "Page.h"
#include "Pipeline.h"
#include "Report.h"

#include "relayout/core/text/TextFile.h"
#include "relayout/core/text/TypeText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

namespace relayout::tools {
namespace {

/// From text such as "64x64xi16".
Expected<Specification> parseCopy(const CheckCommand &command) {
  SmallVector<StringRef> parts;
  if (!llvm::Regex("^(([1-9][0-9]{0,8}x)+)(i|u|f|bf)(8|16|32|64)(E[0-9A-Z]+)?$")
           .match(StringRef(command.copy).trim(), &parts))
    return makeError("--copy takes a shape and an element type of 8 to 64 "
                     "bits, such as 64x64xi16; found '{0}'",
                     command.copy);
  Coordinates shape;
  for (StringRef size : llvm::split(parts[1].drop_back(), 'x'))
    size.getAsInteger(10, shape.emplace_back());
  unsigned elementBits = 0;
  parts[4].getAsInteger(10, elementBits);
  return Specification::ofPermutedCopy(shape, elementBits, command.axisOrder);
}

/// What a page needs of a check.
struct Evidence {
  std::string text;
  /// The PTX says what it needs of the GPU, so this one allows any types.
  const Target *target = &llvm::cantFail(findTarget("sm_90"));
  /// In the order in which they were judged.
  std::vector<std::pair<Program, Specification>> programs;
};

Expected<Verdict> checkFile(const CheckCommand &command,
                            const ProofOptions &proof, Evidence &evidence) {
  std::string text;
  if (Error error = readTextFile(command.file).moveInto(text))
    return error;
  auto inFile = [&](Expected<Verdict> verdict) -> Expected<Verdict> {
    if (verdict)
      return verdict;
    return makeError("{0}: error: {1}", command.file,
                     llvm::toString(verdict.takeError()));
  };

  ptx::CheckOptions options = command.options;
  options.proof = proof;
  if (!command.page.empty()) {
    evidence.text = text;
    options.observer = [&](const Program &program, const Specification &goal) {
      evidence.programs.emplace_back(program, goal);
    };
  }
  if (!command.copy.empty()) {
    Expected<Specification> copy = parseCopy(command);
    if (!copy)
      return copy.takeError();
    return inFile(ptx::checkCopy(text, *copy, options));
  }
  Expected<Transfer> transfer = parseTransfer(
      command.request.from, command.request.to, evidence.target->name);
  if (!transfer)
    return transfer.takeError();
  return inFile(ptx::checkTestKernel(text, *transfer, options));
}

Error writePage(const CheckCommand &command, const Judgement &judgement,
                const Evidence &evidence) {
  bool showsLast = judgement.status == Status::Refuted;
  const auto &[program, specification] =
      showsLast ? evidence.programs.back() : evidence.programs.front();
  Expected<simulator::Trace> trace = simulator::trace(program, specification);
  SourceLines lines(evidence.text);

  Page page(llvm::sys::path::filename(command.file));
  page.addEntry([&](llvm::json::OStream &json) {
    json.attribute("verdict", verdictName(judgement.status));
    json.attribute("message", jsonText(judgement.message));
    if (trace)
      json.attribute("run", page.addRun(describeRun(
                                {program, specification, *trace, &lines,
                                 showsLast && evidence.programs.size() > 1})));
    else
      json.attribute("text", "There is no picture: " +
                                 llvm::toString(trace.takeError()));
  });
  return writeFile(command.page, page.html());
}

} // namespace

Status run(const CheckCommand &command) {
  std::string queries;
  llvm::raw_string_ostream queryStream(queries);
  Judge judge(command.request);
  Evidence evidence;
  auto [status, message] = judgementOf(checkFile(
      command,
      judge.options(command.queryFile.empty() ? nullptr : &queryStream),
      evidence));

  if (command.json)
    printJsonLine([&](llvm::json::OStream &json) {
      json.attribute("verdict", verdictName(status));
      if (!message.empty())
        json.attribute("message", jsonText(message));
    });
  else if (status != Status::Invalid)
    llvm::outs() << verdictName(status) << (message.empty() ? "" : ": ")
                 << message << "\n";
  if (status == Status::Invalid)
    return fail(message);
  if (!evidence.programs.empty())
    if (Error error = writePage(command, {status, message}, evidence))
      return std::max(status, fail(std::move(error)));
  if (!command.queryFile.empty())
    if (Error error = writeFile(command.queryFile, queries))
      return std::max(status, fail(std::move(error)));
  return status;
}

} // namespace relayout::tools
