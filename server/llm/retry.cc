#include "server/llm/retry.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/random.h"

namespace elcano {
namespace {

constexpr absl::Duration kFirstBackoff = absl::Milliseconds(500);
constexpr absl::Duration kLongestBackoff = absl::Minutes(1);
constexpr absl::Duration kLongestRequestedWait = absl::Minutes(2);

// Before the first reply. Slow failures use up the time at once, and still get a few attempts.
constexpr int kFewestAttempts = 3;
constexpr int kMostAttempts = 6;
constexpr absl::Duration kFirstPatience = absl::Seconds(20);
// After it.
constexpr absl::Duration kPatience = absl::Hours(1);

std::optional<absl::Duration> RequestedWait(const std::map<std::string, std::string>& headers,
                                            absl::Time now) {
  for (const auto& [name, unit] : {std::pair("retry-after-ms", absl::Milliseconds(1)),
                                   std::pair("retry-after", absl::Seconds(1))}) {
    const auto header = headers.find(name);
    if (header == headers.end()) continue;
    if (double count = 0; absl::SimpleAtod(header->second, &count) && count >= 0) {
      return unit * count;
    }
    if (absl::Time date;
        absl::ParseTime("%a, %d %b %Y %H:%M:%S GMT", header->second, &date, nullptr)) {
      return date - now;
    }
  }
  return std::nullopt;
}

absl::Duration Wait(int attempts, std::optional<absl::Duration> requested, Random& random) {
  absl::Duration wait = std::min(kFirstBackoff * std::exp2(attempts - 1), kLongestBackoff);
  // A server that keeps asking for no wait at all is still not hammered.
  if (requested) wait = std::clamp(*requested, wait / 8, kLongestRequestedWait);
  // Calls that failed together come back apart, and none sooner than it was asked to.
  return wait * (1 + random.Unit() / 4);
}

class RetryingModel : public Model {
 public:
  RetryingModel(AttemptFunction attempt, RetryClock clock)
      : attempt_(std::move(attempt)), clock_(std::move(clock)) {}

  absl::StatusOr<Reply> Call(const Prompt& prompt, const CallContext& context) override {
    const absl::Time start = clock_.now();
    Random random = Random::For({static_cast<uint64_t>(absl::ToUnixNanos(start)), ++calls_});
    for (int attempts = 1; !context.stop.stop_requested(); ++attempts) {
      Attempt attempt = attempt_(prompt, context.stop);
      if (attempt.reply.ok()) answered_ = true;
      if (!absl::IsUnavailable(attempt.reply.status())) return std::move(attempt.reply);
      if (context.stop.stop_requested()) break;

      const std::string_view cause = attempt.reply.status().message();
      const absl::Time now = clock_.now();
      if (GivesUp(attempts, now - start)) {
        return absl::UnavailableError(
            absl::StrCat(cause, ". Gave up after ", attempts, " attempts in ",
                         absl::FormatDuration(absl::Trunc(now - start, absl::Seconds(1))), ": ",
                         answered_ ? "resume when the server is back"
                                   : "check --base-url, and that the server is running"));
      }
      const absl::Duration wait = Wait(attempts, RequestedWait(attempt.headers, now), random);
      if (context.on_retry) {
        context.on_retry(
            absl::StrFormat("%s; trying again in %.1fs", cause, absl::ToDoubleSeconds(wait)));
      }
      if (!clock_.sleep(wait, context.stop)) break;
    }
    return absl::CancelledError("the call was stopped");
  }

 private:
  bool GivesUp(int attempts, absl::Duration elapsed) const {
    if (attempts < kFewestAttempts) return false;
    return answered_ ? elapsed >= kPatience
                     : attempts >= kMostAttempts || elapsed >= kFirstPatience;
  }

  const AttemptFunction attempt_;
  const RetryClock clock_;
  std::atomic<bool> answered_ = false;
  std::atomic<uint64_t> calls_ = 0;
};

}  // namespace

std::unique_ptr<Model> WithRetries(AttemptFunction attempt, RetryClock clock) {
  return std::make_unique<RetryingModel>(std::move(attempt), std::move(clock));
}

}  // namespace elcano
