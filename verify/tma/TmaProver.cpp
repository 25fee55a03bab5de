// The checker of TMA plans.
//
// Idea. Run one copy forwards, as the hardware does, on a symbolic byte of a
// symbolic copy, in any stage of an allocation at any aligned address. Then ask
// the layout, also forwards, what belongs where the byte landed.
//
// Rules, for byte i of a copy to shared address a:
//
//   Position  i counts through the box, innermost side fastest. With padded
//             fp4, the last 8 bytes of every 16 are a gap.
//   Element   the tile's origin, plus the copy's start, plus the position
//   Address   a + i, with its bits from 7 XORed onto those from 4: one bit for
//             a 32-byte swizzle, two for 64 and three for 128
//
// Obligations. Copies are aligned, and stay in their stage. Each byte lands on
// the slot of its element, and each gap on a slot that holds nothing. No two
// copies meet. Every slot that holds something is reached: in every CTA for a
// load, and in enough CTAs to hold the whole tile for a store.
//
// A multicast stands for one copy in each CTA of its mask. For a view, each
// copy must lie within the view that it is for, and all together fill the
// buffer.
//
// The origin is added to the element and to the tile alike, so it drops out.
// That the descriptor speaks of the request's tensor is a comparison of fields.
//
// Limits. A swizzled box whose rows are narrower than the swizzle is not
// modelled. Nor are the fences and the mbarrier around the copies.

#include "relayout/verify/TmaProver.h"

#include "relayout/core/TypeRules.h"
#include "relayout/verify/smt/Solver.h"
#include "relayout/verify/smt/Tables.h"

#include "llvm/Support/MathExtras.h"

