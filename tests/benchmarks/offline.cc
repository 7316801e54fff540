#include "tests/benchmarks/offline.h"

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "server/coordinator.h"
#include "storage/store.h"
#include "tuner/tuner.h"

namespace elcano {
namespace {

// Returns whether there was a job.
bool Work(Coordinator& coordinator, const v1::WorkerInfo& info, const OfflineWorker& worker) {
  const std::optional<v1::LeaseJobResponse> lease = coordinator.Lease(info);
  if (!lease) return false;
  v1::CompleteJobRequest request;
  request.set_worker_id(info.id());
  *request.mutable_lease() = lease->lease();
  *request.mutable_result() = worker(lease->job());
  coordinator.Complete(request);
  return true;
}

}  // namespace

absl::StatusOr<v1::Experiment> RunOffline(const v1::SubmitExperimentRequest& request,
                                          const std::vector<OfflineWorker>& workers) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Store> store, Store::Open(":memory:"));
  Coordinator coordinator(*store, CoordinatorOptions{.entropy = request.seed()});
  RETURN_IF_ERROR(coordinator.Submit(request).status());
  std::vector<v1::HeartbeatRequest> heartbeats(workers.size());
  for (size_t i = 0; i < workers.size(); ++i) {
    heartbeats[i].mutable_worker()->set_id(absl::StrCat(i));
    heartbeats[i].mutable_worker()->set_slots(1);
    coordinator.Heartbeat(heartbeats[i]);
  }

  for (bool busy = true; busy;) {
    coordinator.Advance();
    const Effects effects = coordinator.TakeEffects();
    for (const SuggestionRequest& suggestion : effects.suggestion_requests) {
      coordinator.OnSuggestion(suggestion.key, tuner::Suggest(suggestion.study));
    }
    busy = effects.advance_again || !effects.suggestion_requests.empty();
    for (size_t i = 0; i < workers.size(); ++i) {
      busy |= Work(coordinator, heartbeats[i].worker(), workers[i]);
    }
  }
  // Nothing here outlives a crash, so one commit serves, to bring out any error of the store.
  RETURN_IF_ERROR(coordinator.Commit());

  ASSIGN_OR_RETURN(v1::Experiment experiment, coordinator.Get(request.name()));
  if (experiment.state() == v1::Experiment::FINISHED) return experiment;
  return absl::InternalError(
      absl::StrCat("the search stopped while ", v1::Experiment::Phase_Name(experiment.phase()),
                   ": ", experiment.problem().message(), experiment.waiting_for()));
}

}  // namespace elcano
