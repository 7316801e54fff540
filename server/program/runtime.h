// C and C++ that reads its knobs from the environment.
#ifndef ELCANO_SERVER_PROGRAM_RUNTIME_H_
#define ELCANO_SERVER_PROGRAM_RUNTIME_H_

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "server/program/knob.h"
#include "server/program/knob_call.h"
#include "server/program/syntax.h"

namespace elcano {

// The name and content of the variable that carries a value.
std::pair<std::string, std::string> RuntimeVariable(const Knob& knob, double value);

// What must precede a file that uses these knobs. The line after it is line 1.
std::string RuntimePrelude(std::span<const Knob> knobs);

// An expression of the type of the call's literals.
std::string RuntimeExpression(const KnobCall& call, const Syntax& syntax);

// Whether RuntimeExpression could compile in this file and yet not act as the literal does.
bool NeedsLiterals(std::string_view file, const Syntax& syntax);

}  // namespace elcano

#endif  // ELCANO_SERVER_PROGRAM_RUNTIME_H_
