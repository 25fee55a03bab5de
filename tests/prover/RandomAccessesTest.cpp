// Accesses and barriers in no order that a planner would choose. Every thread
// holds the same words, so that a fair share of such Programs is correct.

#include "Judging.h"

#include "relayout/verify/simulator/Simulator.h"

#include <map>
#include <random>

namespace relayout::test {
namespace {

std::string randomProgram(std::mt19937 &random) {
  auto among = [&](std::initializer_list<const char *> choices) {
    return std::string(choices.begin()[random() % choices.size()]);
  };
  std::string text = R"(threads 64
    ctas 2
    scratch 1024
    alignment 16
    entry cta
    exit cta
    w0 = input 0
    w1 = input 1
    w2 = undefined
    i0 = mul $t, $4
    i1 = xor i0, $4
    i2 = and i0, $128
    i3 = mul $t, $12
    i4 = urem i3, $256
    i5 = cta_id
    i6 = eq $t, $35
    i7 = ult $t, $20
    store shared vector 4 [i0 + 0] w0
    store shared vector 4 [i0 + 256] w0
    barrier cta
  )";
  unsigned last = 0;
  for (unsigned step = 3, end = 5 + random() % 8; step < end; ++step) {
    std::string address = " [" + among({"i0", "i0", "i0", "i1", "i2", "i4"}) +
                          " + " + among({"0", "0", "0", "128", "256", "384"}) +
                          "] ";
    std::string guard = among({"", "", "", "if i2", "if i5", "if i6", "if i7"});
    unsigned kind = random() % 8;
    if (kind < 3) {
      std::string bytes = among({"4", "4", "2"});
      text += formatted("store shared vector {0}{1}{2} {3}", bytes, address,
                        among({"w0", "w0", "w0", "w1", "w2"}), guard);
    } else if (kind < 5) {
      text += formatted("w{0} = load shared vector 4{1}else w{2} {3}", step,
                        address, last, guard.empty() ? "if $1" : guard);
      last = step;
    } else {
      text += among({"barrier cta", "barrier warp", "barrier warp",
                     "barrier cta if i5", "barrier warp if i2"});
    }
    text += "\n";
  }
  return text + "outputs w" + std::to_string(last) + ", w1";
}

TEST(RandomAccesses, TheSimulatorAgrees) {
  TensorType type = inRegisters(32, {{1}, {0, 0, 0, 0, 0}, {0}, {0}});
  Specification same = transfer(type, type);
  std::mt19937 random(1);
  std::map<Fault, unsigned> counts;
  for (unsigned round = 0; round < 300; ++round) {
    std::string text = randomProgram(random);
    Program program = programOf(text);
    Verdict expected = llvm::cantFail(simulate(program, same));
    Verdict found =
        llvm::cantFail(prove(program, same, {.solvers = &solvers()}));
    ++counts[found.fault];
    ASSERT_EQ(found.status, expected.status) << text;
    // Of several faults they may name different ones, but a race outranks this.
    if (expected.fault == Fault::Race)
      ASSERT_NE(found.fault, Fault::WrongValue) << text;
  }
  for (Fault fault :
       {Fault::None, Fault::WrongValue, Fault::UnwrittenRead, Fault::Race})
    EXPECT_GT(counts[fault], 0U) << int(fault);
  EXPECT_GT(counts[Fault::None], 50U);
}

} // namespace
} // namespace relayout::test
