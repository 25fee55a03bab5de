// relayout show

#include "relayout/tools/render/Grid.h"

#include "Options.h"

namespace relayout::tools {
namespace {

using namespace report;
using namespace render;

struct ShowCommand {
  std::vector<std::string> types;
  /// "bases", "tensor" and "hardware"; empty for the default.
  std::vector<std::string> views;
  bool full = false;
  /// "auto", "always" or "never".
  std::string colour = "auto";
  std::string svg;
  /// If not empty, each type stands for the one that this derives from it.
  std::string derivation;
  unsigned warps = 4;
  bool json = false;

  Status run();
};

Expected<NamedType> read(const std::string &given, const ShowCommand &command) {
  Expected<std::string> text =
      command.derivation.empty()
          ? Expected<std::string>(given)
          : deriveType(given, command.derivation, command.warps);
  if (!text)
    return text.takeError();
  Expected<AnyType> type = parseAnyType(*text);
  if (!type)
    return type.takeError();
  return NamedType{std::move(*text), std::move(*type)};
}

std::vector<std::string> viewsOr(const ShowCommand &command,
                                 const std::vector<std::string> &defaults) {
  return command.views.empty() ? defaults : command.views;
}

Status printText(const AnyType &type, const ShowCommand &command) {
  constexpr uint64_t maxCells = 1U << 20;
  bool colour = command.colour == "auto"
                    ? llvm::outs().has_colors() && !std::getenv("NO_COLOR")
                    : command.colour == "always";
  llvm::outs() << describeType(type);
  for (const std::string &view :
       viewsOr(command, {"bases", "tensor", "hardware"})) {
    if (view == "bases") {
      llvm::outs() << describeBases(type);
      continue;
    }
    Grid grid = gridOf(type, view);
    if (command.full && grid.rows * grid.columns > maxCells)
      return fail(
          makeError("--full prints at most {0} cells, but the {1} view has {2}",
                    maxCells, view, grid.rows * grid.columns));
    llvm::outs() << '\n';
    printGrid(grid, command.full, colour, llvm::outs());
  }
  return Status::Done;
}

Status writeSvg(ArrayRef<NamedType> drawn, const ShowCommand &command) {
  if (llvm::is_contained(command.views, "bases"))
    return fail("--svg draws the tensor and hardware views, but not the bases");
  return writeFile(command.svg, drawTypes(drawn, viewsOr(command, {"tensor"})));
}

} // namespace

Status ShowCommand::run() {
  Status status = Status::Done;
  std::vector<NamedType> drawn;
  llvm::ListSeparator blankLine("\n");
  for (const std::string &text : types) {
    Expected<NamedType> shown = read(text, *this);
    if (!shown) {
      status = fail(shown.takeError());
    } else if (json) {
      printJsonLine([&](llvm::json::OStream &out) {
        addType(out, shown->type, shown->text);
      });
    } else if (svg.empty()) {
      llvm::outs() << blankLine;
      if (!derivation.empty())
        llvm::outs() << shown->text << '\n';
      status = std::max(status, printText(shown->type, *this));
    } else {
      drawn.push_back(std::move(*shown));
    }
  }
  return status == Status::Done && !drawn.empty() ? writeSvg(drawn, *this)
                                                  : status;
}

void addShow(CLI::App &app, Status &status) {
  auto [show, command] =
      addCommand<ShowCommand>(app, "show", "Print a type's layout", status);
  show->add_option("TYPE", command->types, "Tensor or memdesc types")
      ->type_name("")
      ->required();
  CLI::Option *views =
      addList(*show, "--view", command->views,
              "What to show; by default all, or the tensor in SVG")
          ->type_name("VIEW,...")
          ->check(oneOf({"bases", "tensor", "hardware"}));
  CLI::Option *derive =
      show->add_option("--derive", command->derivation,
                       "Show the register layout that goes with each type")
          ->type_name("NAME")
          ->check(oneOf(derivationNames()));
  show->add_option("--warps", command->warps, "How many access tensor memory")
      ->type_name("N")
      ->capture_default_str()
      ->needs(derive);
  show->add_flag("--full", command->full, "Do not shorten large views");
  show->add_option("--color", command->colour, "By default, on a terminal")
      ->type_name("WHEN")
      ->check(oneOf({"auto", "always", "never"}));
  CLI::Option *svg =
      show->add_option("--svg", command->svg, "Draw the types side by side")
          ->type_name("PATH");
  show->add_flag("--json", command->json,
                 "Print a JSON object on a line for each")
      ->excludes(views, svg);
  show->footer(example(R"(show "$SRC"
  relayout show "$SRC" "$DST" --svg layouts.svg)"));
}

} // namespace relayout::tools
