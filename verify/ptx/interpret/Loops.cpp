// Covers every iteration of a loop that is long, or whose end depends on data.
//
//     for (i = 0; i < n; ++i) { s[i % 2][tid] = x; barrier; x = s[i % 2][tid ^
//     1]; }
//
// The first iterations are run as they are, until the shared addresses and the
// barriers' phases repeat: here with a period of 2. A guess is then made at
// what each register holds after any number k of further periods. `i` went up
// by 2 in a period, so it becomes i + 2k, whose low bit is still known. `x`
// becomes unknown. One period is run from there. If each register then fits the
// guess with k + 1, the guess holds for every k; if not, it is weakened, and
// all starts again.
//
// A race takes two accesses, so a second period is run, any number of periods
// after the first. The barriers of those in between are left out, and more
// barriers only ever order more.

#include "relayout/verify/ptx/interpret/Interpreter.h"

#include <ranges>

namespace relayout::ptx {

constexpr unsigned longestWarmUp = 64;
constexpr unsigned longestPeriod = 12;
/// In iterations, and in steps of one thread.
constexpr unsigned longLoop = 12;
constexpr uint64_t longRun = 20'000'000;

struct Interpreter::Watch {
  /// How things stood at the header.
  struct Visit {
    Threads threads;
    std::vector<Value> values;
    uint64_t trace;
    uint64_t synchronisation;
  };
  /// What a register is taken to hold at the start of any later period.
  struct Guess {
    enum Kind : uint8_t { Constant, Stepping, EqualAsBefore, Anything };
    Kind kind;
    PerThread step;
    /// Its value, and its name, at the start of the period being run.
    Value start;
    PerThread name;
  };

  /// The registers that one iteration hands to the next.
  std::vector<uint32_t> carried;
  bool writesMemory = false;
  std::vector<Visit> visits;
  /// Whatever has decided on leaving, since the guesses were made.
  SmallVector<Value> exits;

  /// 0 until the loop is taken to repeat.
  unsigned period = 0;
  unsigned visitsLeft = 0;
  unsigned periodsRun = 0;
  std::vector<Guess> guesses;
  /// Threads with equal classes are in the same iteration.
  PerThread classes;

  Value lastExit() const { return exits.empty() ? known(0) : exits.back(); }

