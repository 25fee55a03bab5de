// Decodes what a thread or a warp computes.

#include "relayout/verify/ptx/decode/Decoder.h"

#include "llvm/ADT/StringExtras.h"

namespace relayout::ptx {

/// Whether each result is a function of the thread's own sources, and nothing
/// else happens. Most have forms on integers too, which are followed exactly.
static bool isPlainArithmetic(StringRef mnemonic) {
  static constexpr StringRef names =
      "abs add addc bmsk copysign cos createpolicy cvt div dp2a dp4a ex2 fma "
      "fns lg2 mad mad24 madc max "
      "min mul neg rcp rsqrt sad set setp sin slct sqrt sub subc szext tanh "
      "testp vabsdiff vabsdiff2 "
      "vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin "
      "vmin2 vmin4 vset vset2 vset4 "
      "vshl vshr vsub vsub2 vsub4";
  return llvm::is_contained(llvm::split(names, ' '), mnemonic);
}

void Decoder::arithmetic() {
  const Operation *operation = findOperation(statement->opcode());
  if (!operation || statement->mnemonic == "join" ||
      statement->mnemonic == "upper")
    return opaque();
  modifiers->takeAll();
  expectOperands(operation->operands.size() + 1);
  bool isConversion = operation->meaning == Operation::Meaning::Convert;
  SmallVector<Slot, 4> sources;
  for (auto [number, type] : llvm::enumerate(operation->operands))
    sources.push_back(source(operand(number + 1), type, isConversion));
  emit(action::Compute{operation},
       result(operand(0), operation->result, isConversion), sources);
}

void Decoder::opaque() {
  StringRef mnemonic = statement->mnemonic;
  require(isPlainArithmetic(mnemonic) && countOperands() > 0);
  modifiers->takeAll();
  size_t numResults = 1 + statement->hasSecondResult;
  ArrayRef<Operand> all = statement->operands;
  SmallVector<Slot> sources = anySources(all.drop_front(numResults));
  SmallVector<Slot> results = anyResults(all.take_front(numResults));

  // The carry flag is a register like any other (9.7.2).
  if (!frame->carry.isRegister())
    frame->carry = temporary(1);
  if (llvm::is_contained({"addc", "subc", "madc"}, mnemonic))
    sources.push_back(frame->carry);
  if (llvm::is_contained(statement->modifiers, ".cc"))
    results.push_back(frame->carry);
  bool commutes =
      llvm::is_contained({"add", "mul", "fma", "min", "max"}, mnemonic) &&
      sources.size() > 1 && sources[0].bits == sources[1].bits;
  emit(action::Opaque{.commutes = commutes}, results, sources);
}

void Decoder::matrixMultiply() {
  take({".sync", ".aligned"});
  modifiers->takeAll();
  expectOperands(4, 12);
  SmallVector<Slot> sources =
      anySources(ArrayRef(statement->operands).drop_front());
  emit(action::Opaque{action::Opaque::Lanes}, anyResults(operand(0)), sources)
      .gathering = Gathering::Warp;
}

void Decoder::multiplyAdd() {
  const Operation *multiply =
      findOperation("mul" + statement->opcode().substr(3));
  if (!multiply)
    return opaque();
  modifiers->takeAll();
  expectOperands(4);
  Type type = multiply->result;
  Slot product = computed(*multiply, {source(1, multiply->operands[0]),
                                      source(2, multiply->operands[1])});
  emit(action::Compute{&operationNamed("add", type.bits)},
       result(operand(0), type), {product, source(3, type)});
}

void Decoder::compare() {
  static constexpr StringRef floatTests[] = {
      ".lt",  ".eq",  ".le",  ".gt",  ".ne",  ".ge",  ".num",
      ".nan", ".ltu", ".equ", ".leu", ".gtu", ".neu", ".geu"};
  static constexpr StringRef joins[] = {".and", ".or", ".xor"};
  std::optional<unsigned> join = modifiers->takeOneOf(joins);
  std::string spelling = "setp";
  for (StringRef modifier : statement->modifiers)
    if (!join || modifier != joins[*join])
      spelling += modifier;
  size_t first = 1 + statement->hasSecondResult;

  Slot holds;
  if (const Operation *test = findOperation(spelling)) {
    SmallVector<Slot, 2> sources{source(first, test->operands[0]),
                                 source(first + 1, test->operands[1])};
    modifiers->takeAll();
    if (first == 1 && !join) {
      expectOperands(3);
      emit(action::Compute{test}, result(operand(0), predicateType), sources);
      return;
    }
    holds = computed(*test, sources);
  } else {
    // Each test's position, from 1, is its set of outcomes.
    std::optional<unsigned> floatTest = modifiers->takeOneOf(floatTests);
    std::optional<unsigned> width = modifiers->takeOneOf({".f32", ".f64"});
    if (!floatTest || !width || !modifiers->empty())
      return opaque();
    Type type{Type::Float, 32U << *width};
    SmallVector<Slot, 2> sources{source(first, type), source(first + 1, type)};
    holds = temporary(1);
    emit(action::Opaque{.floatOutcomes = uint8_t(*floatTest + 1)}, holds,
         sources)
        .guard = constant(1, 1);
  }

  expectOperands(first + 2 + join.has_value());
  // Either result may be the guard, or the third source.
  const Operation &combine =
      operationNamed(joins[join.value_or(0)].drop_front(), 1);
  Slot other = join ? source(first + 2, predicateType) : constant(1, 1);
  Slot values[] = {
      computed(combine, {holds, other}),
      computed(combine, {computed(operationNamed("not.pred"), holds), other})};
  if (guard.isRegister())
    guard = computed(operationNamed("and.pred"), {guard, constant(1, 1)});
  for (size_t number = 0; number < first; ++number)
    emit(action::Copy{}, result(operand(number), predicateType),
         values[number]);
}

void Decoder::select() {
  Type type = takeType();
  expectOperands(4);
  emit(action::Select{}, result(operand(0), type),
       {source(1, type), source(2, type), source(3, predicateType)});
}

Slot Decoder::pack(ArrayRef<Operand> parts, unsigned bits) {
  if (parts.size() == 1)
    return source(parts[0], {Type::Untyped, bits});
  size_t half = parts.size() / 2;
  return computed(operationNamed("join", bits),
                  {pack(parts.take_front(half), bits / 2),
                   pack(parts.drop_front(half), bits / 2)});
}

void Decoder::unpack(Slot whole, ArrayRef<Operand> parts) {
  if (parts.size() == 1) {
    emit(action::Copy{}, result(parts[0], {Type::Untyped, whole.bits}), whole);
    return;
  }
  size_t half = parts.size() / 2;
  unpack(
      computed(conversion({Type::Unsigned, whole.bits}, whole.bits / 2), whole),
      parts.take_front(half));
  unpack(computed(operationNamed("upper", whole.bits), whole),
         parts.drop_front(half));
}

void Decoder::move() {
  Type type = takeType();
  expectOperands(2);
  ArrayRef<Operand> to = partsOf(operand(0)), from = partsOf(operand(1));
  if (to.size() == 1 && from.size() == 1) {
    emit(action::Copy{}, result(to[0], type), source(from[0], type));
    return;
  }
  size_t parts = std::max(to.size(), from.size());
  require(type.kind == Type::Untyped && to.size() * from.size() == parts &&
          (parts == 2 || parts == 4) && type.bits / parts >= 8);
  unpack(pack(from, type.bits), to);
}

void Decoder::convertAddress() {
  bool toGeneric = !modifiers->take(".to");
  StateSpace space = takeSpace();
  require(space != StateSpace::Generic && modifiers->take(".u64"));
  expectOperands(2);
  emit(action::ConvertAddress{space, toGeneric}, result(operand(0), u64Type),
       source(1, u64Type));
}

void Decoder::testSpace() {
  expectOperands(2);
  emit(action::TestSpace{takeSpace()}, result(operand(0), predicateType),
       source(1, u64Type));
}

void Decoder::mapAddress() {
  bool isGeneric = !modifiers->take(".shared::cluster");
  Type type = takeType();
  expectOperands(3);
  require(type.kind == Type::Unsigned && type.bits >= 32);
  emit(action::MapAddress{isGeneric}, result(operand(0), type),
       {source(1, type), source(2)});
}

void Decoder::shuffle() {
  std::optional<unsigned> mode =
      modifiers->takeOneOf({".up", ".down", ".bfly", ".idx"});
  require(mode.has_value());
  take({".sync", ".b32"});
  size_t first = 1 + statement->hasSecondResult;
  expectOperands(first + 4);
  SmallVector<Slot, 2> results{result(operand(0), {})};
  if (statement->hasSecondResult)
    results.push_back(result(operand(1), predicateType));
  emit(action::Shuffle{ShuffleMode(*mode)}, results,
       {source(first, {}), source(first + 1), source(first + 2),
        source(first + 3)})
      .gathering = Gathering::Members;
}

void Decoder::moveMatrix() {
  take({".sync", ".aligned", ".m8n8", ".trans", ".b16"});
  expectOperands(2);
  emit(action::Transpose{}, result(operand(0), {}), source(1, {})).gathering =
      Gathering::Warp;
}

void Decoder::vote() {
  std::optional<unsigned> kind =
      modifiers->takeOneOf({".all", ".any", ".uni", ".ballot"});
  require(kind.has_value());
  take({".sync"});
  Type type = takeType();
  require(type.bits == (*kind == action::Vote::Ballot ? 32 : 1));
  expectOperands(3);
  emit(action::Vote{action::Vote::Kind(*kind)}, result(operand(0), type),
       {source(1, predicateType), source(2)})
      .gathering = Gathering::Members;
}

void Decoder::reduce() {
  take({".sync"});
  modifiers->takeAll();
  expectOperands(3);
  std::string spelling =
      llvm::join(ArrayRef(statement->modifiers).drop_front(), "");
  const Operation *fold = findOperation(StringRef(spelling).ltrim('.'));
  require(!fold || (fold->operands.size() == 2 && fold->result.bits == 32 &&
                    fold->operands[0].bits == 32 && !fold->undefined));
  Action action = action::Opaque{action::Opaque::Warp};
  if (fold)
    action = action::Vote{action::Vote::Fold, fold};
  emit(action, result(operand(0), {}), {source(1, {}), source(2)}).gathering =
      Gathering::Members;
}

void Decoder::match() {
  take({".any", ".sync"});
  Type type = takeType();
  expectOperands(3);
  emit(action::Vote{action::Vote::MatchAny}, result(operand(0), {}),
       {source(1, type), source(2)})
      .gathering = Gathering::Members;
}

void Decoder::elect() {
  take({".sync"});
  expectOperands(3);
  emit(action::Elect{},
       {result(operand(0), u32Type), result(operand(1), predicateType)},
       source(2))
      .gathering = Gathering::Members;
}

void Decoder::activeMask() {
  take({".b32"});
  expectOperands(1);
  emit(action::ActiveMask{}, result(operand(0), {}));
}

} // namespace relayout::ptx
