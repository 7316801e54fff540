#include "server/scores.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/text.h"

namespace elcano {
namespace {

constexpr size_t kFeedbackBytes = 4000;

v1::Evaluation Failed(v1::Failure::Kind kind, const std::string& message) {
  v1::Evaluation evaluation;
  evaluation.mutable_failure()->set_kind(kind);
  evaluation.mutable_failure()->set_message(message);
  return evaluation;
}

}  // namespace

const std::string& MetricOf(const v1::Objective& objective) {
  return objective.has_minimize() ? objective.minimize() : objective.maximize();
}

double Merit(const v1::Objective& objective, double score) {
  return objective.has_minimize() ? -score : score;
}

bool IsNoisy(const v1::ExperimentConfig& config) {
  return std::ranges::any_of(config.objectives(), &v1::Objective::noisy);
}

double Combine(v1::Objective::Aggregate aggregate, const std::vector<double>& values) {
  const auto sum = [&](auto transform) {
    return std::transform_reduce(values.begin(), values.end(), 0.0L, std::plus(), transform);
  };
  const auto itself = [](long double value) { return value; };
  switch (aggregate) {
    case v1::Objective::GEOMEAN:
      return std::exp(sum([](long double value) { return std::log(value); }) / values.size());
    case v1::Objective::SUM:
      return sum(itself);
    case v1::Objective::MIN:
      return std::ranges::min(values);
    case v1::Objective::MAX:
      return std::ranges::max(values);
    default:
      return sum(itself) / values.size();
  }
}

v1::Evaluation Aggregate(const v1::ExperimentConfig& config,
                         const std::map<int, v1::CaseResult>& cases) {
  std::map<std::string, std::vector<double>> columns;
  for (const auto& [position, result] : cases) {
    for (const auto& [name, value] : result.metrics()) {
      if (std::isfinite(value)) columns[name].push_back(value);
    }
  }
  std::erase_if(columns, [&](const auto& column) { return column.second.size() < cases.size(); });

  v1::Evaluation evaluation;
  auto& metrics = *evaluation.mutable_metrics();
  for (const auto& [name, values] : columns) metrics[name] = Combine(v1::Objective::MEAN, values);
  for (const v1::Objective& objective : config.objectives()) {
    const std::string& name = MetricOf(objective);
    if (!columns.contains(name)) {
      return Failed(v1::Failure::NO_SCORE, absl::StrCat("a case gave no finite `", name, "`"));
    }
    metrics[name] = Combine(objective.aggregate(), columns[name]);
    if (!std::isfinite(metrics[name])) {
      const bool geomean = objective.aggregate() == v1::Objective::GEOMEAN;
      return Failed(v1::Failure::NON_FINITE_SCORE,
                    geomean ? absl::StrCat("`", name, "` is negative on a case, so has no geomean")
                            : absl::StrCat("the sum of `", name, "` overflows"));
    }
  }
  evaluation.set_score(metrics[MetricOf(config.objectives(0))]);
  return evaluation;
}

std::string DescribeBounds(const v1::Constraint& constraint) {
  std::string text;
  if (constraint.has_at_least()) text = absl::StrFormat("at least %.8g", constraint.at_least());
  if (constraint.has_at_most()) {
    absl::StrAppendFormat(&text, "%sat most %.8g", text.empty() ? "" : " and ",
                          constraint.at_most());
  }
  return text;
}

std::optional<v1::Evaluation> FindBreach(const v1::ExperimentConfig& config,
                                         const v1::Constraint& constraint,
                                         const std::map<int, v1::CaseResult>& cases) {
  v1::ExperimentConfig alone;
  v1::Objective& measure = *alone.add_objectives();
  measure.set_maximize(constraint.metric());
  for (const v1::Objective& objective : config.objectives()) {
    if (MetricOf(objective) == constraint.metric()) measure.set_aggregate(objective.aggregate());
  }
  if (constraint.aggregate() != v1::Objective::AGGREGATE_UNSPECIFIED) {
    measure.set_aggregate(constraint.aggregate());
  }
  v1::Evaluation measured = Aggregate(alone, cases);
  if (measured.has_failure()) return measured;

  const double value = measured.score();
  const bool low = constraint.has_at_least() && value < constraint.at_least();
  if (!low && !(constraint.has_at_most() && value > constraint.at_most())) return std::nullopt;
  v1::Evaluation breach =
      Failed(v1::Failure::CONSTRAINT_BROKEN,
             absl::StrFormat("`%s` is %.8g, and must be %s", constraint.metric(), value,
                             DescribeBounds(constraint)));
  const double bound = low ? constraint.at_least() : constraint.at_most();
  const double scale = bound == 0 || std::isinf(bound) ? 1 : std::abs(bound);
  breach.set_shortfall(1 - 1 / (1 + std::abs(value - bound) / scale));
  return breach;
}

v1::Evaluation ConstrainedAggregate(const v1::ExperimentConfig& config,
                                    const std::map<int, v1::CaseResult>& cases) {
  v1::Evaluation evaluation = Aggregate(config, cases);
  if (evaluation.has_failure()) return evaluation;
  for (const v1::Constraint& constraint : config.constraints()) {
    const std::optional<v1::Evaluation> breach = FindBreach(config, constraint, cases);
    if (!breach) continue;
    if (!FellShort(*breach)) return *breach;
    if (!evaluation.has_failure()) *evaluation.mutable_failure() = breach->failure();
    evaluation.clear_score();
    evaluation.set_shortfall(evaluation.shortfall() + breach->shortfall());
  }
  return evaluation;
}

std::string FeedbackOf(const std::map<int, v1::CaseResult>& cases) {
  std::string feedback;
  for (const auto& [position, result] : cases) {
    if (result.feedback().empty()) continue;
    absl::StrAppend(&feedback, result.name(), ": ", result.feedback(), "\n");
  }
  return Abridge(feedback, kFeedbackBytes);
}

v1::Stage SplitOf(v1::Stage stage) {
  if (stage == v1::SEARCH || stage == v1::TRAIN_HEATS) return v1::TRAIN;
  return stage == v1::VALIDATION_HEATS ? v1::VALIDATION : stage;
}

const google::protobuf::RepeatedPtrField<std::string>& CasesOf(const v1::Cases& cases,
                                                               v1::Stage stage) {
  if (SplitOf(stage) == v1::VALIDATION) return cases.validation();
  return stage == v1::TEST ? cases.test() : cases.train();
}

const v1::Evaluation& EvaluationOf(const v1::Trial& trial, v1::Stage stage) {
  switch (stage) {
    case v1::TRAIN:
      return trial.train();
    case v1::VALIDATION:
      return trial.validation();
    case v1::TEST:
      return trial.test();
    case v1::VERIFY:
      return trial.verify();
    default:
      return trial.search();
  }
}

v1::Evaluation& MutableEvaluationOf(v1::Trial& trial, v1::Stage stage) {
  switch (stage) {
    case v1::TRAIN:
      return *trial.mutable_train();
    case v1::VALIDATION:
      return *trial.mutable_validation();
    case v1::TEST:
      return *trial.mutable_test();
    case v1::VERIFY:
      return *trial.mutable_verify();
    default:
      return *trial.mutable_search();
  }
}

v1::Standing StandingOf(const v1::Trial& trial) {
  v1::Standing standing;
  standing.set_id(trial.candidate_id());
  standing.set_trial(trial.number());
  const v1::Evaluation& train = trial.train().has_score() ? trial.train() : trial.search();
  if (train.has_score()) standing.set_score(train.score());
  if (train.has_interval()) *standing.mutable_interval() = train.interval();
  *standing.mutable_metrics() = train.metrics();
  *standing.mutable_knobs() = trial.knobs();
  if (IsDone(trial.validation())) *standing.mutable_validation() = trial.validation();
  if (IsDone(trial.test())) *standing.mutable_test() = trial.test();
  for (const v1::Stage stage : {v1::VALIDATION, v1::TRAIN, v1::VERIFY}) {
    const v1::Evaluation& evaluation = EvaluationOf(trial, stage);
    if (evaluation.has_failure()) *standing.mutable_failure() = evaluation.failure();
  }
  return standing;
}

double ScoreOn(const v1::Standing& standing, v1::Stage stage) {
  if (SplitOf(stage) == v1::VALIDATION) return standing.validation().score();
  return stage == v1::TEST ? standing.test().score() : standing.score();
}

const v1::Interval& IntervalOn(const v1::Standing& standing, v1::Stage stage) {
  if (SplitOf(stage) == v1::VALIDATION) return standing.validation().interval();
  return stage == v1::TEST ? standing.test().interval() : standing.interval();
}

}  // namespace elcano
