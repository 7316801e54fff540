#include "server/evaluations.h"

#include <algorithm>
#include <initializer_list>

#include "absl/strings/str_cat.h"
#include "base/digest.h"
#include "base/status_macros.h"
#include "server/definition.h"
#include "server/scores.h"

namespace elcano {
namespace {

// A job needs the labels of the set-up and the build too, as its worker may have to make them.
void AddNeeds(const v1::ExperimentConfig& config, JobOrder& order) {
  const auto may_run = [&](const v1::Step& step) {
    order.labels.insert(step.labels().begin(), step.labels().end());
  };
  const auto runs = [&](const v1::Step& step) {
    may_run(step);
    order.cpus = std::max(order.cpus, step.cpus());
  };
  may_run(config.setup());
  may_run(config.fingerprint());
  if (order.kind == v1::Job::SETUP) return runs(config.setup());
  may_run(config.build());
  if (order.kind == v1::Job::BUILD) return runs(config.build());
  if (order.kind == v1::Job::VERIFY) return runs(config.verify());
  runs(config.run());
  runs(config.score());
}

v1::Job CommonPart(const Context& context, const Program& program, const v1::Trial& trial,
                   v1::Stage stage) {
  v1::Job job;
  job.set_harness_digest(context.harness_digest);
  job.set_fingerprint(context.record.fingerprint());
  job.set_seed_passes(context.record.has_baseline());
  if (stage == v1::SEARCH && trial.runtime_knobs()) {
    *job.mutable_sources() = ToFiles(program.RenderForRuntime());
    const auto variables = program.RuntimeVariables(ValuesOf(trial));
    job.mutable_knob_variables()->insert(variables.begin(), variables.end());
  } else {
    *job.mutable_sources() = ToFiles(program.Render(ValuesOf(trial)));
  }
  if (context.config.has_build()) {
    DigestBuilder key;
    key.Add(context.record.digest()).Add(context.record.fingerprint());
    for (const v1::File& file : job.sources()) key.Add(file.content());
    job.set_build_key(key.Finish());
  }
  // A candidate could read in the scratch folder what other splits left, and tell the model.
  const v1::Stage split = stage == v1::SEARCH ? v1::TRAIN : stage;
  job.set_scratch_key(Digest(absl::StrCat(context.record.uid(), "/", split)));
  return job;
}

}  // namespace

JobOrder SetupOrder(const Context& context) {
  v1::Job job;
  job.set_harness_digest(context.harness_digest);
  JobOrder order = {.id = context.record.uid() + "/setup",
                    .experiment = context.record.uid(),
                    .kind = v1::Job::SETUP,
                    .common = std::make_shared<v1::Job>(std::move(job))};
  AddNeeds(context.config, order);
  return order;
}

void Evaluations::Start(const Program& program, const v1::Trial& trial, v1::Stage stage) {
  const EvaluationKey key = {trial.candidate_id(), trial.number(), stage};
  const bool runtime = stage == v1::SEARCH && trial.runtime_knobs();
  Running& running = running_[key] = {
      .prefix = absl::StrCat(context_.record.uid(), "/", key.candidate, "/", key.trial, "/",
                             v1::Stage_Name(stage), runtime ? "/runtime/" : "/"),
      .common = std::make_shared<v1::Job>(CommonPart(context_, program, trial, stage)),
      .results = context_.history.CaseResults(key)};

  // A job of its own makes the build if cases would otherwise hold slots while they wait for it, or
  // if it needs other slots than they do.
  const v1::ExperimentConfig& config = context_.config;
  const bool one_job = stage == v1::VERIFY || CasesOf(stage).size() == 1;
  const bool builds_first = config.has_build() &&
                            (!one_job || config.build().cpus() != config.run().cpus()) &&
                            !context_.world.jobs.AnyWorkerHasBuild(running.common->build_key());
  if (builds_first) Order({key, v1::Job::BUILD}, /*deferred=*/false);
  if (stage == v1::VERIFY) return Order({key, v1::Job::VERIFY}, builds_first);
  for (int position = 0; position < CasesOf(stage).size(); ++position) {
    if (!running.results.contains(position)) Order({key, v1::Job::CASE, position}, builds_first);
  }
}

absl::StatusOr<bool> Evaluations::Require(const v1::Trial& trial, v1::Stage stage) {
  const bool needless = stage == v1::VERIFY  ? !context_.config.has_verify()
                        : stage == v1::TRAIN ? trial.has_search() && !trial.runtime_knobs()
                                             : CasesOf(stage).empty();
  if (needless || IsDone(EvaluationOf(trial, stage))) return true;
  if (!running_.contains({trial.candidate_id(), trial.number(), stage})) {
    ASSIGN_OR_RETURN(const Program program,
                     ProgramOf(context_.frame, context_.history.Candidate(trial.candidate_id())));
    Start(program, trial, stage);
  }
  return false;
}

std::optional<Evaluations::Outcome> Evaluations::OnResult(const std::string& job_id,
                                                          const v1::JobResult& result) {
  const auto node = purposes_.extract(job_id);
  if (node.empty()) return std::nullopt;
  const auto& [key, kind, position] = node.mapped();

  v1::Evaluation evaluation;
  if (result.has_failure()) {
    *evaluation.mutable_failure() = result.failure();
  } else if (kind == v1::Job::BUILD) {
    for (const std::string& id : running_.at(key).job_ids) context_.world.jobs.Start(id);
    return std::nullopt;
  } else if (kind == v1::Job::VERIFY) {
    evaluation.set_score(0);
  } else {
    std::map<int, v1::CaseResult>& results = running_.at(key).results;
    v1::CaseResult& stored = results[position] = result.case_result();
    stored.set_name(CasesOf(key.stage)[position]);
    context_.history.PutCaseResult(key, position, stored);
    if (std::ssize(results) < CasesOf(key.stage).size()) return std::nullopt;
    evaluation = Aggregate(context_.config, results);
  }
  return Finish(key, std::move(evaluation));
}

const google::protobuf::RepeatedPtrField<std::string>& Evaluations::CasesOf(v1::Stage stage) const {
  const v1::Cases& cases = context_.cases;
  if (stage == v1::VALIDATION) return cases.validation();
  return stage == v1::TEST ? cases.test() : cases.train();
}

void Evaluations::Order(const Purpose& purpose, bool deferred) {
  Running& running = running_.at(purpose.key);
  JobOrder order = {
      .id = absl::StrCat(running.prefix, v1::Job::Kind_Name(purpose.kind), "/", purpose.position),
      .experiment = context_.record.uid(),
      .kind = purpose.kind,
      .case_name =
          purpose.kind == v1::Job::CASE ? CasesOf(purpose.key.stage)[purpose.position] : "",
      .common = running.common,
      .deferred = deferred};
  AddNeeds(context_.config, order);
  running.job_ids.push_back(order.id);
  purposes_[order.id] = purpose;
  context_.world.jobs.Add(std::move(order));
}

Evaluations::Outcome Evaluations::Finish(const EvaluationKey& key, v1::Evaluation evaluation) {
  const auto running = running_.extract(key);
  for (const std::string& id : running.mapped().job_ids) {
    context_.world.jobs.Withdraw(id);
    purposes_.erase(id);
  }
  Outcome outcome = {key.stage, context_.history.Trial(key.candidate, key.trial)};
  MutableEvaluationOf(outcome.trial, key.stage) = std::move(evaluation);
  context_.history.PutTrial(outcome.trial);
  return outcome;
}

}  // namespace elcano
