// The worker: leases jobs, keeps the leases alive, and delivers the results.
#ifndef ELCANO_WORKERS_DAEMON_H_
#define ELCANO_WORKERS_DAEMON_H_

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "elcano/v1/connection.pb.h"
#include "elcano/v1/job.pb.h"
#include "evaluator/evaluator.h"

namespace elcano {

struct DaemonOptions {
  v1::Connection connection;
  // 0: one for each CPU that this process may use.
  int slots = 0;
  std::vector<std::string> labels;
  // Empty: DefaultCacheFolder.
  fs::path cache;
  EvaluatorOptions evaluator;
  // Told of outages and of the worker's own faults, from any thread. May be empty.
  std::function<void(const std::string&)> log;
};

class Daemon {
 public:
  // Makes no call yet. Fails if there is no sandbox or no cache folder to be had.
  static absl::StatusOr<std::unique_ptr<Daemon>> Create(DaemonOptions options);
  virtual ~Daemon() = default;

  virtual const v1::WorkerInfo& info() const = 0;

  // Works until it is stopped, which hands its running jobs back, or until the coordinator refuses
  // it. It waits out a coordinator that cannot be reached.
  virtual absl::Status Run(std::stop_token stop) = 0;
};

}  // namespace elcano

#endif  // ELCANO_WORKERS_DAEMON_H_
