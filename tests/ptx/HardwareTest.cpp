// The reader, the simulator and the Z3 encoding, against what a GPU did. The
// record is written by tests/gpu/instructions.py. Each test is a copy that is
// right only if the checker's result equals the GPU's in every thread.
// RELAYOUT_HARDWARE_RECORD may name another record, with more programs.

#include "Checking.h"

#include "relayout/core/program/ProgramText.h"
#include "relayout/verify/simulator/Simulator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <gtest/gtest.h>

namespace relayout::tests {
namespace {

using Numbers = std::vector<std::optional<uint64_t>>;

Numbers numbersOf(const llvm::json::Value &list) {
  Numbers numbers;
  for (StringRef text : llvm::split(*list.getAsString(), ' '))
    numbers.push_back(text == "-" ? std::nullopt
                                  : std::optional<uint64_t>(
                                        std::stoull(text.str(), nullptr, 16)));
  return numbers;
}

class Hardware : public testing::Test {
protected:
  const llvm::json::Object &section(StringRef name) const {
    return *record.getAsObject()->getObject(name);
  }

  /// PTX that gives the register `name` its value in each thread.
  static std::string assign(StringRef name,
                            ArrayRef<std::optional<uint64_t>> values) {
    std::string text;
    for (auto [thread, value] : llvm::enumerate(values))
      text += formatted("setp.eq.u32 %q, %me, {0}; @%q mov.b{1} %{2}, {3};\n",
                        thread, name.ends_with("d") ? 64 : 32, name, *value);
    return text;
  }

  /// Loads 16 bytes a thread into %x0 to %x3, runs `snippet`, stores them if %p
  /// holds after `comparison`, and ends with `rest`.
  std::string outcome(unsigned threads, StringRef snippet,
                      const std::string &comparison,
                      const std::string &rest = "") {
    std::string text = ".entry k(.param .u64 in, .param .u64 out) { "
                       ".reg .b64 %from, %to, %wanted;";
    text += *record.getAsObject()->getString("declarations");
    text += "ld.param.u64 %from, [in]; mad.wide.u32 %from, %me, 16, %from;"
            "ld.global.v4.b32 {%x0, %x1, %x2, %x3}, [%from];\n";
    for (const auto &[name, values] : section("operands"))
      text += assign(name, numbersOf(values));
    text += *record.getAsObject()->getString("prologue");
    text += snippet.str() + comparison +
            "ld.param.u64 %to, [out]; mad.wide.u32 %t64, %me, 16, %to;"
            "@%p st.global.v4.b32 [%t64], {%x0, %x1, %x2, %x3};" +
            rest + "}";
    auto copy = Specification::ofCopy({threads, 16}, 8);
    ptx::CheckOptions options{.threads = {threads}, .simulate = true};
    return testsReaderAlone ? describe(ptx::checkCopy(text, copy, options))
                            : copyOutcome(text, copy, {.threads = {threads}});
  }

  bool isRefusal(StringRef result) const {
    return testsReaderAlone &&
           (result.contains("is neither whole bytes of the tensor") ||
            result.contains("overflows on the most negative number"));
  }

  /// These return how many snippets of a section were not refused.
  unsigned checkIntegers(StringRef name);
  unsigned checkData(StringRef name);

