#include "relayout/fuzz/kernels/RandomKernels.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace relayout::fuzz {

namespace {

// Shared memory is three buffers of 16 bytes a thread, and then the mbarriers.
// %v mixes all that a thread has loaded. %d is a word of input for each thread,
// %u one for them all, and %i counts the iterations of the innermost loop.
constexpr StringRef prologue = R"(.version 8.0
.target sm_90a
.address_size 64
.extern .shared .align 1024 .b8 memory[];
.entry random(.param .u64 in, .param .u64 out) {
.reg .b32 %t, %v, %d, %u, %i, %a, %b, %x, %s, %phase, %n<4>, %f<4>;
.reg .b64 %in, %out, %g;
.reg .pred %p, %first;
mov.u32 %t, %tid.x; mov.u32 %s, memory; mov.u32 %i, 0; mov.u32 %phase, 0;
setp.eq.u32 %first, %t, 0; mad.lo.u32 %v, %t, 0x01010101, 7;
ld.param.u64 %in, [in]; ld.param.u64 %out, [out];
ld.global.b32 %u, [%in+8192]; mad.wide.u32 %g, %t, 4, %in; ld.global.b32 %d, [%g];
)";

class Generator {
public:
  explicit Generator(Choices &choices)
      : choices(choices), threads(64 << choices.below(2)),
        ctas(choices.oneIn(6) ? 2 : 1), bufferBytes(16 * threads),
        dropsOneIn(std::array{0, 30, 12, 5}[choices.below(4)]) {}

  RandomKernel generate() {
    line("add.u32 %b, %s, {}; @%first mbarrier.init.shared.b64 [%b], 1;",
         3 * bufferBytes);
    line("@%first mbarrier.init.shared.b64 [%b+8], 32; @%first "
         "mbarrier.init.shared.b64 [%b+16], {};",
         threads - 32);
    barrier();
    block(0);
    return {formatted("{}{}ret;\n}}\n", prologue, text),
            {.threads = {threads},
             .sharedBytes = 3 * bufferBytes + 24,
             .grid = {3 * ctas},
             .cluster = {ctas}},
            isIntact};
  }

private:
  template <typename... Arguments>
  void line(Format<Arguments...> format, const Arguments &...arguments) {
    text += formatted(format, arguments...) + "\n";
  }
  bool spoils() {
    bool does = dropsOneIn && choices.oneIn(dropsOneIn);
    isIntact &= !does;
    return does;
  }
  /// What is needed for order, and may be left out: always, or in late
  /// iterations.
  void needed(StringRef instruction) {
    if (!spoils())
      line("{}", instruction);
    else if (choices.oneIn(3) && !instruction.contains("cluster"))
      line("setp.{}.u32 %p, %i, {}; @%p {}", choices.oneIn(2) ? "ne" : "lt",
           choices.between(1, 12), instruction);
    else if (choices.oneIn(2))
      line("bar.warp.sync -1;");
  }
  void barrier() {
    needed(ctas > 1 ? "barrier.cluster.arrive; barrier.cluster.wait;"
                    : "bar.sync 0;");
  }
  void fenceAndBarrier() {
    needed("fence.proxy.async;");
    barrier();
  }
  unsigned label() { return labels++; }

  /// Leaves in %a the start of a buffer, which may change with the iteration.
  void buffer() {
    line("rem.u32 %a, %i, {}; mad.lo.u32 %a, %a, {}, %s;",
         choices.between(1, isInOpenLoop ? 2 : 3), bufferBytes);
    if (spoils())
      line("mad.lo.u32 %a, %i, {}, %a;", choices.oneIn(4) ? 2 : 256);
  }
  /// Leaves in %x a number below `threads`: unless `mayRepeat`, each thread's
  /// is another.
  void slot(bool mayRepeat) {
    switch (choices.below(mayRepeat || spoils() ? 7 : 4)) {
    case 0:
      return line("mov.u32 %x, %t;");
    case 1:
      return line("xor.b32 %x, %t, {};", choices.below(threads));
    case 2:
      return line("add.u32 %x, %t, {}; and.b32 %x, %x, {};",
                  isInOpenLoop ? "5" : "%i", threads - 1);
    case 3:
      return line("and.b32 %x, %u, 1; xor.b32 %x, %x, %t;");
    case 4:
      return line("shr.u32 %x, %t, {};", choices.between(1, 6));
    case 5:
      return line("and.b32 %x, %d, {};", threads - 1);
    default:
      return line(
          "mov.u32 %x, %ctaid.x; mul.lo.u32 %x, %x, %t; and.b32 %x, %x, {};",
          threads - 1);
    }
  }
  void address(bool mayRepeat) {
    buffer();
    slot(mayRepeat);
    line("mad.lo.u32 %a, %x, 16, %a;");
  }
  void mixIn() { line("mad.lo.u32 %v, %v, 31, %x;"); }
  /// Sets %p, which differs between threads.
  void condition() {
    if (choices.oneIn(2))
      line("setp.gt.u32 %p, %d, {};", choices.below(3));
    else
      line("setp.lt.u32 %p, %t, {};", choices.between(1, threads));
  }

