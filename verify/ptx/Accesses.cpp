// The Interpreter's loads and stores.

#include "relayout/verify/ptx/Interpreter.h"

#include "relayout/core/GF2.h"
#include "relayout/core/program/ProgramValidation.h"

#include "llvm/Support/MathExtras.h"

namespace relayout::ptx {

/// No GPU gives a CTA more.
constexpr uint32_t maxSharedBytes = 227 * 1024;
/// Moves an address out of every buffer, and keeps its alignment.
constexpr uint32_t outOfBounds = 0x8000'0000;

static ArrayRef<Operand> registersOf(const Operand &operand) {
  return operand.kind == Operand::List ? ArrayRef(operand.items) : operand;
}

// The static arrays come first. All unsized arrays name the dynamic memory.
void Interpreter::layOutSharedVariables() {
  dynamicShared.alignment = launch.sharedAlignment;
  program.sharedAlignment = 16;
  uint64_t end = 0;
  for (const Variable &variable : function.sharedVariables) {
    const Region *region = &dynamicShared;
    if (variable.unsized) {
      dynamicShared.alignment =
          std::max(dynamicShared.alignment, variable.alignment);
    } else {
      end = llvm::alignTo(end, 16);
      region = &staticShared.emplace_back(
          Region{Space::Shared, variable.alignment, uint32_t(end),
                 uint32_t(variable.bytes)});
      end += std::min<uint64_t>(variable.bytes, maxScratchBytes);
    }
    if (!sharedVariables.try_emplace(variable.name, region).second)
      refuse("the shared variable " + variable.name + " is declared twice");
  }
  if (end + launch.sharedBytes.value_or(0) > maxScratchBytes / 2)
    refuse("no GPU has this much shared memory");
  dynamicShared.start = llvm::alignTo(end, 16);
  if (end)
    dynamicShared.bytes = launch.sharedBytes.value_or(maxSharedBytes);
}

Interpreter::Window Interpreter::takeWindow(Modifiers &modifiers) {
  if (modifiers.take(".global"))
    return Window::Global;
  if (modifiers.takeOneOf({".shared", ".shared::cta"}))
    return Window::Cta;
  return modifiers.take(".shared::cluster") ? Window::Cluster : Window::Generic;
}

Access Interpreter::locate(const Operand &address, Window window,
                           AccessKind kind, unsigned bytes) {
  Operand base{address.kind, address.id, 0, address.name};
  unsigned width = base.kind == Operand::Register ? registerBits[base.id] : 64;
  Number pointer = readNumber(base, width);
  const Region *region = pointer.region;
  // A global address is its own generic address; a shared one is not.
  bool namesShared = window == Window::Cta || window == Window::Cluster;
  bool inSpace = region && !namesShared;
  if (region && region->space == Space::Shared)
    inSpace = pointer.generic
                  ? window == Window::Generic
                  : namesShared && (!pointer.cta || window == Window::Cluster);
  if (!address.bracketed || !inSpace) {
    refuse("has an address that is not within a known buffer of its space");
    return {};
  }

  bool isMatrix = kind != AccessKind::Vector;
  unsigned size = isMatrix ? 16 : bytes;
  // The Program has one alignment, so that of the worst aligned array counts.
  if (region->alignment < size)
    program.sharedAlignment =
        std::min<uint64_t>(program.sharedAlignment, region->alignment);
  uint64_t limit = region->bytes.value_or(outOfBounds);
  Table addresses = tabulate([&](unsigned thread) -> uint32_t {
    uint64_t offset = pointer.table[thread] + address.number;
    if (namesShared)
      offset = uint32_t(offset);
    if (!active[thread] || (isMatrix && thread % warpSize >= 2 * bytes))
      return region->start + offset;
    if (offset >= limit || offset + size > limit)
      return offset | outOfBounds;
    if (region == &dynamicShared && offset + size <= maxSharedBytes)
      dynamicBytesTouched =
          std::max<uint32_t>(dynamicBytesTouched, offset + size);
    return region->start + offset;
  });
  auto [index, offset] = writer.address(addresses);
  Access access{region->space, kind, uint8_t(bytes), index, offset};
  if (pointer.cta)
    access.cta = writer.index(*pointer.cta);
  return access;
}

AccessWords Interpreter::pack(Transferred data) {
  SmallVector<Data, 4> words((data.bytes() + 3) / 4);
  unsigned width = data.type.bits;
  for (auto [number, source] : llvm::enumerate(data.registers)) {
    Data bits = dataOf(read(source, width), width);
    for (unsigned bit = 0; bit < width; bit += 8) {
      unsigned at = number * width + bit;
      copyBits(bits, bit, words[at / 32], at % 32, 8);
    }
  }
  AccessWords values;
  for (const Data &word : words)
    values.push_back(writer.word(word, 0, lowMask(std::min(data.bytes(), 4U))));
  return values;
}

void Interpreter::transfer(bool isLoad, const Access &access,
                           Transferred data) {
  if (arrived.anyCommon(active))
    refuse("lies between the arrival at a cluster barrier and the wait, which "
           "is not modelled");
  if (!refusal.empty())
    return;
  if (!isLoad)
    return writer.append(op::Store{access, pack(data)}, active);
  if (access.space == Space::Output)
    return refuse("reads the output, which is not modelled");

  op::Load load{.access = access};
  while (load.results.size() < access.words())
    load.results.push_back(writer.newWord());
  writer.append(load, active);
  unsigned width = data.type.bits;
  for (auto [number, result] : llvm::enumerate(data.registers)) {
    Data bits;
    for (unsigned bit = 0; bit < width; bit += 8) {
      unsigned at = number * width + bit;
      copyBits(dataOf(load.results[at / 32]), at % 32, bits, bit, 8);
    }
    write(result, bits, data.type);
  }
}

void Interpreter::loadOrStore(Modifiers &modifiers) {
  // Caching does not change what is read. Volatile accesses race like others.
  while (modifiers.takeOneOf({".weak", ".volatile", ".nc", ".ca", ".cg", ".cs",
                              ".lu", ".cv", ".wb", ".wt", ".L1::evict_normal",
                              ".L1::evict_unchanged", ".L1::evict_first",
                              ".L1::evict_last", ".L1::no_allocate", ".L2::64B",
                              ".L2::128B", ".L2::256B"}))
    ;
  bool isLoad = statement->mnemonic == "ld";
  bool isParameter =
      modifiers.takeOneOf({".param", ".param::entry", ".param::func"})
          .has_value();
  Window window = takeWindow(modifiers);
  std::optional<unsigned> vector = modifiers.takeOneOf({".v2", ".v4"});
  std::optional<Type> type = modifiers.takeType();
  if (!type || type->bits < 8 || !modifiers.empty())
    return refuse();
  if (!hasOperands(2))
    return;

  const Operand &address = operand(isLoad ? 1 : 0);
  Transferred data{*type, registersOf(operand(isLoad ? 0 : 1))};
  if (data.registers.size() != (vector ? 2U << *vector : 1) ||
      data.bytes() > 16)
    return refuse();
  if (isParameter)
    return isLoad ? loadParameter(address, data) : storeResult(address, data);
  transfer(isLoad, locate(address, window, AccessKind::Vector, data.bytes()),
           data);
}

void Interpreter::loadOrStoreMatrix(Modifiers &modifiers) {
  std::optional<unsigned> count = modifiers.takeOneOf({".x1", ".x2", ".x4"});
  bool isLoad = statement->mnemonic == "ldmatrix";
  AccessKind kind = modifiers.take(".trans") ? AccessKind::TransposedMatrix
                                             : AccessKind::Matrix;
  bool ofBytes = kind == AccessKind::TransposedMatrix && modifiers.take(".b8");
  if (ofBytes)
    kind = AccessKind::TransposedByteMatrix;
  bool hasShape = ofBytes ? modifiers.take(isLoad ? ".m16n16" : ".m16n8")
                          : modifiers.take(".m8n8") && modifiers.take(".b16");
  Window window = takeWindow(modifiers);
  if (!count || !hasShape || window == Window::Cluster ||
      !modifiers.take(".sync") || !modifiers.take(".aligned"))
    return refuse();
  if (!hasOperands(2))
    return;

  Transferred data{u32Type, registersOf(operand(isLoad ? 0 : 1))};
  if (data.registers.size() != (ofBytes && isLoad ? 2U : 1U) << *count)
    return refuse("has the wrong number of registers for its matrices");
  // There, the lanes past the last row must give valid addresses too.
  if (function.isForTuring && data.bytes() < 16)
    return refuse("is modelled on sm_75 only as .x4");
  Access access = locate(operand(isLoad ? 1 : 0), window, kind, data.bytes());
  if (access.space != Space::Shared || access.cta)
    refuse("needs an address in its own CTA's shared memory");
  transfer(isLoad, access, data);
}

void Interpreter::loadParameter(const Operand &address, Transferred data) {
  auto parameter =
      llvm::find_if(function.parameters, [&](const Variable &each) {
        return each.name == address.name;
      });
  if (parameter == function.parameters.end() || parameter->bytes > 8 ||
      address.number >= parameter->bytes ||
      address.number + data.bytes() > parameter->bytes)
    return refuse("reads what is no scalar parameter of this function");
  size_t position = parameter - function.parameters.begin();
  Argument argument = position < launch.arguments.size()
                          ? launch.arguments[position]
                          : Argument();

  Type whole{Type::Untyped, unsigned(parameter->bytes * 8)};
  Value value = filledWith(computedBit(), whole.bits);
  switch (argument.kind) {
  case Argument::Kind::Unknown:
    break;
  case Argument::Kind::Integer:
    value = Number{extend(argument.value, whole)};
    break;
  case Argument::Kind::InputPointer:
  case Argument::Kind::OutputPointer:
    if (whole.bits != 64)
      return refuse("reads a parameter that should be a 64-bit pointer");
    value = Number{0, argument.kind == Argument::Kind::InputPointer ? &input
                                                                    : &output};
    break;
  case Argument::Kind::SharedPointer:
    value = Number{0, &dynamicShared};
    break;
  case Argument::Kind::InputWord: {
    op::Input word{writer.newWord(), unsigned(argument.value)};
    writer.append(word);
    value = dataOf(word.result);
    break;
  }
  case Argument::Kind::Parameter: {
    unsigned stride = program.threads * program.ctas;
    for (ParameterRange earlier :
         ArrayRef(program.parameters).take_front(argument.value))
      stride *= countValues(earlier);
    ParameterRange range = program.parameters[argument.value];
    value = Number{tabulate([&](unsigned thread) {
      return thread / stride % countValues(range) * range.alignment;
    })};
  }
  }

  for (auto [number, result] : llvm::enumerate(data.registers)) {
    unsigned shift = address.number * 8 + number * data.type.bits;
    Operation shiftDown{Operation::Family::Move,
                        whole,
                        {whole},
                        [shift](const Integers &x) { return x[0] >> shift; }};
    write(
        result,
        resize(shift ? apply(shiftDown, value) : value, whole, data.type.bits),
        data.type);
  }
}

void Interpreter::storeResult(const Operand &address, Transferred data) {
  size_t firstId = function.registerBits.size();
  size_t words = registers.size() - firstId;
  if (!words || address.name != function.results[0].name ||
      address.number % 4 || data.bytes() % 4 ||
      address.number / 4 + data.bytes() / 4 > words)
    return refuse("stores what are no whole words of this function's result");
  for (auto [number, word] : llvm::enumerate(pack(data)))
    writeRegister(firstId + address.number / 4 + number, dataOf(word));
}

} // namespace relayout::ptx
