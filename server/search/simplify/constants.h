// The values that can be read off the source.
#ifndef ELCANO_SERVER_SEARCH_SIMPLIFY_CONSTANTS_H_
#define ELCANO_SERVER_SEARCH_SIMPLIFY_CONSTANTS_H_

#include <optional>

#include "server/search/simplify/offers.h"

namespace elcano {

// Of a literal, or of a variable that is only ever set to one, with any sign, negation or
// parentheses. True is 1.
std::optional<double> ConstantIn(const Outline& outline, TokenRange range);

// 2 for 0.75 and for 1200, and 0 for 0.
int SignificantDigits(double value);

}  // namespace elcano

#endif  // ELCANO_SERVER_SEARCH_SIMPLIFY_CONSTANTS_H_
