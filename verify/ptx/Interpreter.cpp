#include "relayout/verify/ptx/Interpreter.h"

#include "relayout/core/program/ProgramValidation.h"

#include "llvm/ADT/StringSwitch.h"

namespace relayout::ptx {

// Together these stop a loop that never ends within about a second.
constexpr uint64_t maxWork = 1U << 27;
constexpr uint64_t workOfStatement = 1024;

Interpreter::Interpreter(const Function &function, const Launch &launch,
                         Program &program)
    : function(function), launch(launch), program(program), writer(program),
      registerBits(function.registerBits) {
  if (!function.results.empty())
    registerBits.insert(registerBits.end(), function.results[0].bytes / 4, 32);
  registers.resize(registerBits.size());
}

Interpreter::Handler Interpreter::findHandler(StringRef mnemonic) {
  return llvm::StringSwitch<Handler>(mnemonic)
      .Case("mov", &Interpreter::move)
      .Cases({"ld", "st"}, &Interpreter::loadOrStore)
      .Case("mad", &Interpreter::multiplyAdd)
      .Case("setp", &Interpreter::compare)
      .Case("selp", &Interpreter::select)
      .Case("cvta", &Interpreter::convertAddress)
      .Case("mapa", &Interpreter::mapAddress)
      .Cases({"ldmatrix", "stmatrix"}, &Interpreter::loadOrStoreMatrix)
      .Case("shfl", &Interpreter::shuffle)
      .Case("movmatrix", &Interpreter::moveMatrix)
      .Cases({"bar", "barrier"}, &Interpreter::barrier)
      .Case("bra", &Interpreter::branch)
      .Cases({"ret", "exit"}, &Interpreter::leave)
      .Case("trap", &Interpreter::trap)
      .Default(isOperation(mnemonic) ? &Interpreter::compute : nullptr);
}

bool Interpreter::isModelled(StringRef mnemonic) {
  return findHandler(mnemonic) != nullptr;
}

// The threads that are furthest behind go first, so that they catch up with the
// others where paths join. Any order would do: only barriers order accesses.
Expected<uint32_t> Interpreter::run() {
  layOutSharedVariables();
  Threads everyThread(writer.countThreads(), true);
  resume(0, everyThread);
  while (refusal.empty() && !waiting.empty()) {
    auto next = llvm::find_if(waiting, [&](const auto &group) {
      return !mustWait(group.first, group.second);
    });
    auto group =
        waiting.extract(next == waiting.end() ? waiting.begin() : next);
    step(group.key(), std::move(group.mapped()));
  }
  if (arrived.any())
    refuse("ends the run with no wait at a cluster barrier");
  if (!refusal.empty())
    return llvm::createStringError(refusal);

  active = everyThread;
  for (size_t id = function.registerBits.size(); id < registers.size(); ++id)
    program.outputs.push_back(writer.word(dataOf(readRegister(id), 32)));
  uint32_t dynamicBytes = launch.sharedBytes.value_or(dynamicBytesTouched);
  program.scratchBytes = dynamicShared.start + dynamicBytes;
  return dynamicBytes;
}

bool Interpreter::mustWait(unsigned position, const Threads &threads) const {
  const Statement &next = function.statements[position];
  Handler handler = findHandler(next.mnemonic);
  if (llvm::is_contained(next.modifiers, ".cluster"))
    return !hasWholeGroups(threads, program.threads * program.ctas);
  if (handler == &Interpreter::barrier &&
      !llvm::is_contained(next.modifiers, ".warp"))
    return !hasWholeGroups(threads, program.threads);
  return llvm::is_contained(next.modifiers, ".sync") &&
         !hasWholeGroups(threads, warpSize);
}

void Interpreter::resume(unsigned position, const Threads &threads) {
  if (position < function.statements.size() && threads.any())
    waiting[position] |= threads;
}

void Interpreter::step(unsigned position, Threads threads) {
  statement = &function.statements[position];
  writer.setStatement(position, statement->line);
  work += workOfStatement + writer.countThreads() / 16 * (waiting.size() + 1);
  if (work > maxWork || program.instructions.size() > maxProgramSize)
    return refuse("is past the reader's limit of about 100,000 executed "
                  "instructions; is the code that long, or does a loop never "
                  "end?");

  active = threads;
  if (statement->guard) {
    active = where(readInteger(*statement->guard, 1));
    if (llvm::is_contained(statement->modifiers, ".uni"))
      requireUniformGuard(threads);
  }
  fallsThrough = true;
  if (active.any() && refusal.empty()) {
    Handler handler = findHandler(statement->mnemonic);
    Modifiers modifiers(*statement);
    (this->*handler)(modifiers);
    if (!modifiers.empty() ||
        (statement->secondResult && handler != &Interpreter::compare &&
         handler != &Interpreter::shuffle))
      refuse();
  }
  resume(position + 1, fallsThrough ? threads : threads.reset(active));
}

/// `.uni` promises that the `threads` of a warp all go one way.
void Interpreter::requireUniformGuard(Threads threads) {
  threads.reset(active);
  for (unsigned first = 0; first < threads.size(); first += warpSize)
    if (threads.find_first_in(first, first + warpSize) >= 0 &&
        active.find_first_in(first, first + warpSize) >= 0)
      return refuse("diverges within a warp, which .uni forbids");
}

void Interpreter::branch(Modifiers &modifiers) {
  modifiers.take(".uni");
  if (!hasOperands(1))
    return;
  if (operand(0).kind != Operand::Label)
    return refuse("names no label of this function");
  resume(operand(0).id, active);
  fallsThrough = false;
}

void Interpreter::leave(Modifiers &modifiers) {
  modifiers.take(".uni");
  if (!function.isKernel && statement->mnemonic == "exit")
    refuse("does not return to the caller");
  fallsThrough = false;
}

void Interpreter::trap(Modifiers &) { refuse("is reached"); }

void Interpreter::refuse(const llvm::Twine &why) {
  if (refusal.empty())
    refusal = statement ? (statement->place() + " " + why).str() : why.str();
}

bool Interpreter::hasOperands(size_t count) {
  if (statement->operands.size() != count)
    refuse("is modelled only with " + llvm::Twine(count) + " operands");
  return refusal.empty();
}

} // namespace relayout::ptx
