#include "relayout/api/Check.h"

#include "relayout/core/text/TypeText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace relayout {
namespace {

/// From text such as "64x64xi16".
Expected<Specification> parseCopy(const CheckClaim &claim) {
  SmallVector<StringRef> parts;
  if (!llvm::Regex("^(([1-9][0-9]{0,8}x)+)(i|u|f|bf)(8|16|32|64)(E[0-9A-Z]+)?$")
           .match(StringRef(claim.copy).trim(), &parts))
    return makeError("--copy takes a shape and an element type of 8 to 64 "
                     "bits, such as 64x64xi16; found '{0}'",
                     claim.copy);
  Coordinates shape;
  for (StringRef size : llvm::split(parts[1].drop_back(), 'x'))
    size.getAsInteger(10, shape.emplace_back());
  unsigned elementBits = 0;
  parts[4].getAsInteger(10, elementBits);
  return Specification::ofPermutedCopy(shape, elementBits, claim.axisOrder);
}

} // namespace

Error addSetting(ptx::CheckOptions &options, StringRef option, StringRef text) {
  if (int64_t integer = 0;
      option == "arguments" &&
      !text.trim().getAsInteger(text.contains_insensitive("0x") ? 0 : 10,
                                integer)) {
    options.integers.push_back(integer);
    return Error::success();
  }
  auto [parameter, value] = text.split('=');
  if (parameter.trim().empty() || value.trim().empty())
    return makeError("--{} takes PARAMETER=VALUE, as in 4=1024; found '{}'",
                     option, text);
  auto &settings = option == "box"    ? options.boxes
                   : option == "size" ? options.sizes
                                      : options.arguments;
  settings.push_back({parameter.trim().str(), value.trim().str()});
  return Error::success();
}

Judgement check(StringRef ptx, StringRef name, const CheckClaim &claim,
                const ptx::CheckOptions &options) {
  auto inFile = [&](Expected<Verdict> verdict) {
    Judgement judgement = Judgement::of(std::move(verdict));
    if (judgement.status == Judgement::Status::Invalid)
      judgement.message.insert(0, formatted("{}: error: ", name));
    if (judgement.status == Judgement::Status::Refuted &&
        judgement.findings.empty())
      judgement.findings = {
          {judgement.fault, judgement.message, judgement.witness}};
    return judgement;
  };
  if (claim.isEmpty())
    return inFile(ptx::checkKernel(ptx, options));
  if (!claim.copy.empty()) {
    Expected<Specification> copy = parseCopy(claim);
    return copy ? inFile(ptx::checkCopy(ptx, *copy, options))
                : Judgement::of(copy.takeError());
  }
  // The PTX says what it needs of the GPU, so this one allows any types.
  Expected<Transfer> transfer =
      parseTransfer(claim.source, claim.destination, defaultTarget().name);
  return transfer ? inFile(ptx::checkTestKernel(ptx, *transfer, options))
                  : Judgement::of(transfer.takeError());
}

} // namespace relayout
