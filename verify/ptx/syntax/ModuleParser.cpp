// Parses what lies outside the bodies of functions.

#include "relayout/verify/ptx/syntax/Declarations.h"

namespace relayout::ptx {
namespace {

std::vector<unsigned> parseSizes(Tokens &tokens) {
  std::vector<unsigned> sizes;
  do
    sizes.push_back(std::min<uint64_t>(tokens.number(), UINT32_MAX));
  while (tokens.accept(","));
  return sizes;
}

void parseDefinition(Tokens &tokens, Module &module, bool isKernel) {
  Function function{.isKernel = isKernel};
  function.results = parseParameters(tokens);
  function.name = tokens.identifier();
  function.parameters = parseParameters(tokens);
  while (!tokens.atEnd() && tokens.peek() != "{") {
    StringRef directive = tokens.next();
    if (directive == ";")
      return;
    if (directive == ".pragma")
      tokens.skipPast(";");
    else if (directive == ".reqntid")
      function.threads = parseSizes(tokens);
    else if (directive == ".maxntid")
      function.maxThreads = parseSizes(tokens);
    else if (directive == ".reqnctapercluster")
      function.ctas = parseSizes(tokens);
    else if (directive == ".maxclusterrank")
      function.maxCtas = parseSizes(tokens);
    else if (directive == ".blocksareclusters")
      tokens.fail(".blocksareclusters is not modelled");
  }
  function.body = tokens;
  module.functions.push_back(std::move(function));
  tokens.skipPast("}");
}

void parseFile(Tokens &tokens, Module &module) {
  StringRef &name = module.files[tokens.number()];
  // Some write the folder and the file apart.
  while (tokens.peek().starts_with("\""))
    name = tokens.next().trim('"');
  while (tokens.accept(","))
    tokens.number();
}

void parseModuleItem(Tokens &tokens, Module &module) {
  if (!tokens.peek().starts_with("."))
    return tokens.failExpecting("a PTX directive");
  StringRef directive = tokens.next();
  if (directive == ".version") {
    tokens.next();
  } else if (directive == ".target") {
    do
      if (StringRef name = tokens.identifier(); name.starts_with("sm_"))
        module.target = name;
    while (tokens.accept(","));
  } else if (directive == ".address_size") {
    tokens.expect("64");
  } else if (directive == ".file") {
    parseFile(tokens, module);
  } else if (directive == ".section") {
    tokens.skipPast("}");
  } else if (std::optional<StateSpace> space = spaceOfDirective(directive)) {
    parseVariables(tokens, *space, module.variables);
  } else if (directive == ".entry" || directive == ".func") {
    parseDefinition(tokens, module, directive == ".entry");
  } else if (!llvm::is_contained({".visible", ".extern", ".weak", ".common"},
                                 directive)) {
    tokens.skipPast(";");
  }
}

} // namespace

Expected<std::unique_ptr<Module>> Module::parse(StringRef text) {
  if (text.rtrim('\0').contains('\0'))
    return makeError(
        "the file holds NUL bytes, so it is binary, compressed or UTF-16; "
        "it must be PTX in UTF-8");
  auto module = std::make_unique<Module>();
  Tokens tokens(text);
  while (!tokens.atEnd())
    parseModuleItem(tokens, *module);
  if (Error error = tokens.takeError())
    return error;
  for (Variable &variable : module->variables)
    variable.isOfModule = true;
  return module;
}

} // namespace relayout::ptx
