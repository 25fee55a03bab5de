#include "relayout/fuzz/TextChecks.h"

#include "relayout/core/program/ProgramText.h"
#include "relayout/core/text/DerivedText.h"
#include "relayout/core/text/EncodingText.h"
#include "relayout/core/text/TransferFile.h"
#include "relayout/core/text/TypeText.h"
#include "relayout/core/tma/TileText.h"
#include "relayout/fuzz/Agreement.h"
#include "relayout/lowering/tma/Derivation.h"
#include "relayout/verify/TmaProver.h"
#include "relayout/verify/simulator/Simulator.h"

namespace relayout::fuzz {
namespace {

Error checkRoundTrip(const TensorType &type) {
  std::string text = printType(type);
  Expected<TensorType> reread = parseType(text);
  if (!reread)
    return reread.takeError();
  if (*reread != type)
    return makeError("this type reads back as another:\nrelayout show '{0}'",
                     text);
  return Error::success();
}

Error checkRoundTrip(const Transfer &transfer) {
  return llvm::joinErrors(checkRoundTrip(transfer.source()),
                          checkRoundTrip(transfer.destination()));
}

Error checkEntries(Expected<TransferEntries> entries) {
  if (!entries) {
    llvm::consumeError(entries.takeError());
    return Error::success();
  }
  for (const TransferEntry &entry : *entries) {
    if (entry.transfer.has_value() != entry.error.empty())
      return makeError("{0} must have either a transfer or a reason", entry.id);
    if (!entry.transfer)
      continue;
    if (Error error = checkRoundTrip(*entry.transfer))
      return error;
  }
  return Error::success();
}

/// Whatever TMA plan is derived must be right.
Error checkTile(StringRef text, SolverPool &solvers) {
  std::optional<tma::Tile> tile =
      llvm::expectedToOptional(tma::parseTile(text));
  if (!tile)
    return Error::success();
  tma::Request request =
      tma::withDefaults({.tile = std::move(*tile),
                         .target = &llvm::cantFail(findTarget("sm_100"))});
  std::optional<tma::Plan> plan =
      llvm::expectedToOptional(tma::derive(request));
  if (!plan)
    return Error::success();
  Verdict verdict = orElse(Verdict::Status::Refuted,
                           tma::prove(*plan, request, briefProof(solvers)));
  if (verdict.status != Verdict::Status::Refuted)
    return Error::success();
  return makeError("{0}\nrelayout tma '{1}' --target sm_100", verdict.message,
                   text);
}

/// Today's spelling of a type means what the given one does.
Error checkSpelling(StringRef text) {
  std::optional<std::string> respelled =
      llvm::expectedToOptional(respellType(text));
  if (!respelled)
    return Error::success();
  auto typeOf = [](StringRef spelling) {
    return llvm::expectedToOptional(parseType(spelling));
  };
  if (typeOf(*respelled) != typeOf(text) ||
      llvm::expectedToOptional(respellType(*respelled)) != respelled)
    return makeError("this is respelled as another type, {0}\nrelayout show "
                     "'{1}'",
                     *respelled, text);
  return Error::success();
}

/// An attribute on its own prints as text that reads back.
Error checkEncoding(StringRef text) {
  std::optional<Encoding> encoding =
      llvm::expectedToOptional(parseEncoding(text));
  if (!encoding)
    return Error::success();
  Expected<Encoding> reread = parseEncoding(encoding->str());
  if (!reread)
    return reread.takeError();
  if (reread->str() != encoding->str())
    return makeError("this encoding reads back as another:\n{0}", text);
  return Error::success();
}

Error checkPair(StringRef from, StringRef to, StringRef target) {
  std::optional<Transfer> transfer =
      llvm::expectedToOptional(parseTransfer(from, to, target));
  if (!transfer)
    return Error::success();
  return checkRoundTrip(*transfer);
}

} // namespace

Error checkTypeText(StringRef text, SolverPool &solvers) {
  SmallVector<StringRef, 3> parts;
  text.split(parts, ";\n", 2);
  if (parts.size() == 3)
    return checkPair(parts[0], parts[1], parts[2].trim());
  if (Error error = llvm::joinErrors(checkEncoding(text), checkSpelling(text)))
    return error;
  if (Error error = checkTile(text, solvers))
    return error;
  unsigned warps = 2U << text.size() % 4;
  for (StringRef name : derivationNames())
    if (auto derived = llvm::expectedToOptional(deriveType(text, name, warps)))
      if (Error error = parseType(*derived).takeError())
        return error;
  std::optional<TensorType> type = llvm::expectedToOptional(parseType(text));
  return type ? checkRoundTrip(*type) : Error::success();
}

Error checkTransferFile(StringRef text) {
  const Target *target =
      text.size() % 4 ? nullptr : &llvm::cantFail(findTarget("sm_90"));
  return llvm::joinErrors(checkEntries(readTtgir(text, "input", target)),
                          checkEntries(readJsonLines(text, "input", target)));
}

Error checkProgramText(StringRef text, SolverPool &solvers) {
  std::optional<Program> program = llvm::expectedToOptional(parseProgram(text));
  if (!program)
    return Error::success();
  std::string printed = printProgram(*program);
  Expected<Program> reread = parseProgram(printed);
  if (!reread)
    return reread.takeError();
  if (printProgram(*reread) != printed)
    return makeError("{0}this Program reads back as another", printed);
  auto copy = Specification::ofCopy({64}, 32);
  return bothProve(simulate(*program, copy),
                   prove(*program, copy, briefProof(solvers)), printed)
      .takeError();
}

} // namespace relayout::fuzz
