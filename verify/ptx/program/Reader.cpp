#include "relayout/verify/ptx/program/Reader.h"

#include "relayout/core/program/ProgramValidation.h"
#include "relayout/verify/ptx/interpret/Interpreter.h"
#include "relayout/verify/ptx/program/ProgramSink.h"

namespace relayout::ptx {

/// Bounds the threads times the CTAs times the values of the parameters.
constexpr uint64_t maxTableSize = 1U << 20;
/// The prover takes no larger buffer.
constexpr size_t maxOutputBytes = 4 << 20;

static Expected<Program> emptyProgram(const Code &code, const Launch &launch) {
  // A kernel's PTX says what it needs of the GPU, so its Program may use
  // anything.
  Program program{.target = code.entry->isKernel
                                ? &llvm::cantFail(findTarget("sm_100"))
                                : launch.target,
                  .threads = launch.threadsPerCta(),
                  .group = launch.group,
                  .ctas = launch.ctas(),
                  .parameters = launch.origins,
                  .sharedAlignment = 16};
  if (Error error = validate(program))
    return error;
  uint64_t size = program.threads * program.ctas;
  for (ParameterRange range : launch.origins)
    size = llvm::SaturatingMultiply<uint64_t>(size, countValues(range));
  if (size > maxTableSize ||
      (size != program.threads && !std::has_single_bit(size)))
    return makeError("threads times CTAs times the places of a view must be a "
                     "power of two, up to 2^20");
  return program;
}

/// A load can be at fault though nothing uses it.
static void removeUnusedArithmetic(Program &program) {
  size_t outputs = program.outputs.size();
  for (const Instruction &instruction : program.instructions)
    if (const auto *load = std::get_if<op::Load>(&instruction.op))
      program.outputs.append_range(load->results);
  removeDeadCode(program);
  program.outputs.resize(outputs);
}

Expected<Reading> read(const Code &code, const Launch &launch,
                       const Buffers &buffers, bool wholeGrid,
                       std::chrono::milliseconds timeout) {
  Reading reading;
  Program &program = reading.program;
  if (Error error = emptyProgram(code, launch).moveInto(program))
    return error;
  Interpreter::Deadline deadline = std::chrono::steady_clock::now() + timeout;
  Flow flow(code);
  ProgramWriter writer(program);
  uint64_t count = wholeGrid && launch.grid ? productOf(*launch.grid) : 1;
  ProgramSink::Grid grid{
      .writers = std::vector<uint32_t>(count > 1 ? maxOutputBytes : 0)};
  std::set<StringRef> assumptions;
  try {
    for (; grid.cta < count; ++grid.cta) {
      Launch placed = launch;
      if (count > 1)
        llvm::copy(launch.clusterNumbered(grid.cta), placed.position.begin());
      if (grid.cta)
        writer.append(op::Barrier{Scope::Cta});
      Terms terms(writer.countThreads(), program.threads,
                  /*placesShared=*/false);
      ProgramSink sink(code, terms, buffers, writer, reading, grid);
      Lessons lessons{.namesData = true};
      Interpreter interpreter(code, flow, placed, terms, sink, nullptr, lessons,
                              deadline);
      interpreter.run();
      for (const Value &word : interpreter.resultWords())
        program.outputs.push_back(
            sink.data.pack(word, 4, code.steps.back()).front());
      reading.sharedBytes = launch.sharedBytes.value_or(reading.sharedBytes);
      program.scratchBytes =
          interpreter.dynamicShared().start + reading.sharedBytes;
      assumptions.merge(interpreter.assumptions);
      if (program.instructions.size() > maxProgramSize ||
          std::chrono::steady_clock::now() > deadline)
        break;
    }
    if (std::chrono::steady_clock::now() > deadline)
      throw Interpreter::TimedOut();
  } catch (Sink::Stuck &stuck) {
    if (stuck.missing)
      return makeError("{}: {}", stuck.why, askFor(code, *stuck.missing));
    return llvm::createStringError(stuck.why);
  } catch (ProgramSink::Refuted &) {
    if (count > 1)
      reading.fault->message.insert(
          0,
          formatted("in CTA ({}): ", listed(launch.clusterNumbered(grid.cta))));
    return reading;
  } catch (Interpreter::TimedOut &) {
    reading.fault = {.message =
                         formatted("no answer within {} ms", timeout.count()),
                     .timedOut = true};
    return reading;
  }
  if (grid.cta < count)
    return makeError(
        "the grid's CTAs together are past the limit of {} instructions",
        maxProgramSize);
  reading.assumptions = {assumptions.begin(), assumptions.end()};
  removeUnusedArithmetic(program);
  if (Error error = validate(program))
    return error;

  for (const Instruction &instruction : program.instructions)
    if (const auto *filler = std::get_if<op::Filler>(&instruction.op))
      if (auto found = writer.computedWords().find(uint32_t(filler->result));
          found != writer.computedWords().end()) {
        reading.computation = code.steps[found->second].statement->place();
        break;
      }
  return reading;
}

} // namespace relayout::ptx
