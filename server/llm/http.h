// HTTP, as far as a provider needs it.
#ifndef ELCANO_SERVER_LLM_HTTP_H_
#define ELCANO_SERVER_LLM_HTTP_H_

#include <cstddef>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace elcano {

inline constexpr size_t kMaxResponseBytes = size_t{8} << 20;

struct Url {
  // With any credentials and query: for the request only.
  std::string full;
  // Without them: for messages.
  std::string shown;
  // What `shown` leaves out, in the forms in which a server could echo it.
  std::vector<std::string> secrets;
  // Whether the host is this machine.
  bool loopback = false;
};

// An http or https `base`, with `path` after its own unless it ends so already. Errors are
// InvalidArgument, and never quote `base`.
absl::StatusOr<Url> JoinUrl(std::string_view base, std::string_view path);

struct HttpRequest {
  Url url;
  // Each is `Name: value`, on one line.
  std::vector<std::string> headers;
  std::string body;
};

struct HttpResponse {
  int status = 0;
  // The names are in lower case.
  std::map<std::string, std::string> headers;
  std::string body;
};

// Follows no redirect, and goes through the environment's proxy except to this machine. Cancelled
// soon after a stop; Unavailable if trying again may help. Thread-safe.
absl::StatusOr<HttpResponse> HttpPost(const HttpRequest& request, const std::stop_token& stop);

}  // namespace elcano

#endif  // ELCANO_SERVER_LLM_HTTP_H_