  void access() {
    unsigned skip = label();
    if (choices.oneIn(3)) {
      condition();
      line("@%p bra L{};", skip);
    }
    unsigned kind = choices.below(7), offset = 4 * choices.below(2);
    if (kind < 5)
      address(/*mayRepeat=*/kind > 0 && kind != 4);
    if (kind == 0)
      line("add.u32 %v, %v, 0x01010101; st.shared.b32 [%a+{}], %v;", offset);
    else if (kind == 1)
      line("st.shared.b32 [%a+{}], {};", offset,
           choices.oneIn(2) ? "%u" : "%x");
    else if (kind == 2)
      line("red.shared.add.u32 [%a+{}], 1;", offset);
    else if (kind == 3)
      line("ld.shared.b32 %x, [%a+{}];", offset);
    else if (kind == 4 && ctas > 1)
      line("mov.u32 %x, %cluster_ctarank; xor.b32 %x, %x, 1; "
           "mapa.shared::cluster.u32 %a, %a, %x;\nst.shared::cluster.b32 [%a], "
           "%v;");
    else if (kind == 4)
      line("st.shared.v2.b32 [%a], {{%v, %t}};");
    if (kind >= 5) {
      slot(/*mayRepeat=*/kind == 6);
      line("mad.wide.u32 %g, %x, 4, %out; {}",
           kind == 5 ? "add.u32 %v, %v, 0x01010101; st.global.b32 [%g], %v;"
                     : "ld.global.b32 %x, [%g];");
    }
    if (kind == 3 || kind == 6)
      mixIn();
    line("L{}:", skip);
    fenceAndBarrier();
  }

  void copy() {
    address(/*mayRepeat=*/false);
    line("mad.wide.u32 %g, %t, 16, %in; cp.async.cg.shared.global [%a], "
         "[%g+{}], 16;",
         4096 * labels++);
    needed("cp.async.commit_group;");
    line("cp.async.wait_group {};", int(spoils()));
    fenceAndBarrier();
  }

  void waitFor(unsigned mbarrier, StringRef parity) {
    unsigned again = label();
    line("L{0}: mbarrier.try_wait.parity.shared.b64 %p, [%b+{1}], {2}; @!%p "
         "bra L{0};",
         again, 8 * mbarrier, parity);
  }

  void loadInBulk() {
    buffer();
    line("@%first mbarrier.arrive.expect_tx.shared.b64 _, [%b], {};",
         bufferBytes + (spoils() && choices.oneIn(2) ? 16 : 0));
    line("@%first "
         "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
         "[%a], [%in+{}], {}, [%b];",
         4096 * labels++, bufferBytes);
    line("and.b32 %x, %phase, 1; xor.b32 %phase, %phase, 1;");
    if (!spoils())
      waitFor(0, "%x");
    barrier();
  }

  void storeInBulk() {
    buffer();
    line("@%first cp.async.bulk.global.shared::cta.bulk_group [%out+4096], "
         "[%a], {};",
         bufferBytes);
    needed("cp.async.bulk.commit_group;");
    needed(spoils() ? "cp.async.bulk.wait_group.read 0;"
                    : "cp.async.bulk.wait_group 0;");
    barrier();
  }

  void multiply() {
    buffer();
    line("bfe.u32 %x, %a, 4, 14; cvt.u64.u32 %g, %x; or.b64 %g, %g, "
         "0x1000080000; wgmma.fence.sync.aligned;");
    line("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {{%f0, %f1, %f2, "
         "%f3}}, %g, %g, 0, 1, 1, 0, 0;");
    line("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned {};",
         int(spoils()));
    barrier();
  }

