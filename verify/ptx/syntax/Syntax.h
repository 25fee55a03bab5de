// A PTX module, parsed, with each name resolved in its scope. Section numbers,
// here and in the folders beside this, are those of the PTX ISA manual, 9.1.

#ifndef RELAYOUT_VERIFY_PTX_SYNTAX_SYNTAX_H
#define RELAYOUT_VERIFY_PTX_SYNTAX_SYNTAX_H

#include "relayout/core/Support.h"
#include "relayout/verify/ptx/syntax/Tokens.h"

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace relayout::ptx {

struct Type {
  enum Kind : uint8_t { Untyped, Unsigned, Signed, Float };
  Kind kind = Untyped;
  /// 1 for a predicate.
  unsigned bits = 32;

  /// From a spelling such as ".u32"; nothing if it is no type of up to 64 bits.
  static std::optional<Type> named(StringRef name);
};

constexpr Type predicateType{Type::Untyped, 1};
constexpr Type u32Type{Type::Unsigned, 32};
constexpr Type u64Type{Type::Unsigned, 64};

enum class StateSpace : uint8_t {
  Generic,
  Global,
  Constant,
  Shared,
  Cluster,
  Local,
  Parameter
};

struct Variable {
  StringRef name;
  StateSpace space = StateSpace::Parameter;
  uint64_t bytes = 0;
  uint64_t alignment = 1;
  /// Its first dimension is `[]`.
  bool unsized = false;
  /// A parameter declared with `.ptr`.
  bool isPointer = false;
  bool isFloat = false;
  /// Declared outside all functions.
  bool isOfModule = false;
};

struct Operand {
  enum Kind : uint8_t {
    Integer,
    /// 0f3F800000, 0d3FF0000000000000 and 1.0.
    Float32,
    Float64,
    Decimal,
    Register,
    OfVariable,
    /// A special register, a function, or what is not declared.
    Name,
    Label,
    Sink,
    List,
  };
  Kind kind = Integer;
  bool negated = false;
  bool bracketed = false;
  /// A register's number, or the statement that a label marks.
  unsigned id = 0;
  /// A literal's bits, or what is added to a register or a variable.
  uint64_t number = 0;
  const Variable *variable = nullptr;
  StringRef name;
  /// Those of a List, or the coordinates in `[map, {x, y}]`.
  std::vector<Operand> items;
};

/// A line of one of the module's `files`. Line 0 is none.
struct SourceLine {
  unsigned file = 0;
  unsigned line = 0;
};

struct Statement {
  unsigned line = 0;
  /// From `.loc`, and where the kernel itself calls that if it was inlined.
  SourceLine origin, caller;
  std::optional<Operand> guard;
  StringRef mnemonic;
  /// Each with its dot.
  SmallVector<StringRef, 0> modifiers;
  std::vector<Operand> operands;
  /// Whether the first two operands were written `d|p`.
  bool hasSecondResult = false;

  /// As in "ld.shared.b32", and "line 12: ld.shared.b32".
  std::string opcode() const;
  std::string place() const;
};

struct Function {
  StringRef name;
  bool isKernel = false;
  std::deque<Variable> parameters;
  std::deque<Variable> results;
  /// From `.reqntid`, `.maxntid`, `.reqnctapercluster` and `.maxclusterrank`;
  /// empty if there is none.
  std::vector<unsigned> threads, maxThreads, ctas, maxCtas;

  /// At the opening brace, until `Module::parseBody` has filled in the rest.
  std::optional<Tokens> body;
  std::deque<Variable> variables;
  std::vector<Type> registers;
  std::vector<Statement> statements;
};

/// It refers to the text that it was parsed from.
struct Module {
  /// As in "sm_90a"; empty if it names none.
  StringRef target;
  std::map<unsigned, StringRef> files;
  std::deque<Variable> variables;
  /// Those that it defines.
  std::deque<Function> functions;

  /// Leaves the functions' bodies for `parseBody`.
  static Expected<std::unique_ptr<Module>> parse(StringRef text);
  Error parseBody(Function &function) const;

  /// The kernel called `name`, mangled or not. If that is empty: the only
  /// kernel, or else the only function.
  Expected<Function &> chooseEntry(StringRef name);

  /// As in "kernel.py:12", or empty.
  std::string sourceOf(const Statement &statement) const;
};

/// The modifiers of a statement that have not yet been understood.
class Modifiers {
public:
  explicit Modifiers(const Statement &statement)
      : rest(ArrayRef(statement.modifiers)) {}

  bool take(StringRef name) { return takeOneOf({name}).has_value(); }
  /// The position in `names` of the one that was present.
  std::optional<unsigned> takeOneOf(ArrayRef<StringRef> names);
  std::optional<Type> takeType();
  /// Takes all that start with `prefix`, and returns the rest of the last.
  std::optional<StringRef> takePrefixed(StringRef prefix);
  void takeAll() { rest.clear(); }
  bool empty() const { return rest.empty(); }

private:
  SmallVector<StringRef, 6> rest;
};

} // namespace relayout::ptx

#endif
