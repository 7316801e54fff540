// Gathers what a job needs, from the caches where it can, and hands it to the evaluator.
#ifndef ELCANO_WORKERS_JOB_RUNNER_H_
#define ELCANO_WORKERS_JOB_RUNNER_H_

#include <atomic>
#include <map>
#include <memory>
#include <stop_token>

#include "absl/status/statusor.h"
#include "elcano/v1/job.pb.h"
#include "evaluator/evaluator.h"
#include "workers/cache_folder.h"
#include "workers/cores.h"
#include "workers/heats.h"
#include "workers/memo.h"

namespace elcano {

// Thread-safe.
class JobRunner {
 public:
  JobRunner(const Evaluator& evaluator, const CacheFolder& cache, int slots, Cores cores);

  // An error is the worker's fault, or Cancelled. `job_stop` abandons the job. A set-up that other
  // jobs will need too goes on until `worker_stop`.
  absl::StatusOr<v1::JobResult> Run(const v1::Job& job, const std::stop_token& job_stop,
                                    const std::stop_token& worker_stop);

 private:
  // A missing tool or mount fails every candidate. So a failure is blamed on the candidate only
  // while this worker has credit, which it earns by a success, of the seed if need be.
  struct Credit {
    std::atomic<int> cases = 0;
    std::atomic<int> verify = 0;
  };
  struct Harness {
    v1::Harness record;
    TempFolder files;
    std::unique_ptr<Credit> credit = std::make_unique<Credit>();
  };

  // A job whose harness is here, and set up.
  struct Ready {
    const Harness& harness;
    const fs::path& cache;
    const std::stop_token& stop;
    // Those that it has used, by key.
    std::map<std::string, Memo<TempFolder>::Handle> builds;
  };

  absl::StatusOr<v1::JobResult> RunOnCredit(Ready& ready, const v1::Job& job);
  absl::StatusOr<v1::JobResult> RunHeat(Ready& ready, const v1::Job& job);
  // The caller has claimed cores.
  absl::StatusOr<v1::JobResult> RunSteps(Ready& ready, const v1::Job& job);

  absl::StatusOr<Harness> FetchHarness(const std::string& digest,
                                       const std::stop_token& stop) const;
  absl::StatusOr<CacheFolder::Setup> SetUp(const Harness& harness,
                                           const std::stop_token& stop) const;
  absl::StatusOr<fs::path> SetUpAsExpected(const Harness& harness, const v1::Job& job,
                                           const std::stop_token& stop) const;

  const Evaluator& evaluator_;
  const CacheFolder& cache_;
  const Cores cores_;
  Heats heats_;
  Memo<Harness> harnesses_;
  Memo<fs::path> setups_;
  Memo<TempFolder> scratches_;
  Memo<TempFolder> builds_;
};

}  // namespace elcano

#endif  // ELCANO_WORKERS_JOB_RUNNER_H_
