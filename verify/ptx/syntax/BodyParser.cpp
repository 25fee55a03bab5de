// Parses the body of a function, and resolves its names.

#include "relayout/verify/ptx/syntax/Declarations.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"

namespace relayout::ptx {
namespace {

constexpr unsigned maxBlockDepth = 64;
/// Of statements, operands and declarations together: under 300 MB.
constexpr size_t maxItems = 3'000'000;

class BodyParser {
public:
  BodyParser(const Module &module, Function &function)
      : tokens(*function.body), function(function) {
    scopes.emplace_back();
    for (const Variable &variable : module.variables)
      scopes.back().symbols[variable.name] = {.variable = &variable};
    scopes.emplace_back();
    for (const Variable &variable :
         llvm::concat<Variable>(function.parameters, function.results))
      declare(variable.name, {.variable = &variable});
  }

  Error run() {
    parseBlock();
    return tokens.takeError();
  }

private:
  /// A variable, or else a register.
  struct Symbol {
    unsigned id = 0;
    const Variable *variable = nullptr;
  };

  /// `%r<4>`: %r0 to %r3. Each gets its number when it is first used.
  struct RegisterRange {
    uint64_t count;
    Type type;
    std::map<uint64_t, unsigned> used;
  };

  struct Scope {
    llvm::DenseMap<StringRef, Symbol> symbols;
    llvm::DenseMap<StringRef, RegisterRange> ranges;
    llvm::DenseMap<StringRef, unsigned> labels;
    /// The statements that name a label which may come later.
    std::vector<unsigned> branches;
  };

  void parseBlock() {
    tokens.expect("{");
    if (scopes.size() == maxBlockDepth)
      return tokens.fail("blocks are nested too deeply");
    scopes.emplace_back();
    while (!tokens.atEnd() && tokens.peek() != "}")
      parseItem();
    tokens.expect("}");

    // A branch that its own block cannot resolve is left to the next one out.
    Scope inner = scopes.pop_back_val();
    for (unsigned number : inner.branches) {
      bool isOpen = false;
      for (Operand &operand : function.statements[number].operands)
        if (auto label = inner.labels.find(operand.name);
            operand.kind != Operand::Label && label != inner.labels.end())
          operand = {.kind = Operand::Label, .id = label->second};
        else
          isOpen |= operand.kind != Operand::Label;
      if (isOpen)
        scopes.back().branches.push_back(number);
    }
  }

  void countItem() {
    if (++items > maxItems)
      tokens.fail("the function is past the limit of 3 million statements and "
                  "operands");
  }

  void parseItem() {
    if (tokens.peek() == "{")
      return parseBlock();
    if (tokens.accept(".loc"))
      return parseLocation();
    if (tokens.accept(".reg"))
      return parseRegisters();
    if (tokens.accept(".pragma") || tokens.accept(".callprototype") ||
        tokens.accept(".calltargets"))
      return tokens.skipPast(";");
    tokens.accept(".extern");
    if (std::optional<StateSpace> space = spaceOfDirective(tokens.peek())) {
      tokens.next();
      size_t first = function.variables.size();
      parseVariables(tokens, *space, function.variables);
      for (const Variable &variable :
           llvm::drop_begin(function.variables, first))
        declare(variable.name, {.variable = &variable});
    } else if (!tokens.accept(";")) {
      parseStatement();
    }
  }

  // No semicolon ends this, nor does the end of its line.
  void parseLocation() {
    auto readPosition = [&] {
      unsigned file = tokens.number(), line = tokens.number(),
               column = tokens.number();
      return std::tuple(file, line, column);
    };
    auto position = readPosition();
    origin = {std::get<0>(position), std::get<1>(position)};
    caller = {};
    if (tokens.accept(",")) {
      tokens.expect("function_name");
      tokens.next();
      if (tokens.accept("+"))
        tokens.number();
      tokens.expect(",");
      tokens.expect("inlined_at");
      auto site = readPosition();
      caller = callers[site].line
                   ? callers[site]
                   : SourceLine{std::get<0>(site), std::get<1>(site)};
    }
    callers[position] = caller;
  }

  void declare(StringRef name, Symbol symbol) {
    countItem();
    if (!scopes.back().symbols.try_emplace(name, symbol).second)
      tokens.fail(name + " is declared twice");
  }

  unsigned newRegister(Type type) {
    function.registers.push_back(type);
    return function.registers.size() - 1;
  }

  void parseRegisters() {
    // No instruction that is modelled takes the type that stands in here.
    std::optional<Type> type = tokens.peek() == ".b128"
                                   ? Type{Type::Untyped, 128}
                                   : Type::named(tokens.peek());
    if (!type)
      return tokens.failExpecting("a scalar type");
    tokens.next();
    do {
      StringRef name = tokens.identifier();
      if (!tokens.accept("<")) {
        declare(name, {newRegister(*type)});
        continue;
      }
      countItem();
      if (llvm::isDigit(name.back()) ||
          !scopes.back()
               .ranges.try_emplace(name, RegisterRange{tokens.number(), *type})
               .second)
        tokens.fail("the range " + name +
                    "<> may overlap another, which is not modelled");
      tokens.expect(">");
    } while (tokens.accept(","));
    tokens.expect(";");
  }

