#ifndef ELCANO_BASE_STATUS_MACROS_H_
#define ELCANO_BASE_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define RETURN_IF_ERROR(expression)                                                             \
  do {                                                                                          \
    if (::absl::Status elcano_status = (expression); !elcano_status.ok()) return elcano_status; \
  } while (false)

// ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
#define ASSIGN_OR_RETURN(target, expression) \
  ELCANO_ASSIGN_OR_RETURN(ELCANO_JOIN(elcano_result_, __LINE__), target, expression)

#define ELCANO_JOIN(a, b) ELCANO_JOIN_EXPANDED(a, b)
#define ELCANO_JOIN_EXPANDED(a, b) a##b
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ELCANO_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                               \
  if (!result.ok()) return std::move(result).status();      \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // ELCANO_BASE_STATUS_MACROS_H_