  /// The least number of iterations after which all that is known has repeated.
  unsigned findPeriod(bool ignoresAddresses) const {
    size_t last = visits.size() - 1;
    auto traceOf = [&](size_t visit) {
      return visits[visit].trace - visits[visit - 1].trace;
    };
    for (unsigned length = 1; length <= longestPeriod && 2 * length <= last;
         ++length) {
      bool repeats =
          visits[last].synchronisation == visits[last - length].synchronisation;
      for (unsigned back = 0; back < length && !ignoresAddresses; ++back)
        repeats &= traceOf(last - back) == traceOf(last - back - length);
      if (repeats)
        return length;
    }
    return 0;
  }
};

/// Whether threads that are equal in `first` are equal in `second` too.
static bool keepsEqual(const PerThread &first, const PerThread &second,
                       const Threads &threads) {
  std::map<uint64_t, uint64_t> seen;
  return second.isUniform() ||
         llvm::all_of(threads.set_bits(), [&](unsigned thread) {
           return seen.try_emplace(first[thread], second[thread])
                      .first->second == second[thread];
         });
}

void Interpreter::watchLoopsLeftBy(const Value &predicate, unsigned outside) {
  for (Lap &lap : current.laps) {
    if (flow.contains(lap.loop, outside))
      continue;
    if (!lap.watch)
      lap.watch = std::make_shared<Watch>();
    lap.watch->exits.push_back(predicate);
  }
}

// A loop whose end is known is run to its end, unless the run has grown long.
void Interpreter::watchIfLong(Lap &lap) {
  using enum Lessons::Shortening;
  if (lap.watch || lap.iteration < longLoop || !explorer || !groups.empty() ||
      lessons.shortening == Off)
    return;
  if (lessons.shortening == On) {
    lap.watch = std::make_shared<Watch>();
  } else if (stepsRun * terms.threads > longRun) {
    lessons.shortening = On;
    throw Lessons::Learned();
  }
}

// The first period that was guessed at has covered every later way out.
bool Interpreter::mayLeaveLoop(unsigned outside) const {
  return !lessons.staysInLoops &&
         llvm::none_of(current.laps, [&](const Lap &lap) {
           return lap.watch && lap.watch->periodsRun &&
                  !flow.contains(lap.loop, outside);
         });
}

uint64_t Interpreter::fingerprintOfSynchronisation() const {
  uint64_t hash =
      mix(exited.count(), mix(clusterArrived.count(), clusterOwed.count()));
  for (const auto &[key, mbarrier] : mbarriers)
    for (int64_t field :
         {int64_t((mbarrier.signal.phase - mbarrier.firstPhase) % 2),
          int64_t(mbarrier.isValid), mbarrier.expected, mbarrier.pending,
          mbarrier.bytes})
      hash = mix(hash, field);
  for (const auto &[key, barrier] : namedBarriers)
    hash = mix(hash, barrier.arrived.count());
  for (const llvm::BitVector &columns : tensorColumns)
    hash = mix(hash, columns.count());
  // Other groups must have stood still: nothing is guessed of their registers.
  for (const Group &group :
       ArrayRef(groups).take_front(side ? 0 : groups.size())) {
    uint64_t own = mix(group.position, group.threads.count());
    for (const Lap &lap : group.laps)
      own = mix(own, lap.iteration);
    hash += own;
  }
  return hash;
}

bool Interpreter::observeIteration(Lap &lap) {
  // Groups and sides that have parted each go on with their own copy.
  if (!lap.watch->visits.empty() &&
      lap.watch->visits.back().threads != current.threads && !lap.watch->period)
    lap.watch = std::make_shared<Watch>(Watch{.exits = lap.watch->exits});
  else if (lap.watch.use_count() > 1)
    lap.watch = std::make_shared<Watch>(*lap.watch);
  Watch &watch = *lap.watch;
  step = terms.step = &code.steps[current.position];
  active = current.threads;
  guard = known(1);
  if (watch.period) {
    if (--watch.visitsLeft)
      return true;
    verifyGuesses(lap);
    if (++watch.periodsRun == 2)
      return false;
    generalise(lap);
    return true;
  }

  if (watch.visits.empty()) {
    lessons.hasGuessed = true;
    std::set<uint32_t> written;
    flow.forEachStepOf(lap.loop, [&](const Step &each) {
      for (Slot result : each.results)
        if (result.isRegister() && flow.liveAt(current.position)[result.id])
          written.insert(result.id);
      const auto *transfer = std::get_if<action::Transfer>(&each.action);
      watch.writesMemory |=
          !each.addresses.empty() &&
          (!transfer || transfer->effect != action::Transfer::Load);
    });
    for (uint32_t id = code.registerBits.size();
         watch.writesMemory && id < registers.size(); ++id)
      written.insert(id);
    watch.carried.assign_range(written);
  }
  Watch::Visit &visit = watch.visits.emplace_back(
      active, std::vector<Value>(), trace, fingerprintOfSynchronisation());
  for (uint32_t id : watch.carried)
    visit.values.push_back(read(registers[id], registerBits[id]));

  size_t iterations = watch.visits.size() - 1;
  if (iterations <
      (side ? std::min(lessons.warmUp, longestWarmUp) : lessons.warmUp))
    return true;
  if (lessons.staysInLoops)
    return false;
  watch.period =
      watch.findPeriod(/*ignoresAddresses=*/iterations >= 2 * longestPeriod);
  if (watch.period)
    generalise(lap);
  else if (iterations >= longestWarmUp)
    giveUp("starts a loop whose end is not known, and whose barriers do not "
           "repeat",
           watch.lastExit());
  return true;
}

void Interpreter::generalise(Lap &lap) {
  using Guess = Watch::Guess;
  Watch &watch = *lap.watch;
  bool isFirst = watch.guesses.empty();
  if (isFirst) {
    const Watch::Visit &now = watch.visits.back(),
                       &then = watch.visits.end()[-1 - int(watch.period)];
    for (auto [id, value, earlier] :
         llvm::zip_equal(watch.carried, now.values, then.values)) {
      PerThread step = terms.tabulate([&](unsigned at) {
        return (value.offset[at] - earlier.offset[at]) &
               lowMask(registerBits[id]);
      });
      Guess::Kind kind = value.term != earlier.term ? Guess::EqualAsBefore
                         : step.allOf(active, std::logical_not())
                             ? Guess::Constant
                         : registerBits[id] < 16 ? Guess::EqualAsBefore
                                                 : Guess::Stepping;
      if (unsigned failures = lessons.failedGuesses[{lap.loop, id}])
        kind = failures == 1 ? Guess::EqualAsBefore : Guess::Anything;
      watch.guesses.push_back(
          {isKind(value, Term::Anonymous) ? Guess::Anything : kind, step});
    }
    watch.classes = lessons.divergentLoops.contains(lap.loop)
                        ? terms.tabulate([](unsigned at) { return at; })
                        : terms.nameOf(watch.lastExit());
  }

  // Any number of periods are skipped: at first from the start, then from the
  // period that was just run. Without a bound the second could wrap onto it.
  Value skipped = terms.guess(64, watch.classes);
  if (!isFirst) {
    uint64_t largest = 1;
    for (auto [id, guess] : llvm::zip_equal(watch.carried, watch.guesses))
      if (uint64_t size = std::abs(llvm::SignExtend64(
              guess.step[active.find_first()], registerBits[id]));
          guess.kind == Guess::Stepping && size < (1 << 20))
        largest = std::max(largest, size);
    skipped = compute("and", 64,
                      {skipped, known((1 << 30) / std::bit_ceil(largest) - 1)});
    assumptions.insert("No counter of a loop moves by 2^30 or more.");
  }
  for (auto [id, guess] : llvm::zip_equal(watch.carried, watch.guesses)) {
    unsigned bits = registerBits[id];
    Value value = read(registers[id], bits);
    const Term *root = value.term ? value.term->root : nullptr;
    if (guess.kind == Guess::Stepping)
      value = compute(
          "add", bits,
          {value, compute("mul.lo", bits,
                          {resize(skipped, 64, bits), known(guess.step)})});
    else if (guess.kind == Guess::EqualAsBefore)
      value = terms.guess(
          bits, terms.tabulate([&, name = terms.nameOf(value)](unsigned at) {
            return mix(name[at], watch.classes[at]);
          }),
          root);
    else if (guess.kind == Guess::Anything)
      value = unknownData(bits);
    guess.start = value;
    guess.name = guess.kind == Guess::Anything ? 0 : terms.nameOf(value);
    assign(id, active, value);
  }
  if (watch.writesMemory) {
    contents.forget();
    for (uint32_t &version : std::views::values(globalVersions))
      ++version;
  }
  watch.exits.clear();
  watch.visitsLeft = watch.period;
}

void Interpreter::verifyGuesses(Lap &lap) {
  using Guess = Watch::Guess;
  Watch &watch = *lap.watch;
  bool allHold = true;
  for (auto [id, guess] : llvm::zip_equal(watch.carried, watch.guesses)) {
    Value value = read(registers[id], registerBits[id]);
    bool holds = true;
    if (isKind(value, Term::Anonymous)) {
      holds = guess.kind == Guess::Anything;
    } else if (guess.kind <= Guess::Stepping) {
      PerThread expected =
          terms.nameOf(terms.plus(guess.start, guess.step, registerBits[id]));
      PerThread found = terms.nameOf(value);
      holds = llvm::all_of(active.set_bits(), [&](unsigned at) {
        return found[at] == expected[at];
      });
    } else if (guess.kind == Guess::EqualAsBefore) {
      const Term *root = guess.start.term->root;
      holds = keepsEqual(guess.name, terms.nameOf(value), active) &&
              (!root || (value.term && value.term->root == root));
    }
    if (!holds)
      lessons.failedGuesses[{lap.loop, id}] =
          guess.kind == Guess::EqualAsBefore ? 2 : 1;
    allHold &= holds;
  }
  for (const Value &exit : watch.exits)
    if (allHold && !keepsEqual(watch.classes, terms.nameOf(exit), active))
      allHold = !lessons.divergentLoops.insert(lap.loop).second;
  if (!allHold)
    throw Lessons::Learned();
  if (watch.exits.empty() && lessons.shortening == Lessons::Shortening::On)
    giveUp("starts a loop that seems not to end", known(0));
  if (fingerprintOfSynchronisation() != watch.visits.back().synchronisation ||
      (!side && active != watch.visits.back().threads))
    giveUp("starts a loop whose end is not known, and whose barriers do not "
           "repeat",
           watch.lastExit());
}

} // namespace relayout::ptx
