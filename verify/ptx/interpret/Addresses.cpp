// Where addresses lead, and the memory that needs no Sink: parameters, and each
// thread's own.

#include "relayout/verify/ptx/interpret/Interpreter.h"

namespace relayout::ptx {

constexpr uint64_t maxPrivateBytes = 512 << 10;

// Static arrays come first. All unsized arrays name the dynamic memory.
void Interpreter::layOutRegions() {
  Region &dynamic = regions.emplace_back(Region{
      Region::Shared, "dynamic shared memory", {}, launch.sharedAlignment});
  dynamic.isDynamic = true;
  regions.push_back({Region::Tensor, "tensor memory", 4096});
  uint64_t end = 0, privateBytes = 0;
  for (auto [number, variable] : llvm::enumerate(code.variables)) {
    Region region{Region::Global, variable->name.str(), variable->bytes,
                  variable->alignment};
    if (variable->space == StateSpace::Shared && variable->unsized) {
      dynamic.alignment = std::max(dynamic.alignment, variable->alignment);
      variables.push_back(&dynamic);
      continue;
    }
    if (variable->space == StateSpace::Shared) {
      region.kind = Region::Shared;
      region.start =
          llvm::alignTo(end, terms.placesShared
                                 ? std::min<uint64_t>(variable->alignment, 1024)
                                 : 16);
      end = region.start + std::min<uint64_t>(variable->bytes, 1 << 24);
      if (end >= 1 << 20)
        refuse("no GPU has this much static shared memory");
    } else if (number < code.entry->parameters.size()) {
      region.kind = Region::Parameter;
      region.parameter = number;
    } else if (variable->space == StateSpace::Local ||
               variable->space == StateSpace::Parameter) {
      privateBytes += std::min(variable->bytes, maxPrivateBytes) + 1;
      if (privateBytes > maxPrivateBytes)
        refuse("a thread has over 512 KiB of local memory and parameters of "
               "calls");
      region.kind = Region::Private;
      region.start = registerBits.size();
      registerBits.insert(registerBits.end(),
                          llvm::divideCeil(variable->bytes, 4), 32);
    } else if (variable->unsized) {
      region.bytes.reset();
    }
    variables.push_back(&regions.emplace_back(std::move(region)));
  }
  dynamic.start =
      llvm::alignTo(end, std::clamp<uint64_t>(dynamic.alignment, 16, 1024));
  dynamic.bytes = launch.sharedBytes.value_or(
      launch.target->sharedBytes -
      std::min(dynamic.start, launch.target->sharedBytes));
}

SmallVector<Value> Interpreter::resultWords() {
  SmallVector<Value> words;
  if (code.entry->results.empty())
    return words;
  active = Threads(terms.threads, true);
  const Region &result = *variables[code.entry->parameters.size()];
  for (uint32_t word = 0; word < *result.bytes / 4; ++word)
    words.push_back(read(registers[result.start + word], 32));
  return words;
}

Region &Interpreter::regionBehind(const Term &root) {
  if (root.kind == Term::Base) {
    root.region->isSurelyPointer = true;
    return *root.region;
  }
  assumptions.insert("Pointers that are loaded from different places lead to "
                     "different buffers.");
  PerThread name = terms.nameOf({&root});
  Region *&region =
      loadedRegions[name.isUniformIn(active) ? name[active.find_first()]
                                             : uintptr_t(root.step)];
  if (!region)
    region = &regions.emplace_back(Region{
        Region::Global, formatted("the buffer whose address line {} loads",
                                  root.step->statement->line)});
  return *region;
}

Region &Interpreter::arrayAt(uint32_t address) {
  terms.usedPlacement = true;
  Region *nearest = nullptr;
  for (Region *region : variables)
    if (region->kind == Region::Shared &&
        (!nearest || (Placement::firstAddress + region->start <= address &&
                      (region->start > nearest->start ||
                       Placement::firstAddress + nearest->start > address))))
      nearest = region;
  return nearest ? *nearest : regions.front();
}

/// Requires a pointer whose root is a shared Base.
Place Interpreter::placeInShared(const Value &pointer, StateSpace space) {
  const Term &base = *pointer.term->root;
  bool isGeneric = space == StateSpace::Generic;
  if (isGeneric != bool(base.view & Term::Generic) ||
      (!isGeneric && space != StateSpace::Shared &&
       space != StateSpace::Cluster))
    refuse("has an address that is not within a known buffer of its space");
  PerThread own = terms.tabulate(
      [&](unsigned at) { return at / terms.threadsPerCta % launch.ctas(); });
  if (pointer.term != &base) {
    if (!explorer)
      giveUp("has an address that is not known", pointer);
    if (base.view & Term::Mapped)
      giveUp("has an address in another CTA that depends on data", pointer);
    unsigned bits = pointer.term->bits;
    Value offset = compute("sub", bits, {pointer, {&base}});
    return {base.region,
            isGeneric ? offset : resize(resize(offset, bits, 32), 32, 64), own};
  }

  // An offset of 2^24 is one CTA further, if the address was mapped or
  // computed.
  bool mayBeRemote =
      launch.ctas() > 1 && ((base.view & Term::Mapped) || terms.usedPlacement);
  auto whole = [&](unsigned at) -> int64_t {
    return isGeneric ? pointer.offset[at] : int32_t(pointer.offset[at]);
  };
  auto distance = [&](unsigned at) {
    return mayBeRemote ? (whole(at) + (1 << 23)) >> Placement::ctaShift : 0;
  };
  Place place{base.region, known(pointer.offset), own};
  if (mayBeRemote || !isGeneric)
    place.offset = known(terms.tabulate([&](unsigned at) {
      return whole(at) - (distance(at) << Placement::ctaShift);
    }));
  if (mayBeRemote)
    place.cta =
        terms.tabulate([&](unsigned at) { return own[at] + distance(at); });
  for (unsigned thread : (mayBeRemote ? active : Threads()).set_bits())
    if (place.cta[thread] >= launch.ctas()) {
      fault(Fault::OutOfBounds,
            formatted("{} accesses CTA {} of only {}", describe(*step, thread),
                      int64_t(place.cta[thread]), launch.ctas()),
            {{step, thread}});
      throw PathEnded();
    } else if (space == StateSpace::Shared && distance(thread) &&
               !step->is<action::BulkCopy>()) {
      refuse("has an address that is not within a known buffer of its space");
    }
  return place;
}

void Interpreter::locate(const Address &address,
                         llvm::function_ref<void(const Place &)> visit) {
  locate(read(address.base), address.base.bits, address, visit);
}

void Interpreter::locate(Value pointer, unsigned bits, const Address &address,
                         llvm::function_ref<void(const Place &)> visit) {
  lessons.needNames(pointer);
  if (isKind(pointer, Term::Choice) &&
      (pointer.term->operands[2].isKnown() || !pointer.term->root)) {
    PerThread chosen = settle(pointer.term->operands[2]);
    return forEachDistinct(
        [&](unsigned at) { return chosen[at]; },
        [&](unsigned first, const Threads &) {
          locate(terms.plus(pointer.term->operands[!chosen[first]],
                            pointer.offset, bits),
                 bits, address, visit);
        });
  }
  bool namesShared = address.space == StateSpace::Shared ||
                     address.space == StateSpace::Cluster;
  if (pointer.isKnown() && terms.placesShared) {
    // A bare number is an address as the hardware has them.
    uint64_t first = pointer.offset[active.find_first()] + address.offset;
    bool isGeneric = address.space == StateSpace::Generic;
    if (namesShared ||
        (isGeneric && first >> 32 == Placement::genericWindow >> 32)) {
      auto arrayOf = [&](unsigned at) {
        return &arrayAt((pointer.offset[at] + address.offset) &
                        lowMask(Placement::ctaShift));
      };
      return forEachDistinct(
          [&](unsigned at) { return uintptr_t(arrayOf(at)); },
          [&](unsigned some, const Threads &) {
            Value base =
                terms.baseOf(*arrayOf(some), isGeneric ? Term::Generic : 0);
            PerThread start = terms.addressOf(*base.term);
            base.offset = terms.tabulate([&](unsigned at) {
              uint64_t offset = pointer.offset[at] + address.offset - start[at];
              return address.space == StateSpace::Shared
                         ? llvm::SignExtend64(offset, Placement::ctaShift)
                         : offset;
            });
            visit(placeInShared(base, address.space));
          });
    }
    Region *&absolute = loadedRegions[0];
    absolute =
        absolute
            ? absolute
            : &regions.emplace_back(Region{Region::Global, "global memory"});
    pointer.term = terms.baseOf(*absolute).term;
  }
  if (pointer.isKnown())
    refuse("has an address that is not within a known buffer of its space");
  if (!pointer.term->root)
    giveUp("has an address that is not known to lie in any one buffer",
           pointer);

  const Term &root = *pointer.term->root;
  Region &region = regionBehind(root);
  pointer = terms.plus(pointer, address.offset, bits);
  if (region.kind == Region::Shared)
    return visit(placeInShared(pointer, address.space));
  // A global address is its own generic address; no other is.
  bool isGeneric = root.view & Term::Generic;
  bool fits = region.kind == Region::Global
                  ? address.space <= StateSpace::Constant
              : isGeneric ? address.space == StateSpace::Generic
                          : address.space == StateSpace::Local ||
                                address.space == StateSpace::Parameter;
  if (!fits || (bits != 64 && region.kind == Region::Global))
    refuse("has an address that is not within a known buffer of its space");
  if (pointer.term == &root)
    return visit({&region, known(pointer.offset)});
  if (!explorer)
    giveUp("has an address that is not known", pointer);
  visit({&region, root.kind == Term::Base
                      ? compute("sub", 64, {pointer, {&root}})
                      : pointer});
}

void Interpreter::perform(const action::AddressOf &address) {
  Region &region = *variables[address.variable];
  if (step->results[0].bits < 64 && region.kind == Region::Global)
    return write(step->results[0], unknownData(32));
  write(step->results[0], terms.baseOf(region));
}

void Interpreter::perform(const action::ConvertAddress &conversion) {
  Value pointer = read(step->sources[0]);
  const Term *root = pointer.term ? pointer.term->root : nullptr;
  Region *region = root && root->kind == Term::Base ? root->region : nullptr;
  bool isShared = conversion.space == StateSpace::Shared ||
                  conversion.space == StateSpace::Cluster;
  if (conversion.space <= StateSpace::Constant &&
      (!region || region->kind == Region::Global)) {
    if (region && pointer.term == root)
      region->isSurelyPointer = true;
    return write(step->results[0], pointer);
  }
  if (isShared && pointer.isKnown() && terms.placesShared)
    return write(step->results[0],
                 terms.plus(pointer,
                            conversion.toGeneric ? Placement::genericWindow
                                                 : -Placement::genericWindow,
                            64));
  if (!region)
    return write(step->results[0], unknownData(64));
  if (isShared != (region->kind == Region::Shared) ||
      region->kind == Region::Global ||
      conversion.space <= StateSpace::Constant ||
      bool(root->view & Term::Generic) == conversion.toGeneric)
    refuse("converts what is no address in that space");
  Value base = terms.baseOf(*region, root->view ^ Term::Generic);
  write(
      step->results[0],
      pointer.term == root
          ? Value{base.term, pointer.offset}
          : compute("add", 64, {base, compute("sub", 64, {pointer, {root}})}));
}

void Interpreter::perform(const action::TestSpace &test) {
  Value pointer = read(step->sources[0]);
  const Term *root = pointer.term ? pointer.term->root : nullptr;
  if (!root || root->kind != Term::Base || (root->view & Term::Mapped) ||
      root->region->kind == Region::Parameter)
    return write(step->results[0], unknownData(1));
  Region::Kind kind = root->region->kind;
  write(step->results[0],
        known(kind == Region::Shared   ? test.space == StateSpace::Shared ||
                                             test.space == StateSpace::Cluster
              : kind == Region::Global ? test.space == StateSpace::Global
                                       : test.space == StateSpace::Local));
}

void Interpreter::perform(const action::MapAddress &map) {
  Value pointer = read(step->sources[0]);
  PerThread target = settle(step->sources[1]);
  unsigned bits = step->results[0].bits;
  auto withCta = [&](uint64_t address, uint64_t cta) {
    uint64_t local = llvm::SignExtend64(address, Placement::ctaShift);
    return (local + (cta << Placement::ctaShift)) & lowMask(bits);
  };
  if (pointer.isKnown() && terms.placesShared && !map.isGeneric)
    return write(step->results[0], known(terms.tabulate([&](unsigned at) {
                   return withCta(pointer.offset[at], target[at]);
                 })));
  if (pointer.term && !isKind(pointer, Term::Base))
    return write(step->results[0], unknownData(bits));
  bool isMapped = pointer.term && (pointer.term->view & Term::Mapped);
  if (!pointer.term || pointer.term->region->kind != Region::Shared ||
      bool(pointer.term->view & Term::Generic) != map.isGeneric ||
      !(isMapped || pointer.offset.allOf(active, [&](uint64_t offset) {
        return llvm::isInt<Placement::ctaShift>(
            llvm::SignExtend64(offset, bits));
      })))
    refuse("maps what is no shared address");
  write(step->results[0],
        {terms.baseOf(*pointer.term->region, pointer.term->view | Term::Mapped)
             .term,
         terms.tabulate([&](unsigned at) {
           // A CTA beyond any cluster must not wrap around to one within it.
           return withCta(pointer.offset[at],
                          std::min<uint64_t>(target[at], 64) -
                              at / terms.threadsPerCta % launch.ctas());
         })});
}

/// A whole scalar parameter, or one field of a structure.
Value Interpreter::argumentAt(const Region &parameter, uint32_t offset,
                              unsigned bytes) {
  unsigned number = *parameter.parameter;
  uint64_t integer = 0;
  unsigned given = 0;
  for (unsigned byte = 0; byte < bytes; ++byte)
    if (auto found = launch.argumentBytes.find({number, offset + byte});
        found != launch.argumentBytes.end()) {
      integer |= uint64_t(found->second) << 8 * byte;
      ++given;
    }
  if (given == bytes)
    return known(integer);

  auto role = launch.arguments.find(number);
  bool isAny = role != launch.arguments.end();
  if (isAny && role->second.kind == Argument::Kind::SharedPointer)
    return terms.baseOf(regions.front());
  if (isAny && role->second.kind == Argument::Kind::InputWord)
    return terms.make({.kind = Term::InputWord,
                       .bits = uint8_t(8 * bytes),
                       .tag = role->second.number});
  if (isAny && role->second.kind == Argument::Kind::Origin) {
    unsigned stride = terms.threadsPerCta * launch.ctas();
    for (ParameterRange earlier :
         ArrayRef(launch.origins).take_front(role->second.number))
      stride *= countValues(earlier);
    ParameterRange range = launch.origins[role->second.number];
    return known(terms.tabulate([&](unsigned at) {
      return at / stride % countValues(range) * range.alignment;
    }));
  }

  Region &region = regions.emplace_back(
      Region{.kind = Region::Global,
             .name = *parameter.bytes > 8
                         ? formatted("parameter {}+{}", number, offset)
                         : formatted("parameter {}", number),
             .parameter = number,
             .field = offset,
             .isSurelyPointer = code.variables[number]->isPointer});
  if (bytes < 8 || isAny)
    return terms.make({.kind = Term::Input,
                       .bits = uint8_t(8 * bytes),
                       .dependsOn = isAny ? OnInput : OnMissing,
                       .region = &region});
  if (auto size = launch.bufferBytes.find({number, offset});
      size != launch.bufferBytes.end())
    region.bytes = size->second;
  if (auto alignment = launch.pointerAlignments.find(number);
      alignment != launch.pointerAlignments.end()) {
    region.alignment = alignment->second;
    region.isSurelyPointer = true;
  }
  return terms.baseOf(region);
}

Value Interpreter::readParameter(const Region &parameter, uint32_t offset,
                                 unsigned bytes) {
  bool isScalar =
      *parameter.bytes <= 8 && std::has_single_bit(*parameter.bytes);
  uint32_t start = isScalar ? 0 : offset;
  unsigned size = isScalar ? *parameter.bytes : bytes;
  auto [found, isNew] =
      arguments.try_emplace({*parameter.parameter, start, size});
  if (isNew)
    found->second = argumentAt(parameter, start, size);
  Value value = found->second;
  if (offset != start)
    value = compute("shr", 8 * size, {value, known(8 * offset)});
  return resize(value, 8 * size, 8 * bytes);
}

// Private memory is registers of 32 bits, and `address` counts from the first.
Value Interpreter::readPrivate(uint32_t address, unsigned bytes) {
  if (bytes == 8)
    return compute("join", 64,
                   {readPrivate(address, 4), readPrivate(address + 4, 4)});
  Value word = read(Slot{address / 4});
  return resize(address % 4 ? compute("shr", 32, {word, known(address % 4 * 8)})
                            : word,
                32, 8 * bytes);
}

void Interpreter::writePrivate(uint32_t address, unsigned bytes,
                               const Value &value) {
  if (bytes == 8) {
    // Not `resize`: the two halves of a pointer must be seen to belong
    // together.
    writePrivate(address, 4, terms.halfOf(value, /*upper=*/false));
    return writePrivate(address + 4, 4, terms.halfOf(value, /*upper=*/true));
  }
  Slot word{address / 4};
  write(word, bytes == 4 ? value
                         : compute("bfi", 32,
                                   {resize(value, 8 * bytes, 32), read(word),
                                    known(address % 4 * 8), known(8 * bytes)}));
}

void Interpreter::accessPrivate(const Place &place,
                                const action::Transfer &transfer) {
  const Region &region = *place.region;
  bool isLoad = transfer.effect == action::Transfer::Load;
  if (!isLoad && (region.kind == Region::Parameter ||
                  transfer.effect == action::Transfer::Update))
    refuse("changes a kernel's parameter, or is atomic on private memory");
  if (place.offset.term) {
    assumptions.insert("An index into local memory that depends on data stays "
                       "within its array.");
    for (const Slot &result : step->results)
      write(result, unknownData(result.bits));
    for (uint32_t word = 0;
         !isLoad && word < llvm::divideCeil(*region.bytes, 4); ++word)
      write(Slot{region.start + word}, unknownData(32));
    return;
  }

  unsigned width =
      transfer.bytes / (step->results.size() + step->sources.size());
  const PerThread &offsets = place.offset.offset;
  forEachDistinct(
      [&](unsigned at) { return offsets[at]; },
      [&](unsigned first, const Threads &) {
        uint64_t offset = offsets[first];
        if (offset >= *region.bytes ||
            offset + transfer.bytes > *region.bytes || offset % width) {
          if (!side && !guard.term)
            refuse(formatted("accesses what is no aligned part of {}",
                             region.name));
          assumptions.insert("An index into local memory that depends on data "
                             "stays within its array.");
          return;
        }
        for (auto [part, result] : llvm::enumerate(step->results))
          write(result,
                region.kind == Region::Parameter
                    ? readParameter(region, offset + part * width, width)
                    : readPrivate(4 * region.start + offset + part * width,
                                  width));
        for (auto [part, source] : llvm::enumerate(step->sources))
          writePrivate(4 * region.start + offset + part * width, width,
                       read(source));
      });
}

} // namespace relayout::ptx
