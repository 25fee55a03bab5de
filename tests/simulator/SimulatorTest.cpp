#include "relayout/verify/simulator/Simulator.h"
#include "relayout/core/program/ProgramText.h"
#include "relayout/core/text/TypeText.h"

#include <gtest/gtest.h>

namespace relayout {
namespace {

/// Thread t of 64 holds element t.
constexpr StringRef registers =
    "tensor<64xi32, #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], "
    "warpsPerCTA = [2], order = [0]}>>";
/// Either half of an allocation, with one word of padding between the halves.
constexpr StringRef view =
    "!ttg.memdesc<64xi32, #ttg.padded_shared<[64:+1] {offset = [[1], [2], [4], "
    "[8], [16], [32], [64]], block = []}>, #ttg.shared_memory, mutable, 128>";

/// The addresses of a thread's own word (i2), of its neighbour's in the warp
/// (i3), and of its twin's in the other warp (i5).
constexpr StringRef prologue = R"(threads 64
alignment 16
i0 = thread_id
i1 = constant 4
i2 = mul i0, i1
i3 = xor i2, i1
i4 = constant 128
i5 = xor i2, i4
i6 = and i2, i4
)";

Expected<Verdict> run(const std::string &body, StringRef source = registers,
                      StringRef destination = registers) {
  Transfer transfer =
      llvm::cantFail(parseTransfer(source, destination, "sm_90"));
  return simulate(llvm::cantFail(parseProgram(prologue.str() + body)),
                  Specification::ofTransfer(transfer));
}

/// Of code that has scratch, and whose input w0 is its output.
Fault faultOf(const std::string &body) {
  return llvm::cantFail(run("scratch 256\nentry cta\nexit cta\nw0 = input 0\n"
                            "outputs w0\n" +
                            body))
      .fault;
}

std::string store(const std::string &address, const std::string &word = "w0") {
  return "store shared vector 4 [" + address + " + 0] " + word + "\n";
}
std::string load(const std::string &address, const std::string &word = "w1") {
  return word + " = load shared vector 4 [" + address + " + 0]\n";
}
const std::string ctaBarrier = "barrier cta\n";
const std::string warpBarrier = "barrier warp\n";

TEST(Simulator, NamesTheWrongElement) {
  Verdict verdict =
      llvm::cantFail(run("w0 = input 0\nw1 = shuffle xor w0, i1\noutputs w1"));
  EXPECT_EQ(verdict.message, "thread 0, register 0: expected byte 0 of element "
                             "(0), found byte 0 of element (4)");
}

TEST(Simulator, OrdersAccessesByTheBarriersThatJoinThem) {
  EXPECT_EQ(faultOf(store("i2") + load("i2")), Fault::None);
  EXPECT_EQ(faultOf(store("i2") + load("i3")), Fault::Race);
  EXPECT_EQ(faultOf(store("i2") + warpBarrier + load("i3")), Fault::None);
  EXPECT_EQ(faultOf(store("i2") + warpBarrier + load("i5")), Fault::Race);
  EXPECT_EQ(faultOf(store("i2") + ctaBarrier + load("i5")), Fault::None);
  EXPECT_EQ(faultOf(store("i2") + "barrier warp if i6\n" + load("i3")),
            Fault::Race);
}

TEST(Simulator, RemembersAccessesBehindLaterOnes) {
  std::string shared = store("i2") + ctaBarrier;
  EXPECT_EQ(faultOf(shared + load("i3") + load("i2", "w2") + store("i2")),
            Fault::Race);
  EXPECT_EQ(faultOf(shared + load("i5") + load("i3", "w2") + load("i2", "w3") +
                    warpBarrier + store("i2")),
            Fault::Race);
}

TEST(Simulator, LetsThreadsStoreTheSameElement) {
  std::string first = "w1 = shuffle indexed w0, i4\nw2 = filler 0\n";
  EXPECT_EQ(faultOf(first + store("i6", "w1")), Fault::None);
  EXPECT_EQ(faultOf(first + store("i6", "w0")), Fault::Race);
  EXPECT_EQ(faultOf(first + store("i6", "w2")), Fault::Race);
}

TEST(Simulator, TellsUnwrittenReadsFromRaces) {
  EXPECT_EQ(faultOf(load("i3")), Fault::UnwrittenRead);
  EXPECT_EQ(faultOf(load("i3") + store("i2")), Fault::Race);
}

TEST(Simulator, ChecksAddressesAndCollectives) {
  EXPECT_EQ(faultOf("scratch 255\n" + store("i2")), Fault::OutOfBounds);
  EXPECT_EQ(faultOf("alignment 2\n" + store("i2")), Fault::Misaligned);
  EXPECT_EQ(faultOf(store("i0")), Fault::Misaligned);
  EXPECT_EQ(faultOf("barrier cta if i6"), Fault::Divergence);
  EXPECT_EQ(faultOf("w1 = move_matrix w0 if i0"), Fault::Divergence);
  EXPECT_EQ(faultOf("w1 = move_matrix w0 if i6"), Fault::None);
}

TEST(Simulator, ChecksTheContract) {
  EXPECT_EQ(faultOf("entry warp\n" + store("i2")), Fault::Contract);
  EXPECT_EQ(faultOf("exit none\n" + ctaBarrier + store("i2")), Fault::Contract);
  EXPECT_EQ(faultOf("entry none\nexit none\n" + ctaBarrier + store("i2") +
                    ctaBarrier),
            Fault::None);
}

TEST(Simulator, RunsEveryOriginOfAView) {
  auto storeWithStride = [](const std::string &stride) {
    return llvm::cantFail(
        run("range 64 128\ni7 = parameter 0\ni8 = constant " + stride +
                "\ni9 = add i2, i8\ni10 = select i7, i9, i2\nw0 = input 0\n" +
                store("i10"),
            registers, view));
  };
  EXPECT_TRUE(storeWithStride("260").proved());
  Verdict intoPadding = storeWithStride("256");
  EXPECT_EQ(intoPadding.fault, Fault::OutOfBounds);
  EXPECT_TRUE(intoPadding.message.ends_with("with the view at (64)"));
}

TEST(Simulator, RefusesAProgramForAnotherSpecification) {
  for (const char *body : {"w0 = input 0", "w0 = input 1\noutputs w0",
                           "threads 32\nw0 = input 0\noutputs w0",
                           "w0 = load input vector 4 [i2 + 0]\noutputs w0"})
    EXPECT_TRUE(llvm::errorToBool(run(body).takeError())) << body;
}

} // namespace
} // namespace relayout