namespace relayout::tma {
namespace {

using namespace smt;

constexpr unsigned sharedAddressBits = 18;
constexpr unsigned copyNumberBits = 16;
constexpr unsigned chunkBit = 4;
constexpr unsigned lineBit = 7;

template <typename... Arguments>
[[noreturn]] void refute(Fault fault, Format<Arguments...> format,
                         const Arguments &...arguments) {
  throw Stop{
      {Verdict::Status::Refuted, fault, formatted(format, arguments...)}};
}

Term add(Term left, Term right) {
  return arithmetic(Operator::Add, left, right);
}

/// The quotient and the remainder.
std::pair<Term, Term> divide(Term term, uint32_t divisor) {
  if (std::has_single_bit(divisor))
    return {field(term, std::countr_zero(divisor), 32), term & (divisor - 1)};
  Term by = term.pool().constant(divisor);
  return {arithmetic(Operator::UDiv, term, by),
          arithmetic(Operator::URem, term, by)};
}

Error checkForm(const Plan &plan, const Request &request) {
  const Descriptor &descriptor = plan.descriptor;
  if (Error error = validate(request))
    return error;
  if (Error error = validate(descriptor))
    return error;
  if (descriptor.swizzleBytes >
      descriptor.box[0] * traitsOf(descriptor.element).sharedBytes())
    return makeError("a box narrower than its swizzle is not supported");
  if (!std::has_single_bit(plan.sharedAlignment) ||
      plan.sharedAlignment >> sharedAddressBits)
    return makeError("{0} is no alignment of shared memory",
                     plan.sharedAlignment);
  if (plan.copies.empty() || plan.copies.size() >> copyNumberBits)
    return makeError("a plan has from 1 to {0} copies",
                     lowMask(copyNumberBits));
  for (const Copy &copy : plan.copies)
    if (copy.start.size() != descriptor.box.size() ||
        !llvm::all_of(copy.start, llvm::isInt<32>) ||
        !llvm::all_of(copy.view, llvm::isInt<32>) ||
        (!copy.view.empty() && copy.view.size() != copy.start.size()))
      return makeError("a copy's start must have a 32-bit coordinate for each "
                       "side of the box");
  return Error::success();
}

void compareTensors(const Descriptor &descriptor, const Request &request) {
  auto require = [](bool same, StringRef what) {
    if (!same)
      refute(Fault::WrongValue,
             "the descriptor and the request differ in their {0}", what);
  };
  auto mirrors = [](ArrayRef<int64_t> inward, ArrayRef<int64_t> outward) {
    return llvm::equal(llvm::reverse(inward), outward);
  };
  Coordinates shape = request.shape;
  shape.back() *= request.tile.valuesPerElement();
  require(descriptor.element == request.tile.element, "element type");
  require(descriptor.address == request.address, "address");
  require(mirrors(shape, descriptor.sizes), "sizes");
  require(mirrors(request.strides, descriptor.strides), "strides");
  require(descriptor.fill == request.fill, "fill");
  require(descriptor.isIm2col == request.im2col.has_value(), "mode");

  Coordinates steps(shape.size(), 1);
  if (const std::optional<Window> &window = request.im2col) {
    require(mirrors(window->lower, descriptor.lowerCorner) &&
                mirrors(window->upper, descriptor.upperCorner),
            "corners");
    llvm::copy(window->strides, steps.begin() + 1);
  }
  require(mirrors(steps, descriptor.elementStrides), "element strides");
}

/// `copy`, with its start counted from the buffer's and not from the view's.
Copy placeInBuffer(Copy copy, const Descriptor &descriptor, const Tile &tile) {
  Coordinates sizes;
  for (unsigned axis : tile.axes())
    sizes.push_back(tile.type.shape[axis]);
  sizes.resize(copy.start.size(), 1);
  sizes[0] *= tile.valuesPerElement();
  copy.view.resize(sizes.size());
  bool isView = tile.type.shape != outputSizes(tile.type.layout);
  for (auto [start, view, side, size] :
       llvm::zip_equal(copy.start, copy.view, descriptor.box, sizes)) {
    if (view % size ||
        (isView ? start < 0 || start + side > size || start % side : view))
      refute(Fault::OutOfBounds,
             "the copy at offset {} does not lie within one view", copy.offset);
    start += view;
  }
  return copy;
}

/// The same plan without views and without multicast.
Plan spellOut(const Plan &plan, const Request &request) {
  Plan plain{plan.descriptor, plan.sharedAlignment};
  for (const Copy &given : plan.copies) {
    Copy copy = placeInBuffer(given, plan.descriptor, request.tile);
    if (!copy.ctaMask)
      plain.copies.push_back(copy);
    else if (request.isStore ||
             copy.cta >> request.tile.type.layout.bases(Dim::Block).size())
      refute(Fault::Contract,
             "only a load by a CTA of the cluster can multicast");
    for (copy.cta = 0; copy.ctaMask >> copy.cta; ++copy.cta)
      if (copy.ctaMask >> copy.cta & 1)
        plain.copies.push_back(copy);
  }
  return plain;
}

class CopyProof {
public:
  CopyProof(const Plan &plan, const Request &request,
            const ProofOptions &options)
      : plan(plan), request(request), type(request.tile.type),
        stageBytes(allocationBytes(type)),
        boxBytes(plan.descriptor.boxValues() *
                 traitsOf(plan.descriptor.element).sharedBytes()),
        byteBits(llvm::Log2_64(stageBytes)),
        elementShift(llvm::Log2_64(type.elementBytes())),
        ctaBits(type.layout.bases(Dim::Block).size()), solver(options) {
    Term stage = variable(llvm::Log2_64_Ceil(request.tile.stages));
    unsigned alignmentBits = llvm::Log2_64(plan.sharedAlignment);
    Term base = field(variable(sharedAddressBits - alignmentBits), 0,
                      sharedAddressBits, alignmentBits);
    stageExists = below(stage, request.tile.stages);
    stageStart = add(base, field(stage, 0, sharedAddressBits, byteBits));
  }

  /// Returns only if every obligation is proved.
  void run() {
    if (boxBytes > stageBytes)
      refute(Fault::OutOfBounds, "a box has {0} bytes, but a stage only {1}",
             boxBytes, stageBytes);
    Term copy = variable(llvm::Log2_64_Ceil(plan.copies.size()));
    Term byte = variable(byteBits);
    checkPlacement(copy, byte);
    checkContents(copy, byte);
    guessOwners();
    checkDisjoint(copy, byte);
    // The bits that numbered a byte of a box now number one of a stage.
    checkCoverage(variable(ctaBits), byte);
  }

private:
  Term variable(unsigned bits) {
    usedBits += bits;
    assert(usedBits <= 64 && "the limits keep the variables within a point");
    return field(pool.point(), usedBits - bits, bits);
  }

