#include "relayout/core/text/DerivedText.h"

#include "relayout/core/encodings/MfmaRelatives.h"
#include "relayout/core/encodings/TensorMemoryAccess.h"
#include "relayout/core/syntax/SourceText.h"
#include "relayout/core/text/TypeText.h"
#include "relayout/core/text/WrittenType.h"

namespace relayout {
namespace {

Expected<TensorMemoryType> inTensorMemory(const WrittenType &type) {
  return makeTensorMemoryType(type.shape, type.elementBits, type.encoding,
                              type.allocation);
}

template <TensorMemoryAccess Access>
Expected<TensorType> accessOf(const WrittenType &type, unsigned warps) {
  Expected<TensorMemoryType> memory = inTensorMemory(type);
  if (!memory)
    return memory.takeError();
  return registersFor(*memory, Access, warps);
}

Expected<TensorType> scalesOf(const WrittenType &type, unsigned /*warps*/) {
  Rules rules;
  if (!rules.require(type.elementBits == 8, subject::element,
                     "scales have 8 bits; give their shape and element type "
                     "with their operand's encoding"))
    return rules.takeError();
  return makeMfmaScaleType(type.shape, type.encoding);
}

Expected<TensorType> wideStoreOf(const WrittenType &type, unsigned /*warps*/) {
  return makeMfmaWideStoreType(type.shape, type.elementBits, type.encoding);
}

struct Derivation {
  StringRef name;
  Expected<TensorType> (*derive)(const WrittenType &type, unsigned warps);
};

constexpr Derivation derivations[] = {
    {"32x32b", accessOf<TensorMemoryAccess::Shape32x32b>},
    {"16x64b", accessOf<TensorMemoryAccess::Shape16x64b>},
    {"16x128b", accessOf<TensorMemoryAccess::Shape16x128b>},
    {"16x256b", accessOf<TensorMemoryAccess::Shape16x256b>},
    {"split-long-m", accessOf<TensorMemoryAccess::SplitLongM>},
    {"mfma-scales", scalesOf},
    {"wide-store", wideStoreOf},
};

/// Reads `text`, and quotes it in any error of that or of `use`.
template <typename Result, typename Use>
Expected<Result> withWritten(StringRef text, Use use) {
  Expected<WrittenType> written = WrittenType::read(text);
  if (!written)
    return pointAt(Violation::from(written.takeError()), text, "type");
  Expected<Result> result = use(*written);
  if (result)
    return result;
  Violation violation = Violation::from(result.takeError());
  violation.place = written->placeOf(violation.subject);
  return pointAt(violation, text, "type");
}

} // namespace

Expected<AnyType> parseAnyType(StringRef text) {
  return withWritten<AnyType>(
      text, [](const WrittenType &written) -> Expected<AnyType> {
        if (isTensorMemory(written.encoding))
          return inTensorMemory(written);
        return written.resolve();
      });
}

SmallVector<StringRef> derivationNames() {
  SmallVector<StringRef> names;
  for (const Derivation &derivation : derivations)
    names.push_back(derivation.name);
  return names;
}

Expected<std::string> deriveType(StringRef text, StringRef derivation,
                                 unsigned warps) {
  const Derivation *found = llvm::find_if(
      derivations, [&](Derivation row) { return row.name == derivation; });
  if (found == std::end(derivations))
    return makeError("unknown derivation '{0}'", excerpt(derivation));
  return withWritten<std::string>(
      text, [&](const WrittenType &written) -> Expected<std::string> {
        Expected<TensorType> type = found->derive(written, warps);
        if (!type)
          return type.takeError();
        return printType(*type, written.element);
      });
}

} // namespace relayout
