#include "relayout/verify/ptx/Reader.h"

#include "relayout/core/program/ProgramValidation.h"
#include "relayout/verify/ptx/Interpreter.h"

#include "llvm/Support/MathExtras.h"

namespace relayout::ptx {
namespace {

/// Bounds the threads times the CTAs times the values of the parameters.
constexpr uint64_t maxTableSize = 1U << 20;
constexpr uint64_t maxResultBytes = 1U << 16;

Expected<Program> emptyProgram(const Launch &launch) {
  uint64_t threads = 1;
  for (uint64_t size : launch.threads)
    threads = llvm::SaturatingMultiply(threads, size);
  if (launch.threads.size() > 3 || !threads || threads > 1024 ||
      threads % warpSize)
    return makeError("a CTA must have 1 to 32 whole warps, along at most three "
                     "axes; this has {0} threads",
                     threads);
  if (launch.target->isAmd())
    return makeError("{0} runs no PTX", launch.target->name);
  Program program{.target = launch.target,
                  .threads = unsigned(threads),
                  .group = launch.group,
                  .ctas = launch.ctas,
                  .parameters = launch.parameters};
  if (Error error = validate(program))
    return error;

  uint64_t size = threads * launch.ctas;
  for (ParameterRange range : launch.parameters)
    size = llvm::SaturatingMultiply<uint64_t>(size, countValues(range));
  if (size > maxTableSize || (size != threads && !llvm::isPowerOf2_64(size)))
    return makeError("threads times CTAs times the places of a view must be a "
                     "power of two, up to 2^20");
  for (Argument argument : launch.arguments)
    if (argument.kind == Argument::Kind::Parameter &&
        argument.value >= launch.parameters.size())
      return makeError("an argument names a parameter that has no range");
  return program;
}

/// A load or a guarded collective can be at fault though nothing uses it.
void removeUnusedArithmetic(Program &program) {
  size_t outputs = program.outputs.size();
  auto ignore = [](auto) {};
  for (const Instruction &instruction : program.instructions)
    if (instruction.guard || std::holds_alternative<op::Load>(instruction.op))
      visitValues(instruction,
                  {ignore, [&](Word word) { program.outputs.push_back(word); },
                   ignore, ignore});
  removeDeadCode(program);
  program.outputs.resize(outputs);
}

} // namespace

Expected<Function> parse(StringRef text, StringRef name) {
  return parseFunction(text, name, Interpreter::isModelled);
}

Expected<Reading> read(const Function &function, const Launch &launch) {
  Expected<Program> program = emptyProgram(launch);
  if (!program)
    return program.takeError();
  if (!function.results.empty() && (function.results.size() > 1 ||
                                    function.results[0].bytes > maxResultBytes))
    return makeError("a function may have one result, of at most 64 KiB");

  Reading reading{std::move(*program)};
  Interpreter interpreter(function, launch, reading.program);
  if (Error error = interpreter.run().moveInto(reading.sharedBytes))
    return error;
  removeUnusedArithmetic(reading.program);
  if (Error error = validate(reading.program))
    return error;

  const auto &computed = interpreter.programWriter().computedWords();
  for (const Instruction &instruction : reading.program.instructions)
    if (const auto *filler = std::get_if<op::Filler>(&instruction.op))
      if (auto found = computed.find(uint32_t(filler->result));
          found != computed.end()) {
        reading.computation = function.statements[found->second].place();
        break;
      }
  return reading;
}

} // namespace relayout::ptx
