// When a failed call is tried again, whatever the provider.
#ifndef ELCANO_SERVER_LLM_RETRY_H_
#define ELCANO_SERVER_LLM_RETRY_H_

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/cancellation.h"
#include "server/llm/model.h"

namespace elcano {

// One request's outcome.
struct Attempt {
  // Unavailable, with a message of one line, if trying again may help.
  absl::StatusOr<Reply> reply;
  // Of the response, with names in lower case. They may say how long to wait.
  std::map<std::string, std::string> headers;
};

using AttemptFunction = std::function<Attempt(const Prompt&, const std::stop_token&)>;

struct RetryClock {
  std::function<absl::Time()> now = absl::Now;
  std::function<bool(absl::Duration, const std::stop_token&)> sleep = SleepUnlessStopped;
};

// A Model that repeats `attempt`, which is thread-safe. It gives up soon until it has had a reply,
// since the address is then probably wrong, and afterwards outlasts an outage of an hour.
std::unique_ptr<Model> WithRetries(AttemptFunction attempt, RetryClock clock = {});

}  // namespace elcano

#endif  // ELCANO_SERVER_LLM_RETRY_H_
