#include "relayout/verify/ptx/decode/Decoder.h"

#include "relayout/core/GF2.h"

#include "llvm/ADT/StringSwitch.h"

namespace relayout::ptx {

constexpr size_t maxSteps = 1'500'000;
constexpr unsigned maxCallDepth = 64;

void Step::forEachRead(llvm::function_ref<void(uint32_t)> visit) const {
  auto read = [&](Slot slot) {
    if (slot.isRegister())
      visit(slot.id);
  };
  read(guard);
  llvm::for_each(sources, read);
  for (const Address &address : addresses)
    read(address.base);
}

Expected<Code> decode(Module &module, Function &entry) {
  return Decoder(module).run(entry);
}

Decoder::Handler Decoder::findHandler(StringRef mnemonic) {
  return llvm::StringSwitch<Handler>(mnemonic)
      .Case("mov", &Decoder::move)
      .Cases({"ld", "ldu", "st"}, &Decoder::loadOrStore)
      .Cases({"mad", "mad24"}, &Decoder::multiplyAdd)
      .Case("setp", &Decoder::compare)
      .Case("selp", &Decoder::select)
      .Case("cvta", &Decoder::convertAddress)
      .Case("isspacep", &Decoder::testSpace)
      .Case("mapa", &Decoder::mapAddress)
      .Case("mma", &Decoder::matrixMultiply)
      .Case("wmma", &Decoder::loadOrStoreTile)
      .Cases({"ldmatrix", "stmatrix"}, &Decoder::loadOrStoreMatrix)
      .Cases({"atom", "red"}, &Decoder::atomic)
      .Case("shfl", &Decoder::shuffle)
      .Case("movmatrix", &Decoder::moveMatrix)
      .Case("vote", &Decoder::vote)
      .Case("redux", &Decoder::reduce)
      .Case("match", &Decoder::match)
      .Case("elect", &Decoder::elect)
      .Case("activemask", &Decoder::activeMask)
      .Cases({"bar", "barrier"}, &Decoder::barrier)
      .Cases({"fence", "membar"}, &Decoder::fence)
      .Case("mbarrier", &Decoder::mbarrier)
      .Case("cp", &Decoder::copy)
      .Case("tensormap", &Decoder::tensorMap)
      .Case("wgmma", &Decoder::wgmma)
      .Case("tcgen05", &Decoder::tensorCore)
      .Case("bra", &Decoder::branch)
      .Case("brx", &Decoder::indirectBranch)
      .Case("call", &Decoder::call)
      .Cases({"ret", "exit"}, &Decoder::leave)
      .Cases({"trap", "brkpt"}, &Decoder::trap)
      // Hints, and what concerns only other grids or the register file.
      .Cases({".branchtargets", "prefetch", "prefetchu", "applypriority",
              "nanosleep", "pmevent", "griddepcontrol", "setmaxnreg"},
             &Decoder::ignore)
      .Default(&Decoder::arithmetic);
}

Expected<Code> Decoder::run(Function &entry) {
  code = {&module, &entry};
  for (const Variable &variable :
       llvm::concat<Variable>(entry.parameters, entry.results)) {
    commonVariables[&variable] = code.variables.size();
    code.variables.push_back(&variable);
  }
  Frame outermost{&entry};
  decodeFunction(entry, outermost);
  if (!failure.empty())
    return llvm::createStringError(failure);
  static const Statement end{.mnemonic = "ret"};
  statement = entry.statements.empty() ? &end : &entry.statements.back();
  guard = constant(1, 1);
  for (unsigned number : exits)
    code.steps[number].action = action::Branch{{unsigned(code.steps.size())}};
  emit(action::Exit{});
  return std::move(code);
}

void Decoder::decodeFunction(Function &function, Frame &callee) {
  if (Error error = module.parseBody(function)) {
    failure = llvm::toString(std::move(error));
    return;
  }
  callee.firstRegister = code.registerBits.size();
  for (Type type : function.registers)
    code.registerBits.push_back(type.bits);

  std::vector<unsigned> starts;
  for (const Statement &next : function.statements) {
    if (std::max(code.steps.size(), code.registerBits.size()) > maxSteps)
      failure = formatted("with its calls inlined, the kernel is past the "
                          "limit of {} instructions",
                          maxSteps);
    if (!failure.empty())
      return;
    starts.push_back(code.steps.size());
    frame = &callee;
    decodeStatement(next);
  }
  starts.push_back(code.steps.size());
  for (unsigned number : callee.branches)
    for (unsigned &target :
         std::get<action::Branch>(code.steps[number].action).targets)
      target = starts[target];
}

void Decoder::decodeStatement(const Statement &next) {
  statement = &next;
  modifiers.emplace(next);
  widenings.clear();
  guard = constant(1, 1);
  size_t first = code.steps.size();
  try {
    if (next.guard)
      guard = source(*next.guard, predicateType);
    first = code.steps.size();
    Handler handler = findHandler(next.mnemonic);
    (this->*handler)();
    require(modifiers->empty());
    require(!next.hasSecondResult ||
            llvm::is_contained({"setp", "shfl", "elect"}, next.mnemonic));
    for (const Widening &widening : widenings)
      emit(action::Compute{widening.operation}, widening.to, widening.from);
  } catch (Unmodelled &unmodelled) {
    code.steps.resize(first);
    std::erase_if(frame->branches,
                  [&](unsigned number) { return number >= first; });
    emit(action::Refuse{std::move(unmodelled.why)});
  }
}

void Decoder::jump(SmallVector<unsigned, 1> statements,
                   ArrayRef<Slot> sources) {
  frame->branches.push_back(code.steps.size());
  emit(action::Branch{std::move(statements), modifiers->take(".uni")}, {},
       sources);
}

void Decoder::branch() {
  expectOperands(1);
  if (operand(0).kind != Operand::Label)
    reject("names no label of this function");
  jump({operand(0).id});
}

void Decoder::indirectBranch() {
  take({".idx"});
  expectOperands(2);
  ArrayRef<Statement> all = frame->function->statements;
  if (operand(1).kind != Operand::Label || operand(1).id == all.size() ||
      all[operand(1).id].mnemonic != ".branchtargets")
    reject("names no .branchtargets of this function");
  SmallVector<unsigned, 1> targets;
  for (const Operand &label : all[operand(1).id].operands) {
    require(label.kind == Operand::Label);
    targets.push_back(label.id);
  }
  require(!targets.empty());
  jump(std::move(targets), source(0));
}

void Decoder::leave() {
  expectOperands(0);
  if (statement->mnemonic == "ret")
    return jump({unsigned(frame->function->statements.size())});
  if (!code.entry->isKernel)
    reject("does not return to the caller");
  require(modifiers->empty());
  exits.push_back(code.steps.size());
  emit(action::Branch{});
}

void Decoder::trap() { emit(action::Trap{}); }

void Decoder::ignore() {
  modifiers->takeAll();
  emit(action::Nothing{});
}

// The callee's parameters are other names for the caller's variables.
void Decoder::call() {
  modifiers->take(".uni");
  size_t named = operand(0).kind == Operand::List;
  StringRef name = operand(named).name;
  if (operand(named).kind != Operand::Name)
    reject("is an indirect call, which is not modelled");
  auto callee = llvm::find_if(module.functions, [&](const Function &each) {
    return each.name == name;
  });
  if (callee == module.functions.end()) {
    if (name == "__assertfail")
      return trap();
    if (name == "vprintf")
      return ignore();
    reject(formatted("calls {}, which this PTX does not define", name));
  }
  unsigned depth = 0;
  for (Frame *outer = frame; outer; outer = outer->caller)
    if (outer->function == &*callee || ++depth == maxCallDepth)
      reject("is recursive, which is not modelled");

  Frame inner{&*callee, frame};
  auto bind = [&](const std::deque<Variable> &own, ArrayRef<Operand> given) {
    require(own.size() == given.size());
    for (auto [parameter, argument] : llvm::zip(own, given)) {
      if (!argument.variable ||
          argument.variable->space != StateSpace::Parameter ||
          parameter.space != StateSpace::Parameter ||
          argument.variable->bytes != parameter.bytes)
        reject("is modelled only with .param variables of the callee's sizes");
      inner.variables[&parameter] = numberOf(*argument.variable);
    }
  };
  bind(callee->results, named ? partsOf(operand(0)) : ArrayRef<Operand>());
  bind(callee->parameters, countOperands() > named + 1
                               ? partsOf(operand(named + 1))
                               : ArrayRef<Operand>());
  require(modifiers->empty() && !callee->isKernel &&
          !statement->hasSecondResult);

  if (guard.isRegister()) {
    Slot taken = std::exchange(guard, constant(1, 1));
    guard = computed(operationNamed("not.pred"), taken);
    jump({unsigned(statement - frame->function->statements.data()) + 1});
  }
  decodeFunction(*callee, inner);
  frame = inner.caller;
  modifiers->takeAll();
  widenings.clear();
}

void Decoder::expectOperands(size_t least, size_t most) const {
  if (countOperands() < least || countOperands() > std::max(least, most))
    reject(formatted("is modelled only with {} operands", least));
}

const Operand &Decoder::operand(size_t number) const {
  if (number >= countOperands())
    reject("has too few operands");
  return statement->operands[number];
}

unsigned Decoder::immediate(size_t number) const {
  if (operand(number).kind != Operand::Integer ||
      operand(number).number > UINT32_MAX)
    reject(formatted("needs a constant as operand {}", number + 1));
  return operand(number).number;
}

Type Decoder::takeType() {
  std::optional<Type> type = modifiers->takeType();
  require(type.has_value());
  return *type;
}

void Decoder::take(std::initializer_list<StringRef> required) {
  for (StringRef name : required)
    require(modifiers->take(name));
}

ArrayRef<Operand> Decoder::partsOf(const Operand &operand) {
  return operand.kind == Operand::List ? ArrayRef(operand.items) : operand;
}

Slot Decoder::temporary(unsigned bits) {
  code.registerBits.push_back(bits);
  code.temporaries.resize(code.registerBits.size());
  code.temporaries.set(code.registerBits.size() - 1);
  return {uint32_t(code.registerBits.size() - 1), bits};
}

Step &Decoder::emit(Action action, ArrayRef<Slot> results,
                    ArrayRef<Slot> sources, ArrayRef<Address> addresses) {
  Step &step = code.steps.emplace_back(std::move(action), statement, guard);
  step.results.assign(results);
  step.sources.assign(sources);
  step.addresses.assign(addresses);
  return step;
}

// It runs whatever the guard says, so that a guard on unknown data does not
// make an address unknown. Nothing but this statement reads the result.
Slot Decoder::computed(const Operation &operation, ArrayRef<Slot> sources) {
  Slot value = temporary(operation.result.bits);
  emit(action::Compute{&operation}, value, sources).guard = constant(1, 1);
  return value;
}

// 6.1 and 9.4.1. The manual also lets a float instruction chop a wider untyped
// register, but ptxas converts that as if it were an integer.
Slot Decoder::registerOf(const Operand &given, Type type,
                         bool mayBeWider) const {
  if (given.kind == Operand::Register && !given.number && !given.bracketed) {
    Type own = frame->function->registers[given.id];
    bool isFloat = type.kind == Type::Float;
    bool agrees = own.kind == Type::Untyped || type.kind == Type::Untyped ||
                  (own.kind == Type::Float) == isFloat;
    if (agrees && own.bits <= 64 &&
        (own.bits == type.bits ||
         (mayBeWider && own.bits > type.bits && !isFloat)))
      return {frame->firstRegister + given.id, own.bits};
  }
  reject(
      given.kind == Operand::Name
          ? formatted("needs a declared register, but {} is none", given.name)
          : "has an operand of the wrong kind or width");
}

Slot Decoder::source(const Operand &given, Type type, bool mayBeWider) {
  if (given.kind == Operand::List && given.items.size() == 1)
    return source(given.items[0], type, mayBeWider);
  if (given.bracketed ||
      (given.negated && (type.bits != 1 || given.kind != Operand::Register)))
    reject("has an operand of the wrong kind or width");
  bool isFloat = type.kind == Type::Float;
  switch (given.kind) {
  case Operand::Integer:
    if (isFloat && given.number)
      reject("has an integer where a float belongs, which is not modelled");
    return constant(type.bits == 1 ? given.number != 0
                                   : given.number & lowMask(type.bits),
                    type.bits);
  case Operand::Float32:
  case Operand::Float64:
    if (type.bits == (given.kind == Operand::Float32 ? 32 : 64) &&
        (isFloat || type.kind == Type::Untyped))
      return constant(given.number, type.bits);
    [[fallthrough]];
  case Operand::Decimal: {
    // It is converted to the instruction's type, and that is not followed.
    if (!isFloat)
      reject("has a float of another type, which is not modelled");
    Slot converted = temporary(type.bits);
    emit(action::Opaque{}, converted).guard = constant(1, 1);
    return converted;
  }
  case Operand::OfVariable:
    if (type.bits < 32 || isFloat)
      reject("has an operand of the wrong kind or width");
    return computed(operationNamed("add", type.bits),
                    {addressOf(given, type.bits),
                     constant(given.number & lowMask(type.bits), type.bits)});
  case Operand::Name: {
    if (given.number || isFloat)
      reject("has an operand of the wrong kind or width");
    Slot special = temporary(type.bits);
    emit(action::ReadSpecial{given.name}, special).guard = constant(1, 1);
    return special;
  }
  default:
    Slot value = registerOf(given, type, mayBeWider);
    if (value.bits != type.bits)
      return computed(conversion({Type::Unsigned, value.bits}, type.bits),
                      value);
    return given.negated ? computed(operationNamed("not.pred"), value) : value;
  }
}

Slot Decoder::result(const Operand &given, Type type, bool mayBeWider) {
  if (given.kind == Operand::List && given.items.size() == 1)
    return result(given.items[0], type, mayBeWider);
  if (given.kind == Operand::Sink)
    return constant(0, type.bits);
  require(!given.negated);
  Slot target = registerOf(given, type, mayBeWider);
  if (target.bits == type.bits)
    return target;
  widenings.push_back(
      {&conversion(type, target.bits), temporary(type.bits), target});
  return widenings.back().from;
}

SmallVector<Slot> Decoder::anySources(ArrayRef<Operand> operands) {
  SmallVector<Slot> slots;
  for (const Operand &each : operands)
    for (const Operand &part : partsOf(each)) {
      if (part.kind == Operand::Register)
        slots.push_back(source(part, frame->function->registers[part.id]));
      else if (part.kind == Operand::Decimal)
        slots.push_back(source(part, {Type::Float, 64}));
      else if (part.kind <= Operand::Float64)
        slots.push_back(
            constant(part.number, part.kind == Operand::Float32 ? 32 : 64));
      else
        slots.push_back(source(part, u32Type));
    }
  return slots;
}

SmallVector<Slot> Decoder::anyResults(ArrayRef<Operand> operands) {
  SmallVector<Slot> slots;
  for (const Operand &each : operands)
    for (const Operand &part : partsOf(each))
      slots.push_back(result(part, part.kind == Operand::Register
                                       ? frame->function->registers[part.id]
                                       : u32Type));
  return slots;
}

unsigned Decoder::numberOf(const Variable &variable) {
  bool isPrivate = variable.space == StateSpace::Local ||
                   variable.space == StateSpace::Parameter;
  auto &numbers =
      isPrivate && frame->caller ? frame->variables : commonVariables;
  auto [known, isNew] = numbers.try_emplace(&variable, code.variables.size());
  if (isNew)
    code.variables.push_back(&variable);
  return known->second;
}

Slot Decoder::addressOf(const Operand &given, unsigned bits) {
  Slot value = temporary(bits);
  emit(action::AddressOf{numberOf(*given.variable)}, value).guard =
      constant(1, 1);
  return value;
}

Address Decoder::address(size_t number, StateSpace space) {
  Operand given = operand(number);
  if (!given.bracketed || given.negated)
    reject("needs an address in brackets");
  if (given.kind == Operand::Integer)
    return {constant(0, 64), given.number, space};
  if (given.kind == Operand::OfVariable)
    return {addressOf(given, 64), given.number,
            space == StateSpace::Generic ? given.variable->space : space};
  uint64_t offset = std::exchange(given.number, 0);
  given.bracketed = false;
  Slot base = registerOf(given, u32Type, /*mayBeWider=*/true);
  return {base, offset, space};
}

} // namespace relayout::ptx