  template <typename Getter> Term ofCopy(Term copy, Getter get) {
    auto table = [&](Bits number) -> std::optional<Term> {
      if (number >= plan.copies.size())
        return std::nullopt;
      return pool.constant(uint32_t(std::invoke(get, plan.copies[number])));
    };
    return lookUp(table, copy, llvm::Log2_64_Ceil(plan.copies.size()));
  }
  Term startOf(Term copy, size_t dim) {
    return ofCopy(copy, [&](const Copy &entry) { return entry.start[dim]; });
  }

  Term exists(Term copy, Term byte) {
    return below(copy, plan.copies.size()) && below(byte, boxBytes);
  }

  /// Requires a stage that starts on a line, so that no carry separates the
  /// swizzled bits of an offset from those of its address.
  Term swizzle(Term offset) {
    return offset ^ field(add(stageStart, offset), lineBit,
                          plan.descriptor.swizzleMode(), chunkBit);
  }
  /// Where in the stage a byte of a copy lands.
  Term landing(Term copy, Term byte) {
    return swizzle(add(ofCopy(copy, &Copy::offset), byte));
  }

  Term holdsNothing(Term offset) {
    Bits unused = 0;
    for (auto [bit, basis] : llvm::enumerate(type.layout.bases(Dim::Offset)))
      if (!basis)
        unused |= unitVector(elementShift + bit);
    return nonZero(offset & unused);
  }

  /// The coordinates that the layout gives a byte, innermost first.
  SmallVector<Term> coordinatesAt(Term cta, Term offset) {
    Term packed = linear(type.layout.bases(Dim::Offset),
                         field(offset, elementShift, byteBits)) ^
                  linear(type.layout.bases(Dim::Block), cta);
    SmallVector<Term> byAxis;
    unsigned first = 0;
    for (Extent extent : type.layout.outputs()) {
      byAxis.push_back(field(packed, first, extent.bits));
      first += extent.bits;
    }
    SmallVector<Term> coordinates;
    for (unsigned axis : request.tile.axes())
      coordinates.push_back(byAxis[axis]);
    coordinates.resize(request.boxRank(), pool.constant(0));
    return coordinates;
  }

  /// Refutes, with the values of `shown` as the arguments of `format`, unless
  /// `claim` holds wherever `premise` does.
  template <typename... Terms>
  void require(Term premise, Term claim, Fault fault,
               Format<decltype(evaluate(Terms(), 0))...> format,
               Terms... shown) {
    if (std::optional<Bits> point =
            solver.counterexample(implies(stageExists && premise, claim)))
      refute(fault, format, evaluate(shown, *point)...);
  }

  void checkPlacement(Term copy, Term byte) {
    Term live = exists(copy, byte);
    Term offset = ofCopy(copy, &Copy::offset);
    require(live, !nonZero(stageStart & lowMask(lineBit)), Fault::Misaligned,
            "a stage may start at address {0}, which is no multiple of 128",
            stageStart);
    require(live, !nonZero(offset & lowMask(lineBit)), Fault::Misaligned,
            "copy {0} is at offset {1}, which is no multiple of 128", copy,
            offset);
    // Padded fp4 starts at a multiple of its one legal row.
    uint32_t unit = plan.descriptor.element == Element::PaddedFp4
                        ? plan.descriptor.box[0]
                        : chunkBytes >> elementShift;
    require(live, !nonZero(startOf(copy, 0) & (unit - 1)), Fault::Misaligned,
            "copy {0} starts {1} values into a row, which is no multiple of "
            "{2}",
            copy, startOf(copy, 0), pool.constant(unit));
    require(live,
            below(ofCopy(copy, &Copy::cta), unitVector(ctaBits)) &&
                below(offset, stageBytes) &&
                below(landing(copy, byte), stageBytes),
            Fault::OutOfBounds, "byte {0} of copy {1} lies outside the tile",
            byte, copy);
  }

