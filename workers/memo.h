#ifndef ELCANO_WORKERS_MEMO_H_
#define ELCANO_WORKERS_MEMO_H_

#include <algorithm>
#include <condition_variable>
#include <cstddef>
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

  explicit Memo(size_t capacity) : capacity_(capacity) {}

  // An error is not kept: the next caller tries again.
  absl::StatusOr<Handle> Get(const std::string& key, const std::stop_token& stop,
                             absl::FunctionRef<absl::StatusOr<Value>()> make) {
    // Declared before the lock, as destroying a value may remove a large folder.
    Handle evicted;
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
    lock.lock();
    making_.erase(key);
    made_.notify_all();
    if (!value.ok()) return value.status();
    kept_.push_front({key, std::make_shared<const Value>(*std::move(value))});
    if (kept_.size() > capacity_) {
      evicted = std::move(kept_.back().value);
      kept_.pop_back();
    }
    return kept_.front().value;
  }

 private:
  struct Entry {
    std::string key;
    Handle value;
  };

  const size_t capacity_;
  std::mutex mutex_;
  std::condition_variable_any made_;
  std::set<std::string> making_;
  // The last used first.
  std::list<Entry> kept_;
};

}  // namespace elcano

#endif  // ELCANO_WORKERS_MEMO_H_
