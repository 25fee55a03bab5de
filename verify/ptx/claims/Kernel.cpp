#include "relayout/verify/ptx/claims/Kernel.h"

#include "relayout/core/GF2.h"
#include "relayout/core/syntax/SourceText.h"

#include "llvm/ADT/StringExtras.h"

namespace relayout::ptx {

Expected<Kernel> Kernel::parse(StringRef text, StringRef name) {
  Kernel kernel;
  if (Error error = Module::parse(text).moveInto(kernel.module))
    return error;
  Expected<Function &> entry = kernel.module->chooseEntry(name);
  if (!entry)
    return entry.takeError();
  if (Error error = decode(*kernel.module, *entry).moveInto(kernel.code))
    return error;

  // PTX runs on any later GPU too, so an old or unknown one sets no limit.
  Expected<const Target &> target = findTarget(kernel.module->target);
  kernel.launch.target = target && !target->isAmd()
                             ? &*target
                             : &llvm::cantFail(findTarget("sm_100"));
  llvm::consumeError(target.takeError());
  return kernel;
}

static std::optional<uint32_t> statedScratch(StringRef text) {
  text = text.split('\n').first;
  text.consume_front(byteOrderMark);
  uint32_t bytes = 0;
  if (!text.consume_front("// scratch ") || text.trim().getAsInteger(10, bytes))
    return std::nullopt;
  return bytes;
}

/// Sets `sizes` to what is given, or else to what a directive requires.
static Error setSizes(Triple &sizes, StringRef what, ArrayRef<unsigned> given,
                      const Triple &limits, ArrayRef<unsigned> required = {},
                      StringRef directive = {}) {
  auto padded = [](ArrayRef<unsigned> some) {
    Triple all{1, 1, 1};
    llvm::copy(some.take_front(3), all.begin());
    return all;
  };
  if (given.size() > 3 || required.size() > 3)
    return makeError("the {} must have at most three axes", what);
  if (!given.empty() && !required.empty() && padded(given) != padded(required))
    return makeError("the {} must be {}, as the kernel's {} says", what,
                     listed(required, ","), directive);
  sizes = padded(given.empty() ? required : given);
  for (auto [size, limit, axis] : llvm::zip(sizes, limits, StringRef("xyz")))
    if (!size || size > limit)
      return makeError("the {} along {} must be from 1 to {}; found {}", what,
                       axis, limit, size);
  return Error::success();
}

// 11.4 and 11.7, and the limits of every GPU since compute capability 3.0.
Error Kernel::setShape(const CheckOptions &options) {
  const Function &entry = *code.entry;
  if (options.threads.empty() && entry.threads.empty())
    return makeError("the kernel has no .reqntid, so its threads must be "
                     "given, with --threads X,Y,Z");
  if (Error error = setSizes(launch.threads, "threads", options.threads,
                             {1024, 1024, 64}, entry.threads, ".reqntid"))
    return error;
  if (Error error = setSizes(launch.cluster, "cluster", options.cluster,
                             {16, 16, 16}, entry.ctas, ".reqnctapercluster"))
    return error;
  auto limitOf = [](ArrayRef<unsigned> stated, uint64_t otherwise) {
    uint64_t product = 1;
    for (unsigned size : stated)
      product = llvm::SaturatingMultiply<uint64_t>(product, size);
    return stated.empty() ? otherwise : std::min(product, otherwise);
  };
  if (uint64_t limit = limitOf(entry.maxThreads, 1024);
      productOf(launch.threads) > limit)
    return makeError("a CTA of this kernel has at most {} threads{}; found {}",
                     limit, limit < 1024 ? ", by its .maxntid" : "",
                     productOf(launch.threads));
  if (uint64_t limit = limitOf(entry.maxCtas, launch.target->maxCtasPerCluster);
      launch.ctas() > limit)
    return makeError(
        "a cluster of this kernel has at most {} CTAs on {}; found {}", limit,
        launch.target->name, launch.ctas());
  if (options.grid.empty())
    return Error::success();
  if (Error error = setSizes(launch.grid.emplace(), "grid", options.grid,
                             {INT32_MAX, 65535, 65535}))
    return error;
  for (auto [ctas, cluster] : llvm::zip(*launch.grid, launch.cluster))
    if (ctas % cluster)
      return makeError(
          "the grid counts CTAs, and must be a multiple of the cluster, {}",
          listed(launch.cluster, ","));
  return Error::success();
}

Expected<unsigned> Kernel::findParameter(StringRef name) const {
  const std::deque<Variable> &parameters = code.entry->parameters;
  if (unsigned number = 0; !name.getAsInteger(10, number)) {
    if (number >= parameters.size())
      return makeError(
          "there is no parameter {}: the kernel has {}, counted from 0", number,
          parameters.size());
    return number;
  }
  SmallVector<StringRef> names;
  for (const Variable &parameter : parameters)
    names.push_back(parameter.name);
  if (const StringRef *found = llvm::find(names, name); found != names.end())
    return found - names.begin();
  return makeError("there is no parameter '{}'. Give its position from 0, or "
                   "its name in the PTX: {}",
                   name, listed(names));
}

Expected<Field> Kernel::findField(StringRef name) const {
  auto [whole, rest] = name.split('+');
  Expected<unsigned> number = findParameter(whole.trim());
  if (!number)
    return number.takeError();
  uint32_t offset = 0;
  if (name.contains('+') && (rest.trim().getAsInteger(10, offset) ||
                             offset >= code.entry->parameters[*number].bytes))
    return makeError("'{}' names no byte of that parameter, which has {}", name,
                     code.entry->parameters[*number].bytes);
  return Field(*number, offset);
}

/// The bits of a value for `bytes` bytes, if it is a number that fits.
static std::optional<uint64_t> bitsOfNumber(StringRef text, uint64_t bytes,
                                            bool isFloat) {
  // A leading zero means nothing: users do not write octal.
  unsigned radix = text.ltrim('-').starts_with_insensitive("0x") ? 0 : 10;
  if (uint64_t natural = 0;
      (!isFloat || !radix) && !text.getAsInteger(radix, natural))
    return llvm::isUIntN(8 * bytes, natural) ? std::optional(natural)
                                             : std::nullopt;
  if (int64_t negative = 0; !isFloat && !text.getAsInteger(radix, negative))
    return llvm::isIntN(8 * bytes, negative) ? std::optional<uint64_t>(negative)
                                             : std::nullopt;
  if (double real = 0; bytes >= 4 && (isFloat || text.contains('.')) &&
                       llvm::to_float(text, real))
    return bytes == 4 ? std::bit_cast<uint32_t>(float(real))
                      : std::bit_cast<uint64_t>(real);
  return std::nullopt;
}

Error Kernel::setArgument(const Setting &setting) {
  auto [name, width] = StringRef(setting.parameter).split(':');
  Expected<Field> field = findField(name);
  if (!field)
    return field.takeError();
  auto [number, offset] = *field;
  const Variable &parameter = code.entry->parameters[number];
  std::string bytes;
  if (StringRef value = StringRef(setting.value).trim();
      value.consume_front("bytes:")) {
    if (value.size() % 2 || !llvm::tryGetFromHex(value, bytes))
      return makeError("the bytes of parameter {} must be pairs of hex digits",
                       name);
  } else {
    uint64_t size = name.contains('+') ? 4 : parameter.bytes;
    if ((!width.empty() && width.getAsInteger(10, size)) || size - 1 >= 8)
      return makeError(
          "parameter {0} is a structure of {1} bytes. Give a field as "
          "{0}+OFFSET=VALUE, or as {0}+OFFSET:BYTES=VALUE "
          "with 1 to 8 bytes",
          number, parameter.bytes);
    std::optional<uint64_t> bits = bitsOfNumber(value, size, parameter.isFloat);
    if (!bits)
      return makeError(
          "'{}' is no number that fits the {} bits of parameter {}", value,
          8 * size, name);
    for (unsigned byte = 0; byte < size; ++byte)
      bytes += char(*bits >> 8 * byte);
  }
  if (offset + bytes.size() > parameter.bytes)
    return makeError("{} bytes at {} do not fit that parameter, which has {}",
                     bytes.size(), name, parameter.bytes);
  for (auto [position, byte] : llvm::enumerate(bytes))
    if (!launch.argumentBytes.try_emplace({number, offset + position}, byte)
             .second)
      return makeError("parameter {} is given twice", name);
  return Error::success();
}

Error Kernel::setArguments(const CheckOptions &options,
                           ArrayRef<unsigned> pointers) {
  std::vector<Setting> settings;
  for (auto [number, parameter] : llvm::enumerate(code.entry->parameters))
    if (settings.size() < options.integers.size() &&
        !(pointers.empty() ? parameter.bytes >= 8
                           : llvm::is_contained(pointers, number)))
      settings.push_back({std::to_string(number),
                          std::to_string(options.integers[settings.size()])});
  if (settings.size() < options.integers.size())
    return makeError("the kernel has only {} parameters besides its pointers",
                     settings.size());
  for (const Setting &setting :
       llvm::concat<const Setting>(settings, options.arguments))
    if (Error error = setArgument(setting))
      return error;
  for (unsigned pointer : pointers)
    if (launch.argumentBytes.contains({pointer, 0}))
      return makeError(
          "parameter {} is the input or the output, and takes no value",
          pointer);

  for (auto [given, sizes] : {std::pair(&options.boxes, &launch.boxBytes),
                              {&options.sizes, &launch.bufferBytes}})
    for (const Setting &setting : *given) {
      Expected<Field> field = findField(setting.parameter);
      if (!field)
        return field.takeError();
      if (uint64_t &bytes = (*sizes)[*field];
          StringRef(setting.value).trim().getAsInteger(10, bytes) ||
          bytes >> 48)
        return makeError("'{}' is no count of bytes, for parameter {}",
                         setting.value, setting.parameter);
    }
  return Error::success();
}

Error Kernel::prepareLaunch(StringRef text, const CheckOptions &options,
                            ArrayRef<unsigned> pointers) {
  if (!code.entry->isKernel)
    return makeError("expected a kernel (.entry), but {} is a device function",
                     code.entry->name);
  launch.sharedBytes =
      options.sharedBytes ? options.sharedBytes : statedScratch(text);
  if (Error error = setShape(options))
    return error;
  return setArguments(options, pointers);
}

std::optional<std::string>
Kernel::excessOfSharedMemory(uint64_t dynamicBytes) const {
  uint64_t bytes = dynamicBytes;
  for (const Variable *variable : code.variables)
    if (variable->space == StateSpace::Shared && !variable->unsized)
      bytes = llvm::SaturatingAdd(bytes, variable->bytes);
  if (bytes <= launch.target->sharedBytes)
    return std::nullopt;
  return formatted("the launch takes {} bytes of shared memory, but a CTA has "
                   "at most {} on {}",
                   bytes, launch.target->sharedBytes, launch.target->name);
}

std::string Kernel::describeLaunch(const CheckOptions &options,
                                   uint32_t sharedBytes) const {
  auto shapeOf = [](ArrayRef<unsigned> sizes) {
    while (sizes.size() > 1 && sizes.back() == 1)
      sizes = sizes.drop_back();
    return listed(sizes, "x");
  };
  std::string text =
      formatted("The launch has {}, with {} threads a CTA",
                launch.grid ? "a grid of " + shapeOf(*launch.grid) : "any grid",
                shapeOf(launch.threads));
  if (launch.ctas() > 1)
    text += ", clusters of " + shapeOf(launch.cluster);
  text += formatted(" and {}{} bytes of dynamic shared memory",
                    launch.sharedBytes ? "" : "at least ",
                    launch.sharedBytes.value_or(sharedBytes));
  std::vector<std::string> given;
  given.reserve(options.integers.size() + options.arguments.size());
  for (int64_t integer : options.integers)
    given.push_back(std::to_string(integer));
  for (const Setting &setting : options.arguments)
    given.push_back(
        formatted("{}={}", setting.parameter,
                  setting.value.size() > 24 ? "..." : setting.value));
  return given.empty()
             ? text + "."
             : formatted("{}. Its arguments are {}.", text, listed(given));
}

} // namespace relayout::ptx