  void checkContents(Term copy, Term byte) {
    bool isFp4 = plan.descriptor.element == Element::PaddedFp4;
    Term live = exists(copy, byte);
    Term offset = landing(copy, byte);
    Term isGap = isFp4 ? field(byte, chunkBit - 1, 1) : pool.constant(0);
    require(live,
            equal(isGap, holdsNothing(offset)) &&
                !nonZero((offset ^ byte) & lowMask(elementShift)),
            Fault::WrongValue,
            "byte {0} of copy {1} lands at offset {2}, where the layout has no "
            "place for it",
            byte, copy, offset);

    // For fp4, the first of the byte's two values.
    Term rest = isFp4 ? (byte & ~lowMask(chunkBit)) ^ field(byte, 0, 3, 1)
                      : field(byte, elementShift, byteBits);
    SmallVector<Term> wanted = coordinatesAt(ofCopy(copy, &Copy::cta), offset);
    wanted[0] = field(wanted[0], 0, 31, isFp4 ? 1 : 0);
    for (auto [dim, side] : llvm::enumerate(plan.descriptor.box)) {
      auto [further, position] = divide(rest, side);
      rest = further;
      Term found = add(startOf(copy, dim), position);
      require(live && !isGap, equal(found, wanted[dim]), Fault::WrongValue,
              "byte {0} of copy {1} is at {2} along dimension {3}, but it "
              "lands at offset {4} of a stage at address {5}, where the layout "
              "has {6}",
              byte, copy, found, pool.constant(dim), offset, stageStart,
              wanted[dim]);
    }
  }

  /// Notes a copy for each line of each CTA. This is only a hint: Z3 checks it
  /// in both directions, which spares the claims a quantifier.
  void guessOwners() {
    for (auto [number, copy] : llvm::enumerate(plan.copies))
      for (uint64_t byte = 0; byte < boxBytes; byte += copyAlignment)
        owners.try_emplace(
            (copy.offset + byte) >> lineBit << ctaBits | copy.cta, number);
  }
  Term ownerOf(Term cta, Term offset) {
    unsigned lineBits = std::max(byteBits, lineBit) - lineBit;
    auto table = [&](Bits key) -> std::optional<Term> {
      auto owner = owners.find(key);
      if (owner == owners.end())
        return std::nullopt;
      return pool.constant(owner->second);
    };
    Term key =
        field(cta, 0, ctaBits) ^ field(offset, lineBit, lineBits, ctaBits);
    return lookUp(table, key, ctaBits + lineBits);
  }

  void checkDisjoint(Term copy, Term byte) {
    Term offset = landing(copy, byte);
    Term owner = ownerOf(ofCopy(copy, &Copy::cta), offset);
    require(exists(copy, byte), equal(owner, copy), Fault::Race,
            "copies {0} and {1} meet near offset {2}", owner, copy, offset);
  }

  void checkCoverage(Term cta, Term offset) {
    // A store can do without the CTAs that hold nothing new.
    Bits spare = 0;
    Span held(type.layout.bases(Dim::Offset));
    for (auto [bit, basis] : llvm::enumerate(type.layout.bases(Dim::Block)))
      if (!held.add(basis) && request.isStore)
        spare |= unitVector(bit);

    Term copy = ownerOf(cta, offset);
    Term byte = arithmetic(Operator::Sub, swizzle(offset),
                           ofCopy(copy, &Copy::offset)) &
                lowMask(byteBits);
    require(!holdsNothing(offset) && !nonZero(cta & spare),
            exists(copy, byte) && equal(ofCopy(copy, &Copy::cta), cta) &&
                equal(landing(copy, byte), offset),
            Fault::WrongValue, "no copy reaches offset {0} of CTA {1}", offset,
            cta);
  }

  const Plan &plan;
  const Request &request;
  const TensorType &type;
  uint64_t stageBytes;
  uint64_t boxBytes;
  unsigned byteBits;
  unsigned elementShift;
  unsigned ctaBits;

  TermPool pool;
  Solver solver;
  unsigned usedBits = 0;
  Term stageExists;
  /// An address in shared memory.
  Term stageStart;
  llvm::DenseMap<Bits, unsigned> owners;
};

} // namespace

Expected<Verdict> prove(const Plan &plan, const Request &request,
                        const ProofOptions &options) {
  if (Error error = checkForm(plan, request))
    return error;
  try {
    compareTensors(plan.descriptor, request);
    Plan plain = spellOut(plan, request);
    if (Error error = checkForm(plain, request))
      return error;
    CopyProof(plain, request, options).run();
    return Verdict{Verdict::Status::Proved};
  } catch (Stop &stop) {
    return std::move(stop.verdict);
  }
}

} // namespace relayout::tma
