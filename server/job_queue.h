// Which worker runs which job.
#ifndef ELCANO_SERVER_JOB_QUEUE_H_
#define ELCANO_SERVER_JOB_QUEUE_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "elcano/v1/worker_service.pb.h"

namespace elcano {

inline constexpr absl::Duration kLeaseTime = absl::Seconds(20);
inline constexpr absl::Duration kHeartbeatInterval = absl::Seconds(2);

struct JobOrder {
  std::string id;
  // The experiment's uid.
  std::string experiment;
  v1::Job::Kind kind = v1::Job::CASE;
  std::string case_name;
  int rounds = 0;
  // The job's other fields, which a trial's jobs share.
  std::shared_ptr<const v1::Job> common;
  int cpus = 1;
  std::set<std::string> labels;
  // Not leased before Start. A worker that has it from before a restart may still finish it.
  bool deferred = false;
};

struct FinishedJob {
  std::string experiment;
  // Slots times the time for which they were held.
  absl::Duration slot_time;
};

// Nothing here is stored: experiments order their missing jobs again when they resume, under the
// same ids, and heartbeats restore the leases.
class JobQueue {
 public:
  struct Load {
    int queued = 0;
    int running = 0;
  };

  // Lease tokens count up from `first_token`, which should differ from run to run.
  explicit JobQueue(uint64_t first_token) : first_token_(first_token), next_token_(first_token) {}

  void Add(JobOrder order);
  // Lets a deferred job be leased.
  void Start(const std::string& id);
  // If a worker is running it, its next heartbeat says to stop.
  void Withdraw(const std::string& id);
  void WithdrawAll(const std::string& experiment);
  // A held experiment's jobs are not leased.
  void Hold(const std::string& experiment, bool held);

  // Experiments take turns. Within one, jobs go in order, except to the worker with their build.
  std::optional<v1::LeaseJobResponse> Lease(const v1::WorkerInfo& info, absl::Time now);
  v1::HeartbeatResponse Heartbeat(const v1::HeartbeatRequest& request, absl::Time now);
  // Absent if the result does not count: the job is done already, or the worker was at fault.
  std::optional<FinishedJob> Complete(const v1::CompleteJobRequest& request, absl::Time now);
  // Takes back expired leases, and forgets silent workers.
  void Expire(absl::Time now);

  int slots() const;
  // Those that no job is using or waiting for.
  int idle_slots() const;
  std::vector<v1::Worker> workers() const;
  bool AnyWorkerHasBuild(const std::string& build_key) const;
  Load LoadOf(const std::string& experiment) const;
  // Why no worker can take the experiment's next job. Empty if one can, or there is no such job.
  std::string Obstacle(const std::string& experiment, absl::Time now) const;

 private:
  struct Holder {
    std::string worker;
    uint64_t token = 0;
    int cpus = 0;
    absl::Time start;
    absl::Time expiry;
  };
  struct Entry {
    JobOrder order;
    int64_t sequence = 0;
    std::optional<Holder> holder;
    // Workers that could not do it.
    std::set<std::string> tried_by;
  };
  struct Line {
    // By sequence, so that a job that comes back keeps its place.
    std::map<int64_t, Entry*> queued;
    int running = 0;
    bool held = false;
    int64_t last_turn = 0;
  };
  // A worker's run of faults on one experiment.
  struct Faults {
    int count = 0;
    absl::Time last;
  };
  struct Worker {
    v1::Worker record;
    absl::Time last_seen;
    // The latest last.
    std::deque<std::string> builds;
    std::map<std::string, Faults> faults;
  };

  Worker& Greet(const v1::WorkerInfo& info, absl::Time now);
  static bool Suits(const Worker& worker, const JobOrder& order, absl::Time now);
  bool IsBetterElsewhere(const Worker& worker, const Entry& entry, absl::Time now) const;
  Entry* Choose(const Worker& worker, const Line& line, absl::Time now) const;
  void Grant(Entry& entry, Worker& worker, uint64_t token, absl::Time now);
  void Release(Entry& entry);

  const uint64_t first_token_;
  uint64_t next_token_;
  int64_t sequence_ = 0;
  absl::Time next_sweep_ = absl::InfinitePast();
  absl::flat_hash_map<std::string, std::unique_ptr<Entry>> jobs_;
  std::map<std::string, Line> lines_;
  std::map<std::string, Worker> workers_;
};

}  // namespace elcano

#endif  // ELCANO_SERVER_JOB_QUEUE_H_
