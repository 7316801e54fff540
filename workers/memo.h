#ifndef ELCANO_WORKERS_MEMO_H_
#define ELCANO_WORKERS_MEMO_H_

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace elcano {

// Makes each value once, however many slots want it at the same time, and keeps those used last.
// A value outlives its place here for as long as someone holds it. Thread-safe.
template <typename Value>
class Memo {
 public:
  using Handle = std::shared_ptr<const Value>;

  // The weights of the values that are kept sum to at most `capacity`.
  explicit Memo(
      size_t capacity,
      std::function<size_t(const Value&)> weigh = [](const Value&) -> size_t { return 1; })
      : capacity_(capacity), weigh_(std::move(weigh)) {}

  // An error is not kept: the next caller tries again.
  absl::StatusOr<Handle> Get(const std::string& key, const std::stop_token& stop,
                             absl::FunctionRef<absl::StatusOr<Value>()> make) {
    // Declared before the lock, as destroying a value may remove a large folder.
    std::list<Entry> evicted;
    std::unique_lock lock(mutex_);
    if (!made_.wait(lock, stop, [&] { return !making_.contains(key); })) {
      return absl::CancelledError();
    }
    if (const auto kept = std::ranges::find(kept_, key, &Entry::key); kept != kept_.end()) {
      kept_.splice(kept_.begin(), kept_, kept);
      return kept->value;
    }
    making_.insert(key);
    lock.unlock();
    absl::StatusOr<Value> value = make();
    const size_t weight = value.ok() ? weigh_(*value) : 0;
    lock.lock();
    making_.erase(key);
    made_.notify_all();
    if (!value.ok()) return value.status();
    kept_.push_front({key, std::make_shared<const Value>(*std::move(value)), weight});
    for (weight_ += weight; weight_ > capacity_ && kept_.size() > 1;) {
      weight_ -= kept_.back().weight;
      evicted.splice(evicted.end(), kept_, std::prev(kept_.end()));
    }
    return kept_.front().value;
  }

 private:
  struct Entry {
    std::string key;
    Handle value;
    size_t weight = 0;
  };

  const size_t capacity_;
  const std::function<size_t(const Value&)> weigh_;
  std::mutex mutex_;
  std::condition_variable_any made_;
  std::set<std::string> making_;
  // The last used first.
  std::list<Entry> kept_;
  size_t weight_ = 0;
};

}  // namespace elcano

#endif  // ELCANO_WORKERS_MEMO_H_
