// What the tokens tell about an expression.
#ifndef ELCANO_SERVER_SEARCH_MUTATIONS_EXPRESSION_H_
#define ELCANO_SERVER_SEARCH_MUTATIONS_EXPRESSION_H_

#include <cstddef>
#include <string_view>

#include "server/search/mutations/outline.h"

namespace elcano {

inline constexpr std::string_view kAssignments = "= += -= *= /=";
inline constexpr std::string_view kOrderings = "< <= > >=";

// Whether the token stands between two operands, unlike a sign, a pointer's `*` or a redirection.
bool IsBinary(const Outline& outline, size_t i);

// How far an operand reaches: over arithmetic, or over comparisons too.
enum class Reach { kSum, kComparison };

// The start of the operand before the operator at `i`, and the end of the one after it.
size_t OperandBegin(const Outline& outline, size_t i, Reach reach);
size_t OperandEnd(const Outline& outline, size_t i, Reach reach);

// If it is numeric or kUnknown, appending `+ x` adds to the whole expression.
ValueType TypeOf(const Outline& outline, size_t begin, size_t end);

// Whether the range tests that a pointer or an optional is there, so that later code may use it.
bool TestsPresence(const Outline& outline, size_t begin, size_t end);

}  // namespace elcano

#endif  // ELCANO_SERVER_SEARCH_MUTATIONS_EXPRESSION_H_
