#include "relayout/verify/ptx/Check.h"

#include "relayout/core/syntax/SourceText.h"
#include "relayout/verify/ptx/Reader.h"
#include "relayout/verify/simulator/Simulator.h"

namespace relayout::ptx {
namespace {

using Kind = Argument::Kind;

Expected<Verdict> judge(const Program &program,
                        const Specification &specification,
                        const CheckOptions &options) {
  if (options.observer)
    options.observer(program, specification);
  return options.simulate ? simulate(program, specification)
                          : prove(program, specification, options.proof);
}

/// A refutation that might be due to the reader's ignorance is a refusal.
Expected<Verdict> judge(const Reading &reading,
                        const Specification &specification,
                        const CheckOptions &options) {
  Expected<Verdict> verdict = judge(reading.program, specification, options);
  if (verdict && !reading.computation.empty() &&
      (verdict->fault == Fault::WrongValue || verdict->fault == Fault::Race))
    return makeError("{0} gives a value that is neither whole bytes of the "
                     "tensor nor a known integer, which is not modelled",
                     reading.computation);
  return verdict;
}

std::optional<uint32_t> statedScratch(StringRef text) {
  text = text.split('\n').first;
  text.consume_front(byteOrderMark);
  uint32_t bytes = 0;
  if (!text.consume_front("// scratch ") || text.trim().getAsInteger(10, bytes))
    return std::nullopt;
  return bytes;
}

std::vector<unsigned> padded(std::vector<unsigned> sizes) {
  sizes.resize(3, 1);
  return sizes;
}

struct Kernel {
  Function function;
  Launch launch;
};

/// A kernel whose first parameters are its two pointers.
Expected<Kernel> parseKernel(StringRef text, unsigned ctas,
                             const CheckOptions &options) {
  Function kernel;
  if (Error error = parse(text, options.kernel).moveInto(kernel))
    return error;
  if (!kernel.isKernel || kernel.parameters.size() < 2)
    return makeError("expected a kernel (.entry) whose first two parameters "
                     "are its input and its output");
  if (!kernel.ctas.empty() && padded(kernel.ctas) != padded({ctas}))
    return makeError("the kernel's .reqnctapercluster is not {0}", ctas);
  if (!kernel.threads.empty() && !options.threads.empty() &&
      padded(kernel.threads) != padded(options.threads))
    return makeError("the threads given differ from the kernel's .reqntid");
  Launch launch{.threads =
                    kernel.threads.empty() ? options.threads : kernel.threads,
                .ctas = ctas,
                .arguments = {{Kind::InputPointer}, {Kind::OutputPointer}},
                .sharedBytes = options.sharedBytes ? options.sharedBytes
                                                   : statedScratch(text)};
  return Kernel{std::move(kernel), std::move(launch)};
}

/// Says what a proof took the size of dynamic shared memory to be.
void noteAssumption(Verdict &verdict, const Launch &launch,
                    const Reading &reading) {
  if (verdict.proved() && !launch.sharedBytes && reading.sharedBytes)
    verdict.message =
        formatted("given at least {0} bytes of dynamic shared memory",
                  reading.sharedBytes);
}

const op::Store *asSharedStore(const Instruction &instruction) {
  const auto *store = std::get_if<op::Store>(&instruction.op);
  return store && store->access.space == Space::Shared ? store : nullptr;
}

/// Keeps two bytes, of which every thread of `program` has a replica, in place.
Specification keepingTwoBytes(const Program &program) {
  auto warpBits = uint8_t(std::countr_zero(program.threads) - 5);
  auto blockBits = uint8_t(std::countr_zero(program.ctas));
  BitMatrix columns(1 + 5 + warpBits + blockBits);
  columns.front() = 1;
  TensorType type{{2},
                  8,
                  Layout({{Dim::Register, 1},
                          {Dim::Lane, 5},
                          {Dim::Warp, warpBits},
                          {Dim::Block, blockBits}},
                         {{axis(0), 1}}, std::move(columns))};
  return {Specification::Boundary::Transfer, type, type};
}

/// The shared accesses and barriers of two rounds, as a Program that keeps two
/// bytes. The second round's data is arithmetic on the first's, which a Program
/// cannot say. All that matters to a race is that it differs: so the first
/// round stores copies of one byte, and the second of the other.
Program accessesOfTwoRounds(const Program &kernel, size_t storesOfFirstRound) {
  Program program = kernel;
  // A kernel has no neighbour in its CTA.
  program.entryBarrier = program.exitBarrier = Scope::Cta;
  program.instructions.clear();
  auto append = [&](Op op) { program.instructions.push_back({std::move(op)}); };
  auto constant = [&](uint32_t value) {
    append(op::Constant{Index(program.numIndices), value});
    return Index(program.numIndices++);
  };
  Word both = Word(program.numWords++);
  append(op::Input{both, 0});
  program.outputs = {both};
  Word ofRound[] = {Word(program.numWords++), Word(program.numWords++)};
  append(op::Permute{ofRound[0], both, both, constant(0x0000)});
  append(op::Permute{ofRound[1], both, both, constant(0x1111)});

  size_t stores = 0;
  for (Instruction instruction : kernel.instructions) {
    bool keep = std::visit(
        Overloaded{
            [&](op::Load &op) { return op.access.space == Space::Shared; },
            [&](op::Store &op) {
              if (op.access.space != Space::Shared)
                return false;
              llvm::fill(op.values, ofRound[stores++ >= storesOfFirstRound]);
              return true;
            },
            [](op::Barrier &) { return true; },
            [](op::SwapLanes &) { return false; },
            [](auto &op) {
              return std::is_same_v<decltype(op.result), Index>;
            }},
        instruction.op);
    if (keep)
      program.instructions.push_back(std::move(instruction));
  }
  return program;
}

Expected<Verdict> checkSecondRound(const Function &kernel, Launch launch,
                                   const Reading &first,
                                   const CheckOptions &options) {
  launch.arguments.back().value = 2;
  launch.sharedBytes = first.sharedBytes;
  Expected<Reading> both = read(kernel, launch);
  if (!both)
    return both.takeError();
  if (llvm::none_of(both->program.instructions, asSharedStore))
    return Verdict{Verdict::Status::Proved};

  size_t stores = llvm::count_if(first.program.instructions, asSharedStore);
  Expected<Verdict> verdict = judge(accessesOfTwoRounds(both->program, stores),
                                    keepingTwoBytes(both->program), options);
  if (verdict && !verdict->proved())
    verdict->message = "with two rounds: " + verdict->message;
  return verdict;
}

} // namespace

Expected<Verdict> checkTestKernel(StringRef text, const Transfer &transfer,
                                  const CheckOptions &options) {
  if (transfer.kind() != Transfer::Kind::Convert)
    return makeError("only the test kernel of a conversion can be checked, not "
                     "that of a load or a store");
  Expected<Kernel> parsed = parseKernel(text, transfer.ctas(), options);
  if (!parsed)
    return parsed.takeError();
  auto &[kernel, launch] = *parsed;
  if (options.group && !launch.threads.empty() &&
      launch.threads.front() <
          options.group->firstWarp * 32 + transfer.threads())
    return makeError("the kernel has too few threads along x for the group");
  if (launch.threads.empty() || options.group)
    launch.threads = {transfer.threads()};
  launch.group = options.group;
  launch.arguments.push_back({Kind::Integer, 1});

  Expected<Reading> first = read(kernel, launch);
  if (!first)
    return first.takeError();
  if (first->program.threads != transfer.threads())
    return makeError("the kernel has {0} threads, but the types have {1}",
                     first->program.threads, transfer.threads());
  Expected<Verdict> verdict =
      judge(*first, Specification::ofTestKernel(transfer), options);
  if (!verdict || !verdict->proved())
    return verdict;
  Expected<Verdict> second = checkSecondRound(kernel, launch, *first, options);
  if (second)
    noteAssumption(*second, launch, *first);
  return second;
}

Expected<Verdict> checkCopy(StringRef text, const Specification &specification,
                            const CheckOptions &options) {
  Expected<Kernel> parsed = parseKernel(text, 1, options);
  if (!parsed)
    return parsed.takeError();
  auto &[kernel, launch] = *parsed;
  if (launch.threads.empty())
    return makeError(
        "the kernel has no .reqntid, so its threads must be given");
  for (uint64_t value : options.integers)
    launch.arguments.push_back({Kind::Integer, value});
  if (launch.arguments.size() > kernel.parameters.size())
    return makeError("the kernel has only {0} parameters after its pointers",
                     kernel.parameters.size() - 2);

  Expected<Reading> reading = read(kernel, launch);
  if (!reading)
    return reading.takeError();
  Expected<Verdict> verdict = judge(*reading, specification, options);
  if (verdict)
    noteAssumption(*verdict, launch, *reading);
  return verdict;
}

Expected<Verdict> checkFunction(StringRef text, const Transfer &transfer,
                                const Program &contract,
                                const CheckOptions &options) {
  Expected<Function> function = parse(text, options.kernel);
  if (!function)
    return function.takeError();
  Launch launch{.target = contract.target,
                .threads = {contract.threads},
                .group = contract.group,
                .ctas = contract.ctas,
                .parameters = contract.parameters,
                .sharedBytes = contract.scratchBytes,
                .sharedAlignment = contract.sharedAlignment};
  for (unsigned word = 0; word < transfer.source().wordsPerThread(); ++word)
    launch.arguments.push_back({Kind::InputWord, word});
  launch.arguments.push_back({Kind::SharedPointer});
  for (unsigned axis = 0; axis < contract.parameters.size(); ++axis)
    launch.arguments.push_back({Kind::Parameter, axis});
  if (function->isKernel || !function->sharedVariables.empty() ||
      function->parameters.size() != launch.arguments.size())
    return makeError("expected a device function with {0} parameters and no "
                     "shared memory of its own",
                     launch.arguments.size());

  Expected<Reading> reading = read(*function, launch);
  if (!reading)
    return reading.takeError();
  reading->program.entryBarrier = contract.entryBarrier;
  reading->program.exitBarrier = contract.exitBarrier;
  return judge(*reading, Specification::ofTransfer(transfer), options);
}

} // namespace relayout::ptx
