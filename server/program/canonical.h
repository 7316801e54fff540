#ifndef ELCANO_SERVER_PROGRAM_CANONICAL_H_
#define ELCANO_SERVER_PROGRAM_CANONICAL_H_

#include <string>
#include <string_view>

#include "server/program/syntax.h"

namespace elcano {

// The code without its comments, its knobs' defaults, and any spacing that its language ignores.
std::string Canonicalize(std::string_view code, const Syntax& syntax);

}  // namespace elcano

#endif  // ELCANO_SERVER_PROGRAM_CANONICAL_H_
