// The `relayout` program.

#include "relayout/core/Spelling.h"

#include "commands/Options.h"

#include <csignal>

namespace relayout::tools {
namespace {

/// Leaves out of the help which options need and exclude which.
struct BriefHelp : CLI::Formatter {
  std::string make_option_opts(const CLI::Option *option) const override {
    if (option->get_positional() || !option->get_expected_max())
      return "";
    std::string fallback = option->get_default_str();
    return " " + option->get_type_name() + (fallback.empty() ? "" : "=") +
           fallback + (option->get_required() ? " (required)" : "");
  }
};

/// A mistyped name upsets the arguments after it, so it is reported first.
std::optional<std::string> findTypo(const CLI::App &app) {
  bool isChosen = !app.get_subcommands().empty();
  const CLI::App &last = isChosen ? *app.get_subcommands().front() : app;
  for (const std::string &word : last.remaining()) {
    StringRef name = StringRef(word).split('=').first;
    SmallVector<StringRef> names;
    if (name.consume_front("--") && !name.empty()) {
      for (const CLI::Option *option : last.get_options())
        llvm::append_range(names, option->get_lnames());
      return formatted("unknown option '--{0}'; did you mean '--{1}'?", name,
                       nearest(name, names));
    }
    if (!isChosen && !word.starts_with('-')) {
      for (const CLI::App *subcommand : app.get_subcommands({}))
        names.push_back(subcommand->get_name());
      return formatted("unknown subcommand '{0}'; {1}", word,
                       suggest(word, names));
    }
  }
  return std::nullopt;
}

Status runCommandLine(int argc, char **argv) {
  CLI::App app("Moves tensors between GPU layouts, with a proof.", "relayout");
  app.set_version_flag("--version", "relayout " RELAYOUT_VERSION);
  app.require_subcommand(0, 1);
  app.formatter(std::make_shared<BriefHelp>());

  Status status = Status::Done;
  addShow(app, status);
  addExplain(app, status);
  addLower(app, status);
  addProve(app, status);
  addCheck(app, status);
  addTma(app, status);
  addTriton(app, status);
  app.footer("Exit status: 0 done or proved, 1 refuted, 2 bad or unsupported "
             "input, 3 unknown.\n\nExample:\n"
             "  relayout prove examples/attention.ttgir");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success &request) {
    app.exit(request);
    return Status::Done;
  } catch (const CLI::ParseError &error) {
    return fail(findTypo(app).value_or(error.what()) +
                "\nRun with --help for the usage.");
  }
  if (app.get_subcommands().empty())
    return fail("name a subcommand\n\n" + app.help());
  return status;
}

} // namespace

} // namespace relayout::tools

int main(int argc, char **argv) {
  using namespace relayout::tools;
  // A file that passes the size limit is then a failed write like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  Status status = runCommandLine(argc, argv);
  llvm::outs().flush();
  if (std::error_code code = llvm::outs().error())
    status = fail("cannot write the output: " + code.message());
  // A stream that is left with an error would exit with 1, which means refuted.
  llvm::outs().clear_error();
  llvm::errs().clear_error();
  return std::to_underlying(status);
}
