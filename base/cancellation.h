#ifndef ELCANO_BASE_CANCELLATION_H_
#define ELCANO_BASE_CANCELLATION_H_

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "absl/time/time.h"

namespace elcano {

// Sleeps, unless a stop is requested first. Returns whether it slept the whole time.
inline bool SleepUnlessStopped(absl::Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(
      lock, stop, std::chrono::system_clock::now() + absl::ToChronoMicroseconds(duration),
      [] { return false; });
  return !stop.stop_requested();
}

}  // namespace elcano

#endif  // ELCANO_BASE_CANCELLATION_H_
