// Runs a search on the real coordinator, in one thread, with functions for workers.
#ifndef ELCANO_TESTS_BENCHMARKS_OFFLINE_H_
#define ELCANO_TESTS_BENCHMARKS_OFFLINE_H_

#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "elcano/v1/client_service.pb.h"

namespace elcano {

using OfflineWorker = std::function<v1::JobResult(const v1::Job&)>;

// Each worker has one slot, they take turns, and the clock stands still. Gives the experiment once
// it has finished.
absl::StatusOr<v1::Experiment> RunOffline(const v1::SubmitExperimentRequest& request,
                                          const std::vector<OfflineWorker>& workers);

}  // namespace elcano

#endif  // ELCANO_TESTS_BENCHMARKS_OFFLINE_H_
