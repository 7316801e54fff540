#ifndef ELCANO_SERVER_KEY_CHECK_H_
#define ELCANO_SERVER_KEY_CHECK_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "server/llm/keys.h"

namespace elcano {

// Keeps keys out of what is submitted. InvalidArgument, beginning with `what`, if it holds one.
inline absl::Status CheckForKeys(const Keys& keys, std::string_view what,
                                 std::string_view content) {
  const std::optional<std::string> variable = keys.FindIn(content);
  if (!variable) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(what, " holds the key in $", *variable,
                   ", which would reach workers and candidates; take it out, or list the file "
                   "under `exclude`"));
}

}  // namespace elcano

#endif  // ELCANO_SERVER_KEY_CHECK_H_