  /// The reader may then refuse what it cannot follow, and the simulator alone
  /// judges: Z3 takes seconds over each table of random addresses.
  bool testsReaderAlone = false;
  const char *otherRecord = std::getenv("RELAYOUT_HARDWARE_RECORD");
  llvm::json::Value record = llvm::cantFail(llvm::json::parse(
      otherRecord ? readFile(otherRecord) : readData("instructions.json")));
};

unsigned Hardware::checkIntegers(StringRef name) {
  unsigned read = 0;
  for (const auto &[snippet, results] : section(name)) {
    std::string result =
        outcome(64, snippet,
                assign("wanted", numbersOf(results)) +
                    "cvt.u64.u32 %t64, %r; xor.b64 %rd, %rd, %t64;"
                    "setp.eq.u64 %p, %rd, %wanted;");
    if (isRefusal(result))
      continue;
    EXPECT_EQ(result, "proved") << snippet.str();
    ++read;
  }
  return read;
}

TEST_F(Hardware, IntegerInstructions) {
  EXPECT_GT(checkIntegers("integers"), 100U);
}

/// Puts byte `byte` of the result in %t.
std::string extractByte(unsigned byte) {
  return formatted("shr.b32 %t, %y{0}, {1};", byte / 4, byte % 4 * 8);
}

// Each byte of the result is stored over the input byte that the GPU found it
// to be. Any other content makes that a race.
unsigned Hardware::checkData(StringRef name) {
  unsigned read = 0;
  for (const auto &[snippet, list] : section(name)) {
    SCOPED_TRACE(snippet.str());
    Numbers sources = numbersOf(list);
    unsigned bytes = sources.size() / 32;
    std::string stores;
    for (unsigned byte = 0; byte < bytes; ++byte) {
      Numbers places;
      for (unsigned lane = 0; lane < 32; ++lane)
        places.emplace_back(sources[lane * bytes + byte].value_or(UINT64_MAX));
      stores += assign("wanted", places) + extractByte(byte) +
                "setp.ge.s64 %q, %wanted, 0; add.s64 %t64, %to, %wanted;"
                "@%q st.global.b8 [%t64], %t;";
    }
    std::string always = "setp.eq.u32 %p, 0, 0;";
    std::string result = outcome(32, snippet, always, stores);
    if (isRefusal(result))
      continue;
    EXPECT_EQ(result, "proved");
    ++read;

    // A byte that was none of the input must be no element. Each takes a proof.
    unsigned budget = 8;
    for (size_t at = 0; at < sources.size() && budget; ++at) {
      if (sources[at])
        continue;
      --budget;
      result = outcome(32, snippet, always,
                       extractByte(at % bytes) +
                           formatted("bar.sync 0; setp.eq.u32 %q, %me, {0};"
                                     "@%q st.global.b8 [%to], %t;",
                                     at / bytes));
      if (!isRefusal(result))
        EXPECT_HAS(result, "found no element");
    }
  }
  return read;
}

TEST_F(Hardware, DataMovement) { EXPECT_GT(checkData("data"), 30U); }

TEST_F(Hardware, RandomPrograms) {
  testsReaderAlone = true;
  unsigned onIntegers = checkIntegers("integer programs");
  unsigned onData = checkData("data programs");
  EXPECT_GT(onIntegers, section("integer programs").size() * 3 / 4);
  EXPECT_GT(onData, section("data programs").size() * 3 / 4);
  llvm::outs() << onIntegers + onData << " programs read in full\n";
}

// The reader evaluates integers itself, so the Program's operators are tested
// directly. A thread's address is right only if its result is the GPU's.
TEST_F(Hardware, ProgramOperators) {
  const std::pair<StringRef, StringRef> operators[] = {
      {"add", "add.s32 %r, %a, %b;"},
      {"sub", "sub.s32 %r, %a, %b;"},
      {"mul", "mul.lo.s32 %r, %a, %b;"},
      {"udiv", "div.u32 %r, %a, %b;"},
      {"urem", "rem.u32 %r, %a, %b;"},
      {"and", "and.b32 %r, %a, %b;"},
      {"or", "or.b32 %r, %a, %b;"},
      {"xor", "xor.b32 %r, %a, %b;"},
      {"shl", "shl.b32 %r, %a, %n;"},
      {"lshr", "shr.u32 %r, %a, %n;"},
      {"ashr", "shr.s32 %r, %a, %n;"},
      {"eq", "setp.eq.s32 %p, %a, %b; selp.b32 %r, 1, 0, %p;"},
      {"ne", "setp.ne.s32 %p, %a, %b; selp.b32 %r, 1, 0, %p;"},
      {"ult", "setp.lt.u32 %p, %a, %b; selp.b32 %r, 1, 0, %p;"},
      {"slt", "setp.lt.s32 %p, %a, %b; selp.b32 %r, 1, 0, %p;"}};
  for (auto [name, snippet] : operators) {
    std::string text = "threads 64\ni0 = thread_id\n";
    unsigned last = 0;
    auto define = [&](const std::string &op) {
      text += formatted("i{0} = {1}\n", ++last, op);
      return last;
    };
    auto table = [&](const llvm::json::Value *list) {
      std::vector<unsigned> level;
      for (std::optional<uint64_t> value : numbersOf(*list))
        level.push_back(define(formatted("constant {0}", uint32_t(*value))));
      for (unsigned half = 32; half; half /= 2) {
        unsigned bit = define(
            formatted("and i0, i{0}", define(formatted("constant {0}", half))));
        for (unsigned low = 0; low < half; ++low)
          level[low] = define(formatted("select i{0}, i{1}, i{2}", bit,
                                        level[low + half], level[low]));
      }
      return level[0];
    };
    unsigned left = table(section("operands").get("ad"));
    unsigned right =
        table(section("operands").get(snippet.contains("%n") ? "n" : "bd"));
    unsigned wanted = table(section("integers").get(snippet));
    unsigned result = define(formatted("{0} i{1}, i{2}", name, left, right));
    unsigned address = define(formatted(
        "xor i0, i{0}", define(formatted("xor i{0}, i{1}", result, wanted))));
    text += formatted("w0 = load input vector 1 [i0 + 0]\n"
                      "store output vector 1 [i{0} + 0] w0",
                      address);

    Program program = llvm::cantFail(parseProgram(text));
    auto copy = Specification::ofCopy({64}, 8);
    EXPECT_EQ(describe(simulate(program, copy)), "proved") << name.str();
    EXPECT_EQ(describe(prove(program, copy, {.solvers = &solvers()})), "proved")
        << name.str();
  }
}

} // namespace
} // namespace relayout::tests
