#include "Judging.h"

#include "relayout/core/program/ProgramText.h"
#include "relayout/verify/simulator/Simulator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <map>

namespace relayout::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

Extent extent(Dim dim, size_t bits) { return {dim, uint8_t(bits)}; }

AssertionResult judge(const Specification &specification,
                      const Program &program, Verdict::Status status,
                      Fault fault, StringRef pattern) {
  Expected<Verdict> verdict =
      prove(program, specification, {.solvers = &solvers()});
  if (!verdict)
    return AssertionFailure() << llvm::toString(verdict.takeError());
  if (verdict->status != status || verdict->fault != fault ||
      (!pattern.empty() && !llvm::Regex(pattern).match(verdict->message)))
    return AssertionFailure()
           << "status " << int(verdict->status) << ", fault "
           << int(verdict->fault) << ": " << verdict->message;
  Expected<Verdict> simulated = simulate(program, specification);
  if (!simulated)
    return AssertionFailure() << llvm::toString(simulated.takeError());
  if (simulated->status != status)
    return AssertionFailure()
           << "the simulator differs: " << simulated->message;
  return AssertionSuccess();
}

} // namespace

TensorType inRegisters(unsigned elementBits, const Bases &bases) {
  BitMatrix columns =
      concat({bases.registers, bases.lanes, bases.warps, bases.blocks});
  unsigned bits = rank(columns);
  return {{int64_t(1) << bits},
          elementBits,
          Layout({extent(Dim::Register, bases.registers.size()),
                  extent(Dim::Lane, bases.lanes.size()),
                  extent(Dim::Warp, bases.warps.size()),
                  extent(Dim::Block, bases.blocks.size())},
                 {extent(axis(0), bits)}, columns)};
}

TensorType inShared(unsigned elementBits, int64_t size, Columns offsets,
                    ArrayRef<Padding> padding) {
  return {{size},
          elementBits,
          Layout({extent(Dim::Offset, offsets.size()), extent(Dim::Block, 0)},
                 {extent(axis(0), rank(offsets))}, BitMatrix(offsets)),
          SmallVector<Padding, 2>(padding)};
}

Specification transfer(TensorType source, TensorType destination) {
  return {Specification::Boundary::Transfer, std::move(source),
          std::move(destination)};
}

Program programOf(StringRef text) {
  std::map<std::string, std::string> names;
  std::string prologue;
  std::string body;
  while (text.contains('$')) {
    auto [before, after] = text.split('$');
    StringRef value = after.take_while(llvm::isAlnum);
    auto [name, isNew] = names.try_emplace(
        value.str(), "i" + std::to_string(1000 + names.size()));
    if (isNew)
      prologue +=
          name->second +
          (value == "t" ? " = thread_id" : " = constant " + value.str()) + "\n";
    body += before.str() + name->second;
    text = after.drop_front(value.size());
  }
  Program program = llvm::cantFail(parseProgram(prologue + body + text.str()));
  for (Instruction &instruction : program.instructions)
    instruction.line -= std::min<unsigned>(instruction.line, names.size());
  return program;
}

std::string replaced(StringRef text, StringRef from, StringRef to) {
  EXPECT_EQ(text.count(from), 1U) << from.str();
  auto [before, after] = text.split(from);
  return (before + to + after).str();
}

SolverPool &solvers() {
  static SolverPool pool;
  return pool;
}

AssertionResult proves(const Specification &specification,
                       const Program &program) {
  return judge(specification, program, Verdict::Status::Proved, Fault::None,
               "");
}

AssertionResult refutes(const Specification &specification,
                        const Program &program, Fault fault,
                        StringRef pattern) {
  return judge(specification, program, Verdict::Status::Refuted, fault,
               pattern);
}

AssertionResult refuses(const Specification &specification,
                        const Program &program, StringRef cause) {
  Expected<Verdict> verdict = prove(program, specification);
  if (verdict)
    return AssertionFailure() << "there is a verdict: " << verdict->message;
  std::string message = llvm::toString(verdict.takeError());
  return AssertionResult(StringRef(message).contains(cause)) << message;
}

} // namespace relayout::test
