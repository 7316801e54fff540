// Gives the Coordinator a thread, a clock, its models and the tuner.
#ifndef ELCANO_SERVER_RUNTIME_H_
#define ELCANO_SERVER_RUNTIME_H_

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "elcano/v1/worker_service.pb.h"
#include "server/llm/model.h"

namespace elcano {

class Coordinator;
struct Effects;

// Work that arrives together shares one commit. After a storage error all work fails with it.
// Thread-safe.
class Runtime {
 public:
  using Work = std::function<absl::Status(Coordinator&)>;
  using Done = std::function<void(absl::Status)>;
  using Models = std::map<std::string, std::unique_ptr<Model>>;

  // A worker's wait for a job. The messages stay valid until `done` is called.
  struct Poll {
    const v1::WorkerInfo* worker;
    v1::LeaseJobResponse* response;
    // Whether the caller has gone.
    std::function<bool()> abandoned;
    Done done;
  };

  // Unless it `advances`, it only answers requests: no job or model call starts.
  Runtime(Coordinator& coordinator, Models models, bool advances);
  ~Runtime() { Stop(); }

  // Runs `work` on the coordinator's thread, and calls `done` there once its changes are on disk.
  void Post(Work work, Done done);
  // As Post, and waits.
  absl::Status Call(Work work);
  void AwaitJob(Poll poll);

  // Waits until the stored state has moved on from `version`, and returns the new one.
  int64_t AwaitChange(int64_t version, absl::Duration timeout);

  // The error that stopped it, if any.
  absl::Status status() const;

  // Ends model calls, stores the replies that came, and makes later work Unavailable.
  void Stop();

 private:
  struct Event {
    Work work;
    Done done;
  };
  struct WaitingPoll {
    Poll poll;
    absl::Time deadline;
  };
  struct Task {
    std::string experiment;
    std::jthread thread;
  };

  void Loop();
  absl::Status Turn(std::vector<Event>& events);
  void ServePolls();
  void CarryOut(const Effects& effects);
  // Runs `job` on a thread of its own, and then posts the work that it returns.
  void Spawn(std::string experiment, std::function<Work(std::stop_token)> job);
  absl::Time Now() const;

  Coordinator& coordinator_;
  const Models models_;
  const absl::Time start_time_ = absl::Now();
  const std::chrono::steady_clock::time_point start_tick_ = std::chrono::steady_clock::now();

  mutable std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable state_changed_;
  std::vector<Event> events_;
  int64_t version_ = 0;
  absl::Status status_;
  bool stopping_ = false;
  bool stopped_ = false;

  // Only the coordinator's thread uses these.
  bool advances_;
  bool advance_again_ = true;
  std::list<WaitingPoll> polls_;
  std::list<Task> tasks_;

  std::jthread thread_;
};

}  // namespace elcano

#endif  // ELCANO_SERVER_RUNTIME_H_
