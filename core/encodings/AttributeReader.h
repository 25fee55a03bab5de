// Reads encodings, and the values that they are made of.

#ifndef RELAYOUT_CORE_ENCODINGS_ATTRIBUTEREADER_H
#define RELAYOUT_CORE_ENCODINGS_ATTRIBUTEREADER_H

#include "relayout/core/encodings/EncodingRules.h"
#include "relayout/core/syntax/Scanner.h"

#include <variant>

namespace relayout {

/// The text from where `#name` or `!name` is defined, if it is.
using AliasLookup = llvm::function_ref<std::optional<StringRef>(StringRef)>;

enum class Key { Required, Optional };

/// A key of a dictionary, and where its value goes or what reads it.
struct Field {
  StringRef key;
  std::variant<bool *, int64_t *, Sizes *, Bases *, Encoding *,
               llvm::function_ref<void()>>
      value;
  Key need = Key::Required;
};

/// After the first fault every call returns at once with some harmless value,
/// so callers need not check as they go. `rules` has the fault and its place.
class AttributeReader {
public:
  AttributeReader(StringRef text, AliasLookup aliases)
      : tokens(text), aliases(aliases) {}

  Scanner &scanner() { return tokens; }
  EncodingRules &rules() { return faults; }

  void expect(StringRef token);
  /// Fails here with "expected WHAT, but found ...".
  void expected(const llvm::Twine &what);
  /// From 0 to 2^31 - 1.
  int64_t integer();
  /// The width of an element type.
  unsigned elementType();
  /// `[item, ...]`, with at most `limit` of `what`.
  void list(size_t limit, StringRef what, llvm::function_ref<void()> item);
  /// An encoding, or its alias, for elements of `elementBits` (0 if unknown).
  Encoding encoding(unsigned elementBits);
  /// Calls `read` here, or at the definition if an alias stands here.
  void throughAlias(llvm::function_ref<void()> read);

  // The rest is for the `read` of a family, which starts after the `<`.

  /// `{key = value, ...}`, in any order.
  void dictionary(ArrayRef<Field> fields);
  /// The same, with `CGALayout` or the three keys that it replaced.
  void dictionary(ArrayRef<Field> fields, Bases &cgaLayout);
  bool has(StringRef key) const { return placeOf(key).isValid(); }
  /// The two keys exclude each other.
  void either(StringRef key, StringRef otherKey, Key need);

  /// As in "blocked".
  StringRef mnemonic() const { return current.name.rsplit('.').second; }
  bool isOldDialect() const { return current.name.starts_with("#triton_gpu"); }
  unsigned elementBits() const { return width; }
  /// The length of `CTAOrder`, or 0 without it.
  unsigned clusterRank() const { return current.clusterRank; }

private:
  struct Attribute {
    StringRef name;
    /// Each key read so far, and the place of its value.
    SmallVector<std::pair<StringRef, SMLoc>, 8> keys;
    unsigned clusterRank = 0;
  };

  SMLoc placeOf(StringRef key) const;
  SMLoc start() const { return startOf(current.name); }
  Encoding attribute();
  void entry(ArrayRef<Field> fields);
  void read(bool &value);
  void read(int64_t &value) { value = integer(); }
  void read(Sizes &values);
  void read(Bases &points);
  void read(Encoding &value) { value = encoding(width); }

  Scanner tokens;
  AliasLookup aliases;
  EncodingRules faults;
  Attribute current;
  unsigned width = 0;
  unsigned depth = 0;
};

} // namespace relayout

#endif
