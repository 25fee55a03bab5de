// relayout tma

#include "relayout/lowering/tma/DescriptorCode.h"

#include "Options.h"

namespace relayout::tools {
namespace {

using namespace report;

struct TmaCommand {
  std::string type;
  std::string target;
  Proving proving;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  uint64_t address = 0;
  std::optional<int64_t> stages;
  std::string fill = "zero";
  bool store = false;
  bool multicast = false;
  std::vector<int64_t> origin;
  bool im2col = false;
  std::vector<int64_t> lowerCorner;
  std::vector<int64_t> upperCorner;
  std::vector<int64_t> pixelStrides;
  std::string form = "plan";
  bool json = false;

  Status run();
};

Expected<tma::Request> readRequest(const TmaCommand &command) {
  Expected<const Target &> target = findTarget(command.target);
  if (!target)
    return target.takeError();
  auto list = [](ArrayRef<int64_t> values) { return Coordinates(values); };
  tma::Request request{.target = &*target,
                       .shape = list(command.shape),
                       .strides = list(command.strides),
                       .address = command.address,
                       .fill = command.fill == "nan" ? tma::Fill::NaN
                                                     : tma::Fill::Zero,
                       .isStore = command.store,
                       .multicasts = command.multicast,
                       .origin = list(command.origin)};
  if (command.im2col)
    request.im2col = {list(command.lowerCorner), list(command.upperCorner),
                      list(command.pixelStrides)};
  return tma::withTile(std::move(request), command.type, command.stages);
}

Expected<std::string> printAs(StringRef form, const tma::Plan &plan,
                              const tma::Request &request) {
  if (form == "cuda")
    return tma::emitHostCode(plan.descriptor);
  if (form == "ptx")
    return tma::emitDeviceCode(plan.descriptor, *request.target);
  return describe(plan, request);
}

} // namespace

Status TmaCommand::run() {
  Expected<tma::Request> request = readRequest(*this);
  tma::JudgedPlan judged =
      request ? tma::deriveAndProve(*request, proving.options())
              : tma::JudgedPlan{Judgement::of(request.takeError())};
  const Judgement &judgement = judged.judgement;
  if (json)
    printJsonLine([&](llvm::json::OStream &out) {
      addJudgement(out, judgement);
      if (judged.plan)
        addTmaPlan(out, *judged.plan, *request);
    });
  if (judgement.status == Judgement::Status::Invalid)
    return fail(judgement.message);
  Status status = proving.saveQueries();
  if (!judged.plan)
    return fail(formatted("{}: {}", judgement.verdict(), judgement.message),
                statusOf(judgement));
  if (json || status != Status::Done)
    return status;
  Expected<std::string> text = printAs(form, *judged.plan, *request);
  return text ? writeFile("-", *text) : fail(text.takeError());
}

void addTma(CLI::App &app, Status &status) {
  auto [tma, command] = addCommand<TmaCommand>(
      app, "tma", "Derive a TMA descriptor and its copies, and prove them",
      status);
  tma->add_option("MEMDESC", command->type, "The tile in shared memory")
      ->type_name("")
      ->required();
  tma->add_option("--target", command->target, "The GPU, such as sm_90")
      ->type_name("GPU")
      ->required();
  CLI::Option *shape = addList(
      *tma, "--shape", command->shape,
      "The global tensor, outermost first; by default, the tile's shape");
  addList(*tma, "--strides", command->strides,
          "In bytes, outermost first, without the innermost; dense by default");
  tma->add_option("--address", command->address,
                  "The tensor's address, to check its alignment")
      ->type_name("N");
  tma->add_option("--stages", command->stages,
                  "How many tiles lie end to end; by default, as MEMDESC says")
      ->type_name("N");
  tma->add_option("--fill", command->fill,
                  "What a load gives outside the tensor; zero by default")
      ->type_name("VALUE")
      ->check(oneOf({"zero", "nan"}));
  tma->add_flag("--store", command->store, "Store the tile, not load it");
  tma->add_flag("--multicast", command->multicast,
                "Load once for all the CTAs that hold the same");
  addList(*tma, "--origin", command->origin,
          "Where the tile starts in the tensor, to check its alignment");
  CLI::Option *im2col =
      tma->add_flag("--im2col", command->im2col,
                    "The tile is pixels by channels of a batch of images")
          ->needs(shape);
  addList(*tma, "--lower-corner", command->lowerCorner,
          "Offsets of the first pixel, outermost first; 0 by default")
      ->needs(im2col);
  addList(*tma, "--upper-corner", command->upperCorner,
          "Offsets of the last pixel, outermost first; 0 by default")
      ->needs(im2col);
  addList(*tma, "--pixel-strides", command->pixelStrides,
          "Steps between pixels, outermost first; 1 by default")
      ->needs(im2col);
  CLI::Option *form =
      tma->add_option("--emit", command->form,
                      "The plan, or code that builds the descriptor on the "
                      "host (cuda) or the device (ptx)")
          ->type_name("FORM")
          ->check(oneOf({"plan", "cuda", "ptx"}));
  tma->add_flag("--json", command->json, "Print one JSON object")
      ->excludes(form);
  addTimeoutOption(*tma, command->proving);
  addQueryOption(*tma, command->proving);
  tma->footer(R"(Example:
  TILE='!ttg.memdesc<128x128xf16, #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>, #ttg.shared_memory>'
  relayout tma "$TILE" --target sm_90 --shape 4096,4096 --strides 8192)");
}

} // namespace relayout::tools
