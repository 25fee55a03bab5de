// What may be declared both in a module and in a function.

#ifndef RELAYOUT_VERIFY_PTX_SYNTAX_DECLARATIONS_H
#define RELAYOUT_VERIFY_PTX_SYNTAX_DECLARATIONS_H

#include "relayout/verify/ptx/syntax/Syntax.h"

namespace relayout::ptx {

/// Reads what follows a state space, up to the semicolon: attributes, a type,
/// and names with their sizes.
void parseVariables(Tokens &tokens, StateSpace space,
                    std::deque<Variable> &variables);

/// A list in parentheses, if one is next.
std::deque<Variable> parseParameters(Tokens &tokens);

/// The space of a directive such as ".shared".
std::optional<StateSpace> spaceOfDirective(StringRef directive);

} // namespace relayout::ptx

#endif
