// Decodes loads, stores, atomics, barriers and fences.

#include "relayout/verify/ptx/decode/Decoder.h"

namespace relayout::ptx {

StateSpace Decoder::takeSpace() {
  using enum StateSpace;
  static constexpr StringRef names[] = {
      ".global", ".const", ".shared",       ".shared::cta", ".shared::cluster",
      ".local",  ".param", ".param::entry", ".param::func"};
  static constexpr StateSpace spaces[] = {Global,    Constant,  Shared,
                                          Shared,    Cluster,   Local,
                                          Parameter, Parameter, Parameter};
  // A copy names its destination's space and then its source's.
  for (StringRef modifier : statement->modifiers)
    if (const StringRef *name = llvm::find(names, modifier);
        name != std::end(names) && modifiers->take(modifier))
      return spaces[name - names];
  return Generic;
}

bool Decoder::takeOrdering() {
  modifiers->takeOneOf({".acquire", ".release", ".acq_rel"});
  modifiers->takeOneOf({".cta", ".cluster", ".gpu", ".sys"});
  return modifiers->take(".relaxed");
}

bool Decoder::releases() const {
  return llvm::is_contained(statement->modifiers, ".release") ||
         llvm::is_contained(statement->modifiers, ".acq_rel");
}

/// Caching does not change what is read. Returns whether a policy is an
/// operand.
bool Decoder::takeCacheHints() {
  bool hasPolicy = modifiers->take(".L2::cache_hint");
  modifiers->takePrefixed(".L1::");
  modifiers->takePrefixed(".L2::");
  while (modifiers->takeOneOf(
      {".weak", ".nc", ".ca", ".cg", ".cs", ".lu", ".cv", ".wb", ".wt"}))
    ;
  return hasPolicy;
}

void Decoder::loadOrStore() {
  bool isLoad = statement->mnemonic != "st";
  if (!isLoad && modifiers->take(".async"))
    return remoteStore();
  bool hasPolicy = takeCacheHints();
  action::Transfer transfer{isLoad ? action::Transfer::Load
                                   : action::Transfer::Store};
  transfer.isVolatile = modifiers->take(".volatile");
  transfer.releases = releases();
  transfer.isAtomic =
      modifiers->takeOneOf({".relaxed", ".acquire", ".release"}).has_value();
  if (transfer.isAtomic)
    takeOrdering();
  StateSpace space = takeSpace();
  std::optional<unsigned> vector = modifiers->takeOneOf({".v2", ".v4", ".v8"});
  Type type = takeType();
  require(modifiers->empty() && type.bits >= 8);
  expectOperands(2 + hasPolicy);

  ArrayRef<Operand> parts = partsOf(operand(isLoad ? 0 : 1));
  size_t bytes = parts.size() * type.bits / 8;
  require(parts.size() == (vector ? 2U << *vector : 1) &&
          bytes <= (space == StateSpace::Global || space == StateSpace::Generic
                        ? 32
                        : 16));
  transfer.bytes = bytes;
  SmallVector<Slot, 4> results, sources;
  for (const Operand &part : parts)
    isLoad ? results.push_back(result(part, type, /*mayBeWider=*/true))
           : sources.push_back(source(part, type, /*mayBeWider=*/true));
  emit(transfer, results, sources, address(isLoad ? 1 : 0, space));
}

void Decoder::loadOrStoreMatrix() {
  std::optional<unsigned> count = modifiers->takeOneOf({".x1", ".x2", ".x4"});
  bool isLoad = statement->mnemonic == "ldmatrix";
  AccessKind kind = modifiers->take(".trans") ? AccessKind::TransposedMatrix
                                              : AccessKind::Matrix;
  bool ofBytes = kind == AccessKind::TransposedMatrix && modifiers->take(".b8");
  if (ofBytes) {
    kind = AccessKind::TransposedByteMatrix;
    take({isLoad ? ".m16n16" : ".m16n8"});
  } else {
    take({".m8n8", ".b16"});
  }
  take({".sync", ".aligned"});
  StateSpace space = takeSpace();
  require(count &&
          (space == StateSpace::Shared || space == StateSpace::Generic));
  expectOperands(2);

  ArrayRef<Operand> parts = partsOf(operand(isLoad ? 0 : 1));
  if (parts.size() != (ofBytes && isLoad ? 2U : 1U) << *count ||
      parts.size() > 4)
    reject("has the wrong number of registers for its matrices");
  SmallVector<Slot, 4> results, sources;
  for (const Operand &part : parts)
    isLoad ? results.push_back(result(part, {}))
           : sources.push_back(source(part, {}));
  emit(action::Transfer{isLoad ? action::Transfer::Load
                               : action::Transfer::Store,
                        kind, uint8_t(4 * parts.size())},
       results, sources, address(isLoad ? 1 : 0, space))
      .gathering = Gathering::Warp;
}

// 9.7.14.4.
void Decoder::loadOrStoreTile() {
  if (modifiers->take(".mma"))
    return matrixMultiply();
  bool isLoad = modifiers->take(".load");
  take({".sync", ".aligned"});
  std::optional<unsigned> matrix =
                              modifiers->takeOneOf({".a", ".b", ".c", ".d"}),
                          byColumns = modifiers->takeOneOf({".row", ".col"});
  std::optional<unsigned> shape = modifiers->takeOneOf(
      {".m16n16k16", ".m8n32k16", ".m32n8k16", ".m16n16k8", ".m8n8k4"});
  std::optional<unsigned> type = modifiers->takeOneOf(
      {".s8", ".u8", ".f16", ".bf16", ".f32", ".tf32", ".s32", ".f64"});
  require((isLoad || modifiers->take(".store")) && matrix && byColumns &&
          shape && type);
  static constexpr std::array<unsigned, 3> shapes[] = {
      {16, 16, 16}, {8, 32, 16}, {32, 8, 16}, {16, 16, 8}, {8, 8, 4}};
  auto [m, n, k] = shapes[*shape];
  unsigned rows = *matrix == 1 ? k : m, columns = *matrix == 0 ? k : n;
  if (*byColumns)
    std::swap(rows, columns);
  expectOperands(2, 3);
  SmallVector<Slot> sources{countOperands() == 3 ? source(2)
                                                 : constant(columns)};
  if (!isLoad)
    sources.append(anySources(operand(1)));
  emit(action::Tile{isLoad, rows, columns,
                    std::array{8U, 8U, 16U, 16U, 32U, 32U, 32U, 64U}[*type]},
       isLoad ? anyResults(operand(0)) : SmallVector<Slot>(), sources,
       address(isLoad, takeSpace()))
      .gathering = Gathering::Warp;
}

static std::optional<unsigned> takeReduction(Modifiers &modifiers) {
  modifiers.take(".noftz");
  return modifiers.takeOneOf({".cas", ".exch", ".and", ".or", ".xor", ".add",
                              ".inc", ".dec", ".min", ".max"});
}

void Decoder::atomic() {
  bool returns = statement->mnemonic == "atom";
  if (!returns && modifiers->take(".async"))
    return remoteStore();
  takeOrdering();
  bool hasPolicy = takeCacheHints();
  StateSpace space = takeSpace();
  std::optional<unsigned> reduction = takeReduction(*modifiers);
  std::optional<unsigned> vector = modifiers->takeOneOf({".v2", ".v4", ".v8"});
  unsigned bytes = takeType().bits / 8 * (vector ? 2U << *vector : 1);
  require(reduction && bytes >= 2 && bytes <= 16);
  expectOperands(2 + returns + (*reduction == 0) + hasPolicy);
  SmallVector<Slot> sources =
      anySources(ArrayRef(statement->operands).drop_front(1 + returns));
  emit(action::Transfer{.effect = action::Transfer::Update,
                        .bytes = uint8_t(bytes),
                        .isAtomic = true,
                        .releases = releases()},
       returns ? anyResults(operand(0)) : SmallVector<Slot>(), sources,
       address(returns, space));
}

void Decoder::remoteStore() {
  take({".mbarrier::complete_tx::bytes"});
  modifiers->take(".weak");
  takeOrdering();
  StateSpace space = takeSpace();
  bool reduces = takeReduction(*modifiers).has_value();
  std::optional<unsigned> vector = modifiers->takeOneOf({".v2", ".v4"});
  unsigned bytes = takeType().bits / 8 * (vector ? 2U << *vector : 1);
  require(bytes >= 4 && bytes <= 16);
  expectOperands(3);
  emit(action::RemoteStore{uint8_t(bytes), reduces}, {}, anySources(operand(1)),
       {address(0, space), address(2, space)});
}

void Decoder::clusterBarrier() {
  std::optional<unsigned> waits = modifiers->takeOneOf({".arrive", ".wait"});
  require(waits.has_value());
  expectOperands(0);
  bool isAligned = modifiers->take(".aligned");
  bool isRelaxed = !*waits && modifiers->take(".relaxed");
  modifiers->take(*waits ? ".acquire" : ".release");
  emit(action::ClusterBarrier{bool(*waits), isRelaxed}).gathering =
      isAligned ? Gathering::LiveWarp : Gathering::None;
}

void Decoder::barrier() {
  using action::CtaBarrier;
  if (modifiers->take(".cluster"))
    return clusterBarrier();
  if (modifiers->take(".warp")) {
    take({".sync"});
    expectOperands(1);
    emit(action::WarpBarrier{}, {}, source(0)).gathering = Gathering::Members;
    return;
  }
  modifiers->take(".cta");
  bool isAligned = modifiers->take(".aligned") || statement->mnemonic == "bar";
  bool reduces = modifiers->take(".red");
  std::optional<unsigned> kind =
      modifiers->takeOneOf({".sync", ".arrive", ".popc", ".and", ".or"});
  require(kind && reduces == (*kind >= CtaBarrier::Count));
  size_t least = reduces ? 3 : 1;
  expectOperands(least + (*kind == CtaBarrier::Arrive), least + 1);

  bool hasCount = countOperands() > least;
  if (hasCount && operand(reduces + 1).kind == Operand::Integer &&
      !operand(reduces + 1).number)
    reject("has a count of no threads");
  SmallVector<Slot, 3> results,
      sources{source(reduces), hasCount ? source(reduces + 1) : constant(0)};
  if (reduces) {
    results.push_back(result(operand(0), takeType()));
    require(results[0].bits == (*kind == CtaBarrier::Count ? 32 : 1));
    sources.push_back(source(countOperands() - 1, predicateType));
  }
  emit(CtaBarrier{CtaBarrier::Kind(*kind), isAligned}, results, sources)
      .gathering = isAligned ? Gathering::LiveWarp : Gathering::None;
}

// 9.7.13.4.
void Decoder::fence() {
  using action::Fence;
  bool acquires = modifiers->take(".acquire"),
       releases = modifiers->take(".release");
  modifiers->takeOneOf({".sc", ".acq_rel"});
  modifiers->takeOneOf({".cta", ".cluster", ".gpu", ".gl", ".sys"});
  unsigned kinds =
      (acquires ? 0 : Fence::Release) | (releases ? 0 : Fence::Acquire);
  if (modifiers->take(".mbarrier_init")) {
    kinds = Fence::MbarrierInit;
  } else if (!modifiers->take(".proxy")) {
  } else if (modifiers->take(".async")) {
    StateSpace space = takeSpace();
    kinds = (space == StateSpace::Global ? 0 : Fence::SharedProxy) |
            (space == StateSpace::Global || space == StateSpace::Generic
                 ? Fence::GlobalProxy
                 : 0);
  } else if (modifiers->take(".tensormap::generic")) {
    if (acquires) {
      expectOperands(2);
      emit(action::AcquireMap{}, {}, {}, address(0, StateSpace::Generic));
      return;
    }
    kinds = 0;
  } else {
    take({".alias"});
    kinds = 0;
  }
  expectOperands(0);
  emit(Fence{kinds});
}

// 9.7.13.15.
void Decoder::mbarrier() {
  using action::Mbarrier;
  Mbarrier action{.isRelaxed = takeOrdering()};
  StateSpace space = takeSpace();
  take({".b64"});
  action.drops = modifiers->take(".arrive_drop");
  if (action.drops || modifiers->take(".arrive")) {
    modifiers->take(".noComplete");
    action.kind = modifiers->take(".expect_tx") ? Mbarrier::ArriveExpecting
                                                : Mbarrier::Arrive;
    expectOperands(action.kind == Mbarrier::Arrive ? 2 : 3, 3);
    emit(action, result(operand(0), u64Type),
         countOperands() == 3 ? source(2) : constant(1), address(1, space));
  } else if (modifiers->takeOneOf({".test_wait", ".try_wait"})) {
    bool byParity = modifiers->take(".parity");
    action.kind = byParity ? Mbarrier::WaitForParity : Mbarrier::WaitForState;
    expectOperands(3, 4);
    emit(action, result(operand(0), predicateType),
         source(2, byParity ? u32Type : u64Type), address(1, space));
  } else {
    static constexpr Mbarrier::Kind kinds[] = {
        Mbarrier::Invalidate, Mbarrier::Init, Mbarrier::ExpectBytes,
        Mbarrier::CompleteBytes};
    std::optional<unsigned> kind =
        modifiers->takeOneOf({".inval", ".init", ".expect_tx", ".complete_tx"});
    require(kind.has_value());
    action.kind = kinds[*kind];
    expectOperands(*kind ? 2 : 1);
    emit(action, {}, *kind ? source(1) : constant(0), address(0, space));
  }
}

} // namespace relayout::ptx
