// relayout lower

#include "Backend.h"
#include "Options.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"

namespace relayout::tools {
namespace {

using namespace report;

struct LowerCommand {
  Request request;
  std::string form = "plan";
  bool kernel = false;
  std::optional<std::string> name;
  std::string output = "-";
  std::string outputDirectory;
  /// 0 for the cheapest plan alone, in a file with no number.
  unsigned alternatives = 0;
  bool dumpsSearch = false;

  Status run();
};

Status lowerOne(const TransferEntry &entry, const LowerCommand &command,
                const LowerRequest &how) {
  if (!entry.transfer)
    return fail(entry.error);
  PlanOptions options = command.request.planning;
  if (command.dumpsSearch)
    options.searchLog = &llvm::errs();
  Lowered lowered = std::move(lower(*entry.transfer, options, how).front());
  return lowered.judgement.proved() ? writeFile(command.output, lowered.text)
                                    : fail(entry, lowered.judgement);
}

StringRef extension(StringRef form) {
  return llvm::StringSwitch<StringRef>(form)
      .Case("llvm", "ll")
      .Case("amdgcn", "s")
      .Case("cuda", "cu")
      .Default(form);
}

/// The name, without an extension, of the files for `entry`.
Expected<std::string> claimName(const TransferEntry &entry, StringRef file,
                                llvm::StringSet<> &taken) {
  std::string name = entry.id;
  if (name == formatted("{0}:{1}", file, entry.line))
    name = formatted("line{0}", entry.line);
  auto isSafe = [](char c) {
    return llvm::isAlnum(c) || StringRef("._-").contains(c);
  };
  if (name.empty() || name.size() > 200 || !llvm::isAlnum(name.front()) ||
      !llvm::all_of(name, isSafe))
    return makeError("{0}:{1}: error: an id names a file, so it must have at "
                     "most 200 letters, digits, '.', '_' and '-', and start "
                     "with a letter or a digit",
                     file, entry.line);
  if (!taken.insert(name).second)
    return makeError("{0}:{1}: error: an earlier entry has the name '{2}'",
                     file, entry.line, name);
  return name;
}

Status writePlan(const TransferEntry &entry, StringRef name, size_t rank,
                 const Lowered &lowered, const LowerCommand &command) {
  if (!lowered.judgement.proved())
    return fail(entry, lowered.judgement);
  std::string file = formatted(
      "{}.{}{}", name, command.alternatives ? formatted("{}.", rank) : "",
      extension(command.form));
  Status status = writeFile(command.outputDirectory + "/" + file, lowered.text);
  if (status == Status::Done)
    printJsonLine([&](llvm::json::OStream &json) {
      json.attribute("id", jsonText(entry.id));
      json.attribute("file", file);
      json.attribute("rank", rank);
      addPlanFigures(json, *lowered.plan, *entry.transfer);
    });
  return status;
}

Status lowerAll(const TransferEntries &entries, const LowerCommand &command,
                const LowerRequest &how) {
  if (std::error_code code =
          llvm::sys::fs::create_directories(command.outputDirectory))
    return fail(llvm::createFileError(command.outputDirectory, code));
  EntryJobs<std::vector<Lowered>> jobs(entries, command.request,
                                       std::bind_back(lower, how));

  Status status = Status::Done;
  llvm::StringSet<> names;
  auto write = [&](const TransferEntry &entry) {
    if (!entry.transfer)
      return fail(entry.error);
    if (Error error = optionsFor(entry, command.request.planning).takeError())
      return fail(entry, Judgement::of(std::move(error)));
    Expected<std::string> name =
        claimName(entry, command.request.files.front(), names);
    if (!name)
      return fail(name.takeError());
    Status worst = Status::Done;
    for (auto [rank, lowered] : llvm::enumerate(jobs.wait(entry)))
      worst = std::max(worst, writePlan(entry, *name, rank, lowered, command));
    return worst;
  };
  for (const TransferEntry &entry : entries)
    status = std::max(status, write(entry));
  return status;
}

} // namespace

Status LowerCommand::run() {
  Expected<std::optional<EmitOptions>> emit = chooseOutput(form, kernel, name);
  if (!emit)
    return fail(emit.takeError());
  Inputs inputs = readInputs(request);
  reportOtherMoves(inputs, "lowered");
  if (inputs.entries.empty())
    return inputs.status;

  LowerRequest how{.emit = *emit,
                   .proof = request.proving.options(),
                   .alternatives = std::max(alternatives, 1U)};
  if (how.emit && !isSource(how.emit->language))
    how.backend = makeBackend();
  return request.files.empty() ? lowerOne(inputs.entries.front(), *this, how)
                               : lowerAll(inputs.entries, *this, how);
}

void addLower(CLI::App &app, Status &status) {
  auto [lower, command] = addCommand<LowerCommand>(
      app, "lower", "Plan a transfer, prove it, and print its code", status);
  CLI::Option *files = addRequestOptions(*lower, command->request);

  lower
      ->add_option("--emit", command->form,
                   "What to print; the plan by default")
      ->type_name("FORM")
      ->check(oneOf(outputNames()));
  lower->add_flag("--kernel", command->kernel,
                  "Wrap the code in the kernel that tests and times it");
  lower
      ->add_option_function<std::string>(
          "--name",
          [command](const std::string &name) { command->name = name; },
          "The function's name in CUDA or HIP; convert by default")
      ->type_name("NAME");
  lower->add_option("-o,--output", command->output, "Write to this file")
      ->type_name("PATH")
      ->excludes(files);
  CLI::Option *directory =
      lower
          ->add_option("--output-dir", command->outputDirectory,
                       "Write a file for each transfer of FILE, and print an "
                       "index as JSON lines")
          ->type_name("DIR")
          ->needs(files);
  files->expected(1)->needs(directory);
  lower
      ->add_option("--alternatives", command->alternatives,
                   "With --output-dir: write the N cheapest plans of each")
      ->type_name("N")
      ->check(wholeNumber(1, 1000))
      ->needs(directory);
  lower
      ->add_flag(
          "--dump-search", command->dumpsSearch,
          "Print each candidate that the planner prices, on standard error")
      ->excludes(files);
  lower->footer(
      example(R"(lower --from "$SRC" --to "$DST" --target sm_90 --emit ptx)"));
}

} // namespace relayout::tools
