// Registers, and what a thread or a warp computes in them.

#include "relayout/verify/ptx/interpret/Interpreter.h"

#include "llvm/ADT/StringSwitch.h"

namespace relayout::ptx {

Value Interpreter::read(const Slot &slot) {
  return slot.isRegister() ? read(registers[slot.id], slot.bits)
                           : known(slot.constant);
}

Value Interpreter::read(const Register &held, unsigned bits) {
  for (const Piece &piece : held)
    if (!active.test(piece.threads))
      return piece.value;

  Threads unset = active;
  for (const Piece &piece : held)
    unset.reset(piece.threads);
  std::optional<Value> merged;
  if (unset.any())
    merged = lessons.namesData ? terms.make({.kind = Term::Unset,
                                             .bits = uint8_t(bits),
                                             .dependsOn = OnGuess})
                               : Terms::anonymous();
  for (const Piece &piece : held)
    if (piece.threads.anyCommon(active))
      merged = !merged ? piece.value
                       : terms.choose(known(terms.tabulate([&](unsigned at) {
                                        return piece.threads[at];
                                      })),
                                      piece.value, *merged, bits);
  return *merged;
}

SmallVector<Value, 4> Interpreter::readAll(ArrayRef<Slot> slots) {
  SmallVector<Value, 4> values;
  for (const Slot &slot : slots)
    values.push_back(read(slot));
  return values;
}

void Interpreter::write(const Slot &slot, Value value) {
  if (!slot.isRegister())
    return;
  // Only steps under the same guard read a temporary.
  if (guard.term &&
      !(slot.id < code.temporaries.size() && code.temporaries[slot.id]))
    value = terms.choose(guard, value, read(slot), slot.bits);
  assign(slot.id, active, std::move(value));
}

void Interpreter::assign(uint32_t id, const Threads &threads, Value value) {
  Register &held = registers[id];
  if (side)
    side->changed.try_emplace(id, held);
  if (held.size() == 1 && held[0].threads == threads) {
    held[0].value = std::move(value);
    return;
  }
  llvm::erase_if(
      held, [&](Piece &piece) { return piece.threads.reset(threads).none(); });
  held.push_back({threads, std::move(value)});
}

Value Interpreter::compute(StringRef mnemonic, unsigned bits,
                           ArrayRef<Value> sources) {
  return terms.apply(operationNamed(mnemonic, bits), sources, active);
}

Value Interpreter::resize(const Value &value, unsigned from, unsigned to) {
  if (from == to || isKind(value, Term::Anonymous))
    return value;
  return terms.apply(conversion({Type::Unsigned, from}, to), value, active);
}

Value Interpreter::unknownData(unsigned bits) {
  return lessons.namesData ? terms.unknownInEach(bits) : Terms::anonymous();
}

void Interpreter::perform(const action::Compute &compute) {
  const Operation &operation = *compute.operation;
  SmallVector<Value, 4> sources = readAll(step->sources);
  // A side, or a guard, on data may be one that no thread takes.
  bool isCertain = !side && !guard.term;
  bool isDefined = !operation.undefined || !sources.back().isKnown() ||
                   sources.back().offset.allOf(active, [&](uint64_t last) {
                     return last != operation.undefined->value;
                   });
  if (!isDefined && isCertain && !explorer)
    refuse(operation.undefined->why);
  for (const Value &field :
       ArrayRef(sources).take_back(operation.limitsFields ? 2 : 0))
    if (field.isKnown() &&
        !field.offset.allOf(active, [](uint64_t n) { return n < 256; }))
      refuse("has a position or a length above 255");

  Value result = terms.apply(operation, sources, active);
  if (!isDefined) {
    auto isGood = [&](unsigned at) {
      return sources.back().offset[at] != operation.undefined->value;
    };
    result =
        terms.choose(known(terms.tabulate(isGood)), result,
                     unknownData(operation.result.bits), operation.result.bits);
  }
  if (!result.offset.isUniform() && !active.all() &&
      result.offset.isUniformIn(active) && explorer)
    result.offset = result.offset[active.find_first()];
  write(step->results[0], std::move(result));
}

void Interpreter::perform(const action::Select &) {
  SmallVector<Value, 4> sources = readAll(step->sources);
  if (sources[2].isKnown() && sources[2].offset.isUniformIn(active))
    sources[2] = known(sources[2].offset[active.find_first()]);
  write(step->results[0], terms.choose(sources[2], sources[0], sources[1],
                                       step->results[0].bits));
}

void Interpreter::writeOpaque(action::Opaque::Reach reach,
                              ArrayRef<Value> sources) {
  Value whole = Terms::anonymous();
  const auto *opaque = std::get_if<action::Opaque>(&step->action);
  bool comparesFloats = opaque && opaque->floatOutcomes;
  if (lessons.namesData)
    whole = terms.make(
        {.kind = Term::Opaque,
         .bits = uint8_t(step->results.empty() ? 1 : step->results[0].bits),
         .dependsOn = uint8_t(comparesFloats ? 0 : OnGuess),
         .part = reach,
         .operands = SmallVector<Value, 0>(sources)});
  for (auto [number, result] : llvm::enumerate(step->results))
    write(result, !lessons.namesData || step->results.size() == 1
                      ? whole
                      : terms.make({.kind = Term::Result,
                                    .bits = uint8_t(result.bits),
                                    .tag = uint32_t(number),
                                    .operands = {whole}}));
}

Value Interpreter::clusterPosition(unsigned axis) {
  unsigned count = launch.clustersAlong(axis);
  if (launch.position[axis] || count == 1)
    return known(launch.position[axis].value_or(0));
  if (!clusterPositions[axis].term) {
    llvm::KnownBits bits(32);
    bits.Zero.setBitsFrom(std::bit_width(count - 1));
    clusterPositions[axis] = terms.make({.kind = Term::Input,
                                         .bits = 32,
                                         .dependsOn = uint8_t(OnGridX << axis),
                                         .tag = count,
                                         .knownBits = bits});
  }
  return clusterPositions[axis];
}

std::optional<Value> Interpreter::readCoordinate(StringRef name,
                                                 unsigned axis) {
  auto digit = [&](const Triple &sizes, unsigned unit, unsigned modulus) {
    unsigned stride = std::array{1U, sizes[0], sizes[0] * sizes[1]}[axis];
    return known(terms.tabulate([&](unsigned at) {
      return at / unit % modulus / stride % sizes[axis];
    }));
  };
  Value inCluster = digit(launch.cluster, terms.threadsPerCta, launch.ctas());
  if (name == "%tid")
    return terms.plus(
        digit(launch.threads, 1, terms.threadsPerCta),
        launch.group && axis == 0 ? launch.group->firstWarp * warpSize : 0, 32);
  if (name == "%ntid" && !launch.group)
    return known(launch.threads[axis]);
  if (name == "%cluster_ctaid")
    return inCluster;
  if (name == "%cluster_nctaid")
    return known(launch.cluster[axis]);
  // A device function may run anywhere in a grid.
  if (!llvm::is_contained({"%ctaid", "%nctaid", "%clusterid", "%nclusterid"},
                          name) ||
      !code.entry->isKernel)
    return std::nullopt;
  if (!launch.grid)
    refuse(formatted("reads {}, so the kernel depends on its grid. Give that "
                     "with --grid X,Y,Z",
                     name));
  if (name.starts_with("%n"))
    return known(name == "%nctaid" ? (*launch.grid)[axis]
                                   : launch.clustersAlong(axis));
  if (name == "%clusterid" || launch.cluster[axis] == 1)
    return clusterPosition(axis);
  return terms.plus(
      compute("mul.lo", 32,
              {clusterPosition(axis), known(launch.cluster[axis])}),
      inCluster.offset, 32);
}

// Section 10.
void Interpreter::perform(const action::ReadSpecial &special) {
  auto ofLane = [&](auto function) {
    return known(terms.tabulate(
        [&](unsigned at) { return uint32_t(function(at % warpSize)); }));
  };
  auto [name, component] = special.name.split('.');
  const Slot &result = step->results[0];
  std::optional<Value> value;
  if (size_t axis = StringRef("xyz").find(component);
      component.size() == 1 && axis != StringRef::npos)
    value = readCoordinate(name, axis);
  else if (!component.empty())
    value = std::nullopt;
  else if (name == "%laneid")
    value = ofLane(std::identity());
  else if (name == "WARP_SZ")
    value = known(warpSize);
  else if (name == "%cluster_ctarank")
    value = known(terms.tabulate(
        [&](unsigned at) { return at / terms.threadsPerCta % launch.ctas(); }));
  else if (name == "%cluster_nctarank")
    value = known(launch.ctas());
  else if (name == "%dynamic_smem_size" && launch.sharedBytes &&
           code.entry->isKernel)
    value = known(*launch.sharedBytes);
  else if (unsigned outcomes = llvm::StringSwitch<unsigned>(name)
                                   .Case("%lanemask_lt", 1)
                                   .Case("%lanemask_eq", 2)
                                   .Case("%lanemask_le", 3)
                                   .Case("%lanemask_gt", 4)
                                   .Case("%lanemask_ge", 6)
                                   .Default(0))
    value = ofLane([&](unsigned lane) {
      return (outcomes & 1 ? lowMask(lane) : 0) |
             (outcomes & 2 ? unitVector(lane) : 0) |
             (outcomes & 4 ? ~lowMask(lane + 1) : 0);
    });
  else if (name.starts_with("%clock") || name.starts_with("%globaltimer") ||
           name == "%warpid" || name == "%smid")
    return write(result, unknownData(result.bits));
  else if (name.starts_with("%envreg") ||
           llvm::is_contained(
               {"%nsmid", "%nwarpid", "%gridid", "%total_smem_size"}, name))
    return write(result, terms.unknown(result.bits, 0));
  if (!value || result.bits == 1)
    refuse(formatted("uses {}, which is not declared or not modelled",
                     special.name));
  write(result, resize(*value, 32, result.bits));
}

uint32_t Interpreter::membersOf(unsigned thread, const PerThread &masks) const {
  return masks[thread] &
         active.getData()[thread / 64] >> (thread / warpSize % 2 * warpSize);
}

void Interpreter::perform(const action::Shuffle &shuffle) {
  SmallVector<Value, 4> sources = readAll(step->sources);
  if (explorer && (sources[1].term || sources[2].term))
    return writeOpaque(action::Opaque::Lanes, sources);
  PerThread distance = settle(sources[1]), clamp = settle(sources[2]),
            masks = settle(sources[3]);
  auto sourceOf = [&](unsigned at) {
    return shuffleSource(shuffle.mode, at % warpSize, distance[at], clamp[at]);
  };

  Value value = sources[0];
  if (!isKind(value, Term::Anonymous)) {
    PerThread from = terms.tabulate(
        [&](unsigned at) { return at - at % warpSize + sourceOf(at).lane; });
    value = terms.shuffle(value, from, 32);
    // What is read from a lane that takes no part is undefined.
    PerThread isMember = terms.tabulate([&](unsigned at) {
      return !active[at] || (membersOf(at, masks) >> from[at] % warpSize & 1);
    });
    if (isMember != PerThread(1))
      value = terms.choose(known(isMember), value, read(Register(), 32), 32);
  }
  write(step->results[0], value);
  if (step->results.size() > 1)
    write(step->results[1], known(terms.tabulate([&](unsigned at) {
            return sourceOf(at).inRange;
          })));
}

void Interpreter::perform(const action::Transpose &) {
  write(step->results[0],
        !lessons.namesData
            ? Terms::anonymous()
            : terms.make({.kind = Term::Transpose,
                          .bits = 32,
                          .dependsOn = OnGuess,
                          .part = action::Opaque::Lanes,
                          .operands = {read(step->sources[0])}}));
}

void Interpreter::perform(const action::Vote &vote) {
  using action::Vote;
  PerThread masks = settle(step->sources[1]);
  Value value = read(step->sources[0]);
  if (value.term)
    return writeOpaque(vote.kind == Vote::MatchAny ? action::Opaque::Lanes
                                                   : action::Opaque::Warp,
                       {value, known(masks)});
  write(step->results[0], known(terms.tabulate([&](unsigned at) -> uint64_t {
          uint32_t members = membersOf(at, masks), matching = 0;
          std::optional<uint64_t> folded;
          for (uint32_t rest = members; rest; rest &= rest - 1) {
            uint64_t theirs =
                value.offset[at - at % warpSize + std::countr_zero(rest)];
            matching |=
                theirs == (vote.kind == Vote::MatchAny ? value.offset[at] : 1)
                    ? rest & -rest
                    : 0;
            folded = folded && vote.fold
                         ? vote.fold->evaluate({*folded, theirs})
                         : theirs;
          }
          switch (vote.kind) {
          case Vote::All:
            return matching == members;
          case Vote::Any:
            return matching != 0;
          case Vote::Uniform:
            return matching == members || !matching;
          case Vote::Fold:
            return folded.value_or(0);
          default:
            return matching;
          }
        })));
}

void Interpreter::perform(const action::Elect &) {
  assumptions.insert(
      "elect.sync chooses the lowest lane, as the hardware does.");
  PerThread masks = settle(step->sources[0]);
  PerThread leader = terms.tabulate([&](unsigned at) {
    return std::countr_zero(membersOf(at, masks)) % warpSize;
  });
  write(step->results[0], known(leader));
  write(step->results[1], known(terms.tabulate([&](unsigned at) {
          return leader[at] == at % warpSize;
        })));
}

void Interpreter::perform(const action::ActiveMask &) {
  if (side || guard.term)
    return write(step->results[0], unknownData(32));
  assumptions.insert(
      "activemask finds together all the lanes that have taken the same path.");
  write(step->results[0], known(terms.tabulate([&](unsigned at) {
          return membersOf(at, UINT32_MAX);
        })));
}

} // namespace relayout::ptx
