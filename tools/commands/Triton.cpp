// relayout triton

#include "relayout/api/RewriteTtgir.h"
#include "relayout/core/syntax/TextFile.h"

#include "Options.h"

namespace relayout::tools {
namespace {

using namespace report;

struct TritonCommand {
  std::string file;
  RewriteOptions options;
  Proving proving;
  std::string output;

  Status run();
};

} // namespace

Status TritonCommand::run() {
  Expected<std::string> text = readTextFile(file);
  if (!text)
    return fail(text.takeError());
  options.proof = proving.options();
  Expected<RewrittenModule> module = rewriteTtgir(*text, file, options);
  if (!module)
    return fail(module.takeError());

  Status status = Status::Done;
  for (const RewrittenOp &op : module->conversions) {
    printJsonLine([&](llvm::json::OStream &json) { addRewrittenOp(json, op); });
    // Triton can lower what we cannot, so that is no error.
    if (op.judgement.status != Judgement::Status::Invalid)
      status = std::max(status, statusOf(op.judgement));
  }
  return writeFile(output, module->text) == Status::Done ? status
                                                         : Status::Invalid;
}

void addTriton(CLI::App &app, Status &status) {
  auto [triton, command] = addCommand<TritonCommand>(
      app, "triton",
      "Put proved code in place of the conversions in Triton's TTGIR", status);
  triton->add_option("FILE", command->file, "TTGIR")->type_name("")->required();
  triton->add_option("-o,--output", command->output, "Write the module here")
      ->type_name("PATH")
      ->required();
  // 3.7 and 3.8 keep stores of poison, which only the Python package takes out.
  triton
      ->add_option("--release", command->options.triton,
                   "The Triton that will read the module")
      ->type_name("VERSION")
      ->check(oneOf({"3.6", "3.9"}))
      ->capture_default_str();
  addScratchOption(*triton, command->options.planning);
  addTimeoutOption(*triton, command->proving);
  triton->footer("Prints a JSON object on a line for each conversion.\n\n"
                 "Example:\n"
                 "  relayout triton examples/attention.ttgir -o new.ttgir");
}

} // namespace relayout::tools
