// The subcommands, and the options that several of them take.

#ifndef RELAYOUT_TOOLS_COMMANDS_OPTIONS_H
#define RELAYOUT_TOOLS_COMMANDS_OPTIONS_H

#include "relayout/api/Check.h"

#include "Request.h"

#include <CLI/CLI.hpp>

namespace relayout::tools {

// Each declares a subcommand that, if chosen, runs and sets `status`.
void addShow(CLI::App &app, Status &status);
void addExplain(CLI::App &app, Status &status);
void addLower(CLI::App &app, Status &status);
void addProve(CLI::App &app, Status &status);
void addCheck(CLI::App &app, Status &status);
void addTma(CLI::App &app, Status &status);
void addTriton(CLI::App &app, Status &status);

/// The options fill in the Command, which then runs.
template <typename Command>
std::pair<CLI::App *, Command *>
addCommand(CLI::App &app, const std::string &name,
           const std::string &description, Status &status) {
  auto command = std::make_shared<Command>();
  CLI::App *subcommand = app.add_subcommand(name, description);
  subcommand->callback([command, &status] { status = command->run(); });
  return {subcommand, command.get()};
}

/// An option whose values are separated by commas.
template <typename List>
CLI::Option *addList(CLI::App &app, const std::string &name, List &values,
                     const std::string &description) {
  return app.add_option(name, values, description)
      ->type_name("N,...")
      ->delimiter(',')
      ->allow_extra_args(false);
}

/// The text that ends a subcommand's help. `command` may use $SRC and $DST.
std::string example(const std::string &command);

/// Accepts `names`, and suggests the nearest for anything else.
CLI::Validator oneOf(SmallVector<StringRef> names);
CLI::Validator wholeNumber(uint32_t least, uint32_t most);

CLI::Option *addPageOption(CLI::App &app, std::string &path);
void addTimeoutOption(CLI::App &app, Proving &proving);
void addQueryOption(CLI::App &app, Proving &proving);
void addScratchOption(CLI::App &app, PlanOptions &planning);
void addWarpGroupOptions(CLI::App &app, std::optional<WarpGroup> &group);
/// How a kernel is launched, except for its shared memory.
void addLaunchOptions(CLI::App &app, ptx::CheckOptions &options);
/// Returns the option for the files.
CLI::Option *addRequestOptions(CLI::App &app, Request &request);

} // namespace relayout::tools

#endif
