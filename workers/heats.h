// Runs the programs of a HEAT job in turn, so that whatever slows the machine slows them alike.
#ifndef ELCANO_WORKERS_HEATS_H_
#define ELCANO_WORKERS_HEATS_H_

#include <cstddef>
#include <mutex>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "elcano/v1/job.pb.h"

namespace elcano {

// The CASE job of each of a heat's runners.
std::vector<v1::Job> RunnerJobs(v1::Job heat);

// Thread-safe.
class Heats {
 public:
  using RunOnce = absl::FunctionRef<absl::StatusOr<v1::JobResult>(const v1::Job&)>;

  // The baseline gets a warm-up, and so does each program that has not run the case on this worker.
  // Then each pair of rounds goes in a random order and back, which cancels a steady drift. A
  // runner that fails drops out. If the baseline does, that is the result's `failure`.
  absl::StatusOr<v1::JobResult> Run(const v1::ExperimentConfig& config, const v1::Job& heat,
                                    RunOnce run);

 private:
  bool IsFirstRun(const v1::Job& job);

  std::mutex mutex_;
  absl::flat_hash_set<size_t> warm_;
};

}  // namespace elcano

#endif  // ELCANO_WORKERS_HEATS_H_
