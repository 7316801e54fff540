// Matchers for absl::Status and absl::StatusOr.
#ifndef ELCANO_BASE_TESTING_H_
#define ELCANO_BASE_TESTING_H_

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace elcano {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// EXPECT_THAT(Parse(""), IsError(absl::StatusCode::kInvalidArgument, "part of the message"));
MATCHER_P2(IsError, code, text, "") {
  const absl::Status status = StatusOf(arg);
  *result_listener << status;
  return status.code() == code && std::string(status.message()).find(text) != std::string::npos;
}

}  // namespace elcano

#define EXPECT_OK(expression) EXPECT_EQ(::elcano::StatusOf(expression), ::absl::OkStatus())
#define ASSERT_OK(expression) ASSERT_EQ(::elcano::StatusOf(expression), ::absl::OkStatus())

#define ASSERT_OK_AND_ASSIGN(target, expression) \
  ELCANO_ASSERT_OK_AND_ASSIGN(ELCANO_JOIN(elcano_result_, __LINE__), target, expression)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ELCANO_ASSERT_OK_AND_ASSIGN(result, target, expression) \
  auto result = (expression);                                   \
  ASSERT_OK(result);                                            \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // ELCANO_BASE_TESTING_H_