  /// The first warp fills a buffer and the others read it, twice over.
  void specialise() {
    unsigned consumer = label(), end = label();
    bool isNamed = choices.oneIn(2);
    auto signal = [&](unsigned barrier) {
      if (!spoils())
        isNamed ? line("bar.arrive {}, {};", barrier, threads)
                : line("mbarrier.arrive.shared.b64 _, [%b+{}];", 8 * barrier);
    };
    auto wait = [&](unsigned barrier, unsigned round) {
      if (!spoils())
        isNamed ? line("bar.sync {}, {};", barrier, threads)
                : waitFor(barrier, std::to_string(round));
    };
    buffer();
    line("and.b32 %x, %t, 31; mad.lo.u32 %a, %x, 16, %a; setp.ge.u32 %p, %t, "
         "32; @%p bra L{};",
         consumer);
    for (unsigned round = 0; round < 2; ++round) {
      line("add.u32 %v, %v, 0x01010101; st.shared.b32 [%a], %v;");
      signal(1);
      wait(2, round);
    }
    line("bra L{}; L{}:", end, consumer);
    for (unsigned round = 0; round < 2; ++round) {
      wait(1, round);
      line("ld.shared.b32 %x, [%a];");
      mixIn();
      signal(2);
    }
    line("L{}:", end);
    fenceAndBarrier();
  }

  void loop(unsigned depth) {
    unsigned top = label(), end = label();
    std::string trips =
        choices.oneIn(2) ? "%u" : std::to_string(choices.between(2, 4));
    line("mov.u32 %n{}, %i; mov.u32 %i, 0; setp.eq.u32 %p, {}, 0; @%p bra L{}; "
         "L{}:",
         depth, trips, end, top);
    bool wasInOpenLoop = std::exchange(isInOpenLoop, trips == "%u");
    block(depth + 1 + isInOpenLoop);
    isInOpenLoop = wasInOpenLoop;
    line("add.u32 %i, %i, 1; setp.lt.u32 %p, %i, {}; @%p bra L{}; L{}: mov.u32 "
         "%i, %n{};",
         trips, top, end, depth);
  }

  void branch(unsigned depth) {
    unsigned end = label();
    if (spoils())
      condition();
    else
      line("{} setp.eq.u32 %p, %x, 1;", choices.oneIn(2) || ctas > 1
                                            ? "and.b32 %x, %u, 1;"
                                            : "mov.u32 %x, %ctaid.x;");
    line("@%p bra L{};", end);
    block(depth + 1);
    line("L{}:", end);
  }

  void block(unsigned depth) {
    for (unsigned count = choices.between(1, 3); count--;)
      switch (choices.below(depth < 2 ? 12 : 9)) {
      case 4:
        copy();
        break;
      case 5:
        loadInBulk();
        break;
      case 6:
        storeInBulk();
        break;
      case 7:
        threads == 128 ? multiply() : access();
        break;
      case 8:
        specialise();
        break;
      case 9:
        branch(depth);
        break;
      case 10:
      case 11:
        loop(depth);
        break;
      default:
        access();
      }
  }

  Choices &choices;
  unsigned threads, ctas, bufferBytes, dropsOneIn;
  unsigned labels = 1;
  bool isIntact = true;
  /// Whether the innermost loop's end depends on data.
  bool isInOpenLoop = false;
  std::string text;
};

} // namespace

RandomKernel randomKernel(Choices &choices) {
  return Generator(choices).generate();
}

std::string mutateSynchronisation(StringRef text, Choices &choices) {
  static const llvm::Regex orders(
      "^[ \t]*(@!?%[a-z0-9_]+ "
      ")?(bar\\.|fence\\.|[a-z.]*(wait|commit)_group)[^;]*;");
  SmallVector<StringRef, 0> lines;
  text.split(lines, '\n');
  std::vector<size_t> candidates;
  for (auto [number, line] : llvm::enumerate(lines))
    if (orders.match(line))
      candidates.push_back(number);
  if (candidates.empty())
    return text.str();
  size_t chosen = choices.among(candidates);
  std::string line = lines[chosen].str();
  if (size_t end = line.find(';');
      line.contains("wait_group") && choices.oneIn(2))
    line[end - 1] = char('0' + choices.below(6));
  else if (line.contains("bar.sync") && choices.oneIn(3))
    line = "bar.warp.sync -1;";
  else
    line.clear();
  lines[chosen] = line;
  return llvm::join(lines, "\n");
}

} // namespace relayout::fuzz
