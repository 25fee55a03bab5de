#include "relayout/verify/ptx/interpret/Contents.h"

namespace relayout::ptx {

/// No CTA has more. An access beyond it is a fault that a Sink finds.
constexpr uint64_t addressLimit = 1 << 20;

void Contents::set(unsigned cta, uint64_t address, StoredByte source) {
  if (address >= addressLimit)
    return;
  Memory &memory = memories[cta];
  if (memory.cells.empty() || address < memory.first) {
    uint64_t first = address / 4096 * 4096;
    memory.cells.insert(memory.cells.begin(),
                        memory.cells.empty() ? 0 : memory.first - first, {});
    memory.first = first;
  }
  if (address - memory.first >= memory.cells.size())
    memory.cells.resize(address - memory.first + 64, {});
  memory.cells[address - memory.first] = source;
}

void Contents::clear(unsigned cta, uint64_t address, uint64_t size) {
  auto found = memories.find(cta);
  if (found == memories.end() || address >= addressLimit)
    return;
  auto &[first, cells] = found->second;
  for (uint64_t at = std::max(address, first);
       at < std::min(address + size, first + cells.size()); ++at)
    cells[at - first] = {};
}

void Contents::forget() {
  memories.clear();
  ++time;
}

void Contents::write(const Touch &touch) {
  const auto &[region, offset, ctas] = touch.place;
  ++time;
  if (offset.term) {
    for (const auto &entry : memories)
      clear(entry.first, region->start, region->bytes.value_or(addressLimit));
    return;
  }
  SmallVector<const Value *, 4> parts;
  for (const Value &value : touch.values) {
    bool isKept = touch.condition.isAlways(1) &&
                  !isKind(value, Term::Anonymous) &&
                  (keepsTerms || !value.term || isKind(value, Term::Base));
    parts.push_back(isKept ? &stored.emplace_back(value) : nullptr);
  }
  if (memories.empty() && llvm::none_of(parts, std::identity()))
    return;

  for (unsigned thread : touch.threads.set_bits()) {
    uint64_t start = region->start + offset.offset[thread];
    for (Extent extent : touch.extents)
      clear(ctas[thread], start + extent.start, extent.size);
    if (!touch.extents.empty())
      return;
    if (touch.kind == AccessKind::Vector &&
        llvm::none_of(parts, std::identity())) {
      clear(ctas[thread], start, touch.bytes);
      continue;
    }
    uint8_t width = touch.bytes / parts.size();
    for (unsigned byte = 0; byte < touch.bytes; ++byte) {
      auto [giver, within] = locateByte(touch, thread, byte);
      uint64_t address = region->start + offset.offset[giver] + within;
      if (const Value *part = parts[byte / width])
        set(ctas[thread], address,
            {part, uint16_t(thread), uint8_t(byte % width), width});
      else
        clear(ctas[thread], address, 1);
    }
  }
}

const StoredByte *Contents::find(const Touch &touch, unsigned thread,
                                 unsigned byte) const {
  auto [giver, within] = locateByte(touch, thread, byte);
  auto found = memories.find(touch.place.cta[thread]);
  if (found == memories.end())
    return nullptr;
  uint64_t at = touch.place.region->start + touch.place.offset.offset[giver] +
                within - found->second.first;
  return at < found->second.cells.size() ? &found->second.cells[at] : nullptr;
}

std::optional<Value> Contents::read(const Touch &touch, unsigned first,
                                    unsigned width) {
  if (memories.empty() || touch.place.offset.term)
    return std::nullopt;
  std::vector<StoredByte> bytes;
  // Whether all is known, or all of it whole pointers with one base.
  const Term *base = nullptr;
  bool isKnown = true;
  for (unsigned thread : touch.threads.set_bits())
    for (unsigned byte = 0; byte < width; ++byte) {
      const StoredByte *cell = find(touch, thread, first + byte);
      if (!cell || !cell->value)
        return std::nullopt;
      const StoredByte &source = *cell;
      if (bytes.empty()) {
        bytes.resize(terms.threads * width);
        base = source.value->term;
      }
      bytes[thread * width + byte] = source;
      const StoredByte &lowest = bytes[thread * width];
      isKnown &= source.value->term == base &&
                 (!base || (source.byte == byte && source.valueBytes == width &&
                            source.value == lowest.value &&
                            source.thread == lowest.thread));
    }

  // A shared Base is the address in a thread's own CTA.
  bool isOneBase =
      base && (base->kind == Term::Base || base->kind == Term::Input) &&
      llvm::all_of(touch.threads.set_bits(), [&](unsigned thread) {
        return bytes[thread * width].thread / terms.threadsPerCta ==
               thread / terms.threadsPerCta;
      });
  if (isKnown && (!base || isOneBase)) {
    unsigned some = touch.threads.find_first();
    return Value{
        base, terms.tabulate([&](unsigned at) {
          uint64_t value = 0;
          for (unsigned byte = 0; byte < width; ++byte) {
            const StoredByte &source =
                bytes[(touch.threads[at] ? at : some) * width + byte];
            value |=
                (source.value->offset[source.thread] >> 8 * source.byte & 0xFF)
                << 8 * byte;
          }
          return value;
        })};
  }
  if (!keepsTerms)
    return std::nullopt;
  return terms.make({.kind = Term::Forwarded,
                     .bits = uint8_t(8 * width),
                     .root = isKnown ? base->root : nullptr,
                     .bytes = std::move(bytes)});
}

} // namespace relayout::ptx