  /// ptxas takes %r01 as %r1.
  std::optional<Symbol> find(StringRef name) {
    StringRef stem = name.rtrim("0123456789");
    uint64_t number = 0;
    bool isNumbered = !name.substr(stem.size()).getAsInteger(10, number);
    for (Scope &scope : llvm::reverse(scopes)) {
      auto symbol = scope.symbols.find(name);
      auto range = isNumbered ? scope.ranges.find(stem) : scope.ranges.end();
      bool isInRange = range != scope.ranges.end() &&
                       number < range->second.count && number < UINT32_MAX;
      if (symbol != scope.symbols.end() && isInRange)
        tokens.fail(name + " is declared twice");
      if (symbol != scope.symbols.end())
        return symbol->second;
      if (!isInRange)
        continue;
      auto [used, isNew] = range->second.used.try_emplace(number);
      if (isNew)
        used->second = newRegister(range->second.type);
      return Symbol{used->second};
    }
    return std::nullopt;
  }

  void parseStatement() {
    countItem();
    Statement statement{tokens.line(), origin, caller};
    if (tokens.accept("@"))
      statement.guard = parseScalar();
    statement.mnemonic =
        tokens.peek() == ".branchtargets" ? tokens.next() : tokens.identifier();
    if (!statement.guard && tokens.accept(":")) {
      if (!scopes.back()
               .labels
               .try_emplace(statement.mnemonic, function.statements.size())
               .second)
        tokens.fail("the label " + statement.mnemonic + " is defined twice");
      return;
    }
    while (tokens.peek().starts_with("."))
      statement.modifiers.push_back(tokens.next());

    if (tokens.peek() != ";")
      do {
        statement.operands.push_back(parseOperand());
        if (statement.operands.size() == 1 && tokens.accept("|")) {
          statement.operands.push_back(parseScalar());
          statement.hasSecondResult = true;
        }
      } while (tokens.accept(","));
    tokens.expect(";");
    if (llvm::is_contained({"bra", "brx", ".branchtargets"},
                           statement.mnemonic))
      scopes.back().branches.push_back(function.statements.size());
    function.statements.push_back(std::move(statement));
  }

  std::vector<Operand> parseList(StringRef close) {
    std::vector<Operand> list;
    if (tokens.accept(close))
      return list;
    do
      list.push_back(parseScalar());
    while (tokens.accept(","));
    tokens.expect(close);
    return list;
  }

  Operand parseOperand() {
    if (tokens.accept("{"))
      return {.kind = Operand::List, .items = parseList("}")};
    if (tokens.accept("("))
      return {.kind = Operand::List, .items = parseList(")")};
    if (!tokens.accept("["))
      return parseScalar();
    Operand address = parseScalar();
    address.bracketed = true;
    while (tokens.accept(","))
      address.items =
          tokens.accept("{") ? parseList("}") : std::vector{parseScalar()};
    tokens.expect("]");
    return address;
  }

  // 4.5.2.
  Operand parseLiteral() {
    Tokens ahead = tokens;
    bool isNegative = ahead.accept("-");
    StringRef text = ahead.peek();
    Operand literal{Operand::Decimal};
    if (text.consume_front_insensitive("0f") ||
        text.consume_front_insensitive("0d")) {
      literal.kind = llvm::toLower(ahead.peek()[1]) == 'f' ? Operand::Float32
                                                           : Operand::Float64;
      if (isNegative ||
          text.size() != (literal.kind == Operand::Float32 ? 8 : 16) ||
          text.getAsInteger(16, literal.number))
        tokens.failExpecting("0f and 8 hexadecimal digits, or 0d and 16");
    } else if (text.starts_with_insensitive("0x") ||
               text.find_first_of(".eE") == StringRef::npos) {
      return {.number = tokens.number()};
    }
    tokens.accept("-");
    tokens.next();
    return literal;
  }

  Operand parseScalar() {
    countItem();
    if (tokens.atNumber())
      return parseLiteral();
    if (tokens.accept("_"))
      return {.kind = Operand::Sink};
    Operand operand{.kind = Operand::Name, .negated = tokens.accept("!")};
    operand.name = tokens.identifier();
    std::optional<Symbol> symbol = find(operand.name);
    // As in %tid.x. A part of a register is left as a Name, which nothing
    // takes.
    if (tokens.peek().starts_with(".") &&
        tokens.peek().data() == operand.name.end()) {
      operand.name = {operand.name.data(),
                      operand.name.size() + tokens.next().size()};
    } else if (symbol) {
      operand.kind = symbol->variable ? Operand::OfVariable : Operand::Register;
      operand.id = symbol->id;
      operand.variable = symbol->variable;
    }
    if (tokens.accept("+") || tokens.peek() == "-")
      operand.number = tokens.number();
    return operand;
  }

  Tokens tokens;
  Function &function;
  SmallVector<Scope, 0> scopes;
  size_t items = 0;
  SourceLine origin, caller;
  std::map<std::tuple<unsigned, unsigned, unsigned>, SourceLine> callers;
};

} // namespace

Error Module::parseBody(Function &function) const {
  if (!function.body)
    return Error::success();
  BodyParser parser(*this, function);
  function.body.reset();
  return parser.run();
}

} // namespace relayout::ptx
