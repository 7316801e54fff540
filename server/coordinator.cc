#include "server/coordinator.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/durations.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "server/config/config.h"
#include "server/definition.h"
#include "server/key_check.h"
#include "server/queries.h"

namespace elcano {
namespace {

using State = v1::Experiment;

constexpr size_t kMaxNameBytes = 200;

bool HasEnded(const v1::Experiment& record) {
  return record.state() != State::RUNNING && record.state() != State::PAUSED;
}

absl::Status Ended(const v1::Experiment& record, std::string_view verb) {
  return absl::FailedPreconditionError(
      absl::StrCat("cannot ", verb, " ", record.name(), ": it is ",
                   absl::AsciiStrToLower(v1::Experiment::State_Name(record.state())),
                   "; to carry on with it, run or submit its folder again"));
}

}  // namespace

Coordinator::Coordinator(Store& store, CoordinatorOptions options)
    : options_(std::move(options)),
      random_(options_.entropy),
      world_{.store = store, .jobs = JobQueue(random_.Next())} {}

void Coordinator::Advance() {
  world_.jobs.Expire(world_.now);
  const int running = static_cast<int>(std::ranges::count_if(
      active_, [](const auto& item) { return item.second->record().state() == State::RUNNING; }));
  const int share = (world_.jobs.slots() + running - 1) / std::max(running, 1);
  std::vector<std::pair<v1::Experiment, absl::Status>> damaged;
  for (const auto& [uid, experiment] : active_) {
    if (std::optional<v1::Failure> problem = Blocker(*experiment)) {
      experiment->Pause(std::move(problem));
    }
    if (absl::Status status = experiment->Advance(share); !status.ok()) {
      damaged.emplace_back(experiment->record(), std::move(status));
    }
  }
  for (auto& [record, status] : damaged) SetAside(std::move(record), status);
}

absl::Status Coordinator::Commit() {
  std::vector<std::string> ended;
  for (const auto& [uid, experiment] : active_) {
    experiment->Save();
    if (HasEnded(experiment->record())) ended.push_back(uid);
  }
  for (const std::string& uid : ended) Deactivate(uid);
  return world_.store.Commit();
}

void Coordinator::ResumeAll() {
  for (const v1::Experiment& record : world_.store.Experiments(0, -1)) {
    if (HasEnded(record)) continue;
    if (const auto active = Activate(record); !active.ok()) SetAside(record, active.status());
  }
}

absl::StatusOr<std::string> Coordinator::UploadFile(const std::string& content) {
  if (content.size() > kMaxFileBytes) {
    return absl::InvalidArgumentError(absl::StrCat("it is over ", kMaxFileBytes >> 20, " MiB"));
  }
  RETURN_IF_ERROR(CheckForKeys(options_.keys, "it", content));
  return world_.store.PutFile(content);
}

absl::StatusOr<v1::SubmitExperimentResponse> Coordinator::Submit(
    const v1::SubmitExperimentRequest& request) {
  if (options_.single_run && !active_.empty()) {
    return absl::FailedPreconditionError(
        "this coordinator belongs to an `elcano run`, and ends with it; for several experiments, "
        "use `elcano serve`");
  }
  RETURN_IF_ERROR(CheckSubmission(request));
  RETURN_IF_ERROR(CheckModel(request));

  // Scores compare only under one digest, so a changed folder is another experiment.
  const std::string digest = ScoreDigest(request.spec());
  std::optional<v1::Experiment> record, previous;
  std::vector<std::string> false_starts;
  for (v1::Experiment& other : world_.store.Experiments(0, -1)) {
    if (other.submitted_name() != request.name() && other.name() != request.name()) continue;
    const bool same = other.digest() == digest && other.evaluate_only() == request.evaluate_only();
    if (other.state() == State::FAILED ||
        (!same && !other.has_baseline() && !FindActive(other.uid()))) {
      false_starts.push_back(other.uid());
    } else if (same) {
      record = std::move(other);
    } else if (!previous) {
      previous = std::move(other);
    }
  }
  v1::SubmitExperimentResponse response;
  response.set_resumed(record.has_value());
  if (!record) record = Create(request);
  world_.store.HistoryOf(record->uid()).PutSpec(request.spec());
  world_.store.MarkSubmitted(record->uid());
  // An experiment that never got past its seed holds no work. Mending it should not pile them up.
  for (const std::string& uid : false_starts) world_.store.DeleteExperiment(uid);
  if (!response.resumed()) record->set_name(FreeName(request.name()));
  if (!response.resumed() && previous) {
    response.set_previous_experiment(previous->name());
    const std::vector<std::string> differences =
        ScoreDifferences(world_.store.HistoryOf(previous->uid()).Spec(), request.spec());
    response.mutable_differences()->Assign(differences.begin(), differences.end());
  }

  ASSIGN_OR_RETURN(Experiment* const experiment, Activate(*record));
  RETURN_IF_ERROR(
      experiment->Resubmit(request.model(), request.has_seed() ? request.seed() : record->seed()));
  experiment->Save();
  *response.mutable_experiment() = experiment->Describe();
  response.mutable_offered_models()->Assign(options_.models.begin(), options_.models.end());
  response.set_last_finish_order(world_.store.HistoryOf(record->uid()).LastFinishOrder());
  return response;
}

absl::StatusOr<v1::Experiment> Coordinator::Get(const std::string& name) const {
  ASSIGN_OR_RETURN(const v1::Experiment record, FindExperiment(world_.store, name));
  return Describe(record);
}

absl::StatusOr<v1::Experiment> Coordinator::Pause(const std::string& name) {
  ASSIGN_OR_RETURN(Experiment* const experiment, ActivateUnlessEnded(name, "pause"));
  experiment->Pause();
  return experiment->Describe();
}

absl::StatusOr<v1::Experiment> Coordinator::Resume(const std::string& name) {
  ASSIGN_OR_RETURN(Experiment* const experiment, ActivateUnlessEnded(name, "resume"));
  experiment->Resume();
  return experiment->Describe();
}

absl::StatusOr<v1::Experiment> Coordinator::Cancel(const std::string& name) {
  ASSIGN_OR_RETURN(v1::Experiment record, Get(name));
  if (record.state() == State::CANCELLED) return record;
  ASSIGN_OR_RETURN(Experiment* const experiment, ActivateUnlessEnded(name, "cancel"));
  experiment->Cancel();
  Deactivate(record.uid());
  return Get(name);
}

absl::Status Coordinator::Delete(const std::string& name) {
  if (name.empty()) return absl::InvalidArgumentError("name the experiment to delete");
  ASSIGN_OR_RETURN(const v1::Experiment record, Get(name));
  if (Experiment* const experiment = FindActive(record.uid())) {
    if (record.state() == State::RUNNING) {
      return absl::FailedPreconditionError(name + " is running; pause or cancel it first");
    }
    experiment->Cancel();
    Deactivate(record.uid());
  }
  world_.store.DeleteExperiment(record.uid());
  return absl::OkStatus();
}

absl::StatusOr<v1::Candidate> Coordinator::Propose(const v1::ProposeCandidateRequest& request) {
  ASSIGN_OR_RETURN(const v1::Experiment record, Get(request.experiment()));
  if (HasEnded(record) && record.state() != State::FINISHED) return Ended(record, "add to");
  for (const v1::File& file : request.files()) {
    RETURN_IF_ERROR(CheckForKeys(options_.keys, file.path(), file.content()));
  }
  ASSIGN_OR_RETURN(Experiment* const experiment, Activate(record));
  return experiment->Propose(ToSources(request.files()));
}

v1::Experiment Coordinator::Describe(const v1::Experiment& record) const {
  const Experiment* const experiment = FindActive(record.uid());
  return experiment == nullptr ? record : experiment->Describe();
}

std::optional<v1::LeaseJobResponse> Coordinator::Lease(const v1::WorkerInfo& worker) {
  const int slots_before = world_.jobs.slots();
  std::optional<v1::LeaseJobResponse> lease = world_.jobs.Lease(worker, world_.now);
  if (world_.jobs.slots() != slots_before) world_.effects.advance_again = true;
  return lease;
}

v1::HeartbeatResponse Coordinator::Heartbeat(const v1::HeartbeatRequest& request) {
  return world_.jobs.Heartbeat(request, world_.now);
}

void Coordinator::Complete(const v1::CompleteJobRequest& request) {
  const std::optional<FinishedJob> job = world_.jobs.Complete(request, world_.now);
  if (!job) return;
  if (Experiment* const experiment = FindActive(job->experiment)) {
    experiment->OnJobResult(request.lease().job_id(), request.result(), job->slot_time);
  }
}

void Coordinator::OnReply(const TaskKey& key, const absl::StatusOr<Reply>& reply) {
  if (Experiment* const experiment = FindActive(key.experiment)) experiment->OnReply(key, reply);
}

void Coordinator::OnRetry(const TaskKey& key, const std::string& reason) {
  if (Experiment* const experiment = FindActive(key.experiment)) experiment->OnRetry(key, reason);
}

void Coordinator::OnSuggestion(const TaskKey& key, const std::optional<tuner::Point>& point) {
  if (Experiment* const experiment = FindActive(key.experiment)) {
    experiment->OnSuggestion(key, point);
  }
}

absl::Status Coordinator::CheckSubmission(const v1::SubmitExperimentRequest& request) const {
  const std::string& name = request.name();
  if (name.empty() || name.size() > kMaxNameBytes ||
      std::ranges::any_of(name, [](char c) { return c == '/' || absl::ascii_iscntrl(c); })) {
    return absl::InvalidArgumentError(
        "an experiment's name has 1 to 200 bytes, and no `/` or control character");
  }
  const v1::Stage stage = request.evaluate_only();
  const bool searches = stage == v1::STAGE_UNSPECIFIED;
  if (!searches && stage != v1::TRAIN && stage != v1::VALIDATION && stage != v1::TEST) {
    return absl::InvalidArgumentError("evaluate_only is TRAIN, VALIDATION or TEST");
  }
  const v1::ExperimentSpec& spec = request.spec();
  RETURN_IF_ERROR(CheckSpec(spec));
  RETURN_IF_ERROR(
      CheckForKeys(options_.keys, "experiment.yaml or --var", spec.config().SerializeAsString()));
  for (const v1::File& file : spec.templates()) {
    RETURN_IF_ERROR(CheckForKeys(options_.keys, file.path(), file.content()));
  }
  RETURN_IF_ERROR(ParseTemplate(spec, /*needs_blocks=*/searches).status());
  for (const v1::FileRef& file : spec.files()) {
    if (!world_.store.HasFile(file.digest())) {
      return absl::FailedPreconditionError(file.path() + " was not uploaded");
    }
  }
  return absl::OkStatus();
}

absl::Status Coordinator::CheckModel(const v1::SubmitExperimentRequest& request) const {
  const std::string& model = request.model();
  if (model.empty()) return absl::OkStatus();
  if (!absl::c_contains(options_.models, model)) {
    return absl::InvalidArgumentError(
        absl::StrCat("this coordinator does not offer the model ", model, "; it offers ",
                     options_.models.empty() ? "none" : absl::StrJoin(options_.models, ", "),
                     " (see `elcano serve --model`)"));
  }
  if (request.spec().config().budget().has_dollars()) {
    return absl::InvalidArgumentError(
        absl::StrCat("budget.dollars cannot be kept, as the prices of ", model,
                     " are not known; use budget.candidates"));
  }
  return absl::OkStatus();
}

std::string Coordinator::FreeName(const std::string& wanted) const {
  std::string name = wanted;
  for (int n = 2; world_.store.FindExperiment(name); ++n) name = absl::StrCat(wanted, "-", n);
  return name;
}

v1::Experiment Coordinator::Create(const v1::SubmitExperimentRequest& request) {
  v1::Experiment record;
  record.set_uid(absl::StrCat(absl::Hex(random_.Next(), absl::kZeroPad16)));
  record.set_name("/" + record.uid());  // Until the caller names it.
  record.set_submitted_name(request.name());
  record.set_digest(ScoreDigest(request.spec()));
  record.set_evaluate_only(request.evaluate_only());
  record.set_state(State::RUNNING);
  record.set_phase(v1::Experiment::SETTING_UP);
  *record.mutable_create_time() = ToProto(world_.now);
  world_.store.PutExperiment(record);
  return record;
}

absl::StatusOr<Experiment*> Coordinator::Activate(const v1::Experiment& record) {
  if (Experiment* const experiment = FindActive(record.uid())) return experiment;
  ASSIGN_OR_RETURN(std::unique_ptr<Experiment> experiment, Experiment::Load(world_, record));
  return (active_[record.uid()] = std::move(experiment)).get();
}

absl::StatusOr<Experiment*> Coordinator::ActivateUnlessEnded(const std::string& name,
                                                             std::string_view verb) {
  ASSIGN_OR_RETURN(const v1::Experiment record, Get(name));
  if (HasEnded(record)) return Ended(record, verb);
  return Activate(record);
}

void Coordinator::Deactivate(const std::string& uid) {
  if (const auto node = active_.extract(uid)) node.mapped()->Save();
  world_.jobs.WithdrawAll(uid);
}

void Coordinator::SetAside(v1::Experiment record, const absl::Status& cause) {
  Deactivate(record.uid());
  world_.effects.abandoned.push_back(record.uid());
  record.set_state(State::PAUSED);
  record.mutable_problem()->set_kind(v1::Failure::DAMAGED);
  record.mutable_problem()->set_message(ToUtf8(cause.message()));
  world_.store.PutExperiment(record);
}

Experiment* Coordinator::FindActive(const std::string& uid) const {
  const auto found = active_.find(uid);
  return found == active_.end() ? nullptr : found->second.get();
}

std::optional<v1::Failure> Coordinator::Blocker(const Experiment& experiment) const {
  const v1::Experiment& record = experiment.record();
  if (record.state() != State::RUNNING) return std::nullopt;
  v1::Failure problem;
  if (!record.model().empty() && !absl::c_contains(options_.models, record.model())) {
    problem.set_kind(v1::Failure::MODEL_FAILED);
    problem.set_message(absl::StrCat("this coordinator does not offer ", record.model(),
                                     "; restart it with that --model, or submit with another"));
    return problem;
  }
  if (!options_.single_run || world_.jobs.slots() == 0) return std::nullopt;
  const std::string obstacle = world_.jobs.Obstacle(record.uid(), world_.now);
  if (obstacle.empty()) return std::nullopt;
  problem.set_kind(v1::Failure::WORKERS_FAILED);
  problem.set_message("it needs " + obstacle);
  return problem;
}

}  // namespace elcano
