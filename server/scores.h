// From the metrics of cases to the scores of trials.
#ifndef ELCANO_SERVER_SCORES_H_
#define ELCANO_SERVER_SCORES_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "elcano/v1/config.pb.h"
#include "elcano/v1/experiment.pb.h"

namespace elcano {

const std::string& MetricOf(const v1::Objective& objective);

// The score, with its sign such that greater is better.
double Merit(const v1::Objective& objective, double score);

// Whether any objective is noisy, so that all runs are paired.
bool IsNoisy(const v1::ExperimentConfig& config);

// There is at least one value.
double Combine(v1::Objective::Aggregate aggregate, const std::vector<double>& values);

// Gives a finite score or a failure, and leaves `cases` empty. There is at least one case.
v1::Evaluation Aggregate(const v1::ExperimentConfig& config,
                         const std::map<int, v1::CaseResult>& cases);

// As in "at most 3".
std::string DescribeBounds(const v1::Constraint& constraint);

// Absent if the cases meet the constraint. Otherwise NO_SCORE, if one lacks its metric, or
// CONSTRAINT_BROKEN with a shortfall of at most 1.
std::optional<v1::Evaluation> FindBreach(const v1::ExperimentConfig& config,
                                         const v1::Constraint& constraint,
                                         const std::map<int, v1::CaseResult>& cases);

// As Aggregate, but one that breaks any of the config's constraints fails, and keeps its metrics.
v1::Evaluation ConstrainedAggregate(const v1::ExperimentConfig& config,
                                    const std::map<int, v1::CaseResult>& cases);

inline bool IsDone(const v1::Evaluation& evaluation) {
  return evaluation.has_score() || evaluation.has_failure();
}

// It failed for its metrics alone, which other knob values may mend.
inline bool FellShort(const v1::Evaluation& evaluation) {
  const v1::Failure::Kind kind = evaluation.failure().kind();
  return kind == v1::Failure::CONSTRAINT_BROKEN || kind == v1::Failure::GATED ||
         kind == v1::Failure::OUTRACED;
}

// Its score, or the one that it was heading for.
inline std::optional<double> LikelyScore(const v1::Evaluation& evaluation) {
  if (evaluation.has_score()) return evaluation.score();
  return evaluation.has_estimate() ? std::optional(evaluation.estimate()) : std::nullopt;
}

// The cases' feedback, as the log of a trial that was stopped.
std::string FeedbackOf(const std::map<int, v1::CaseResult>& cases);

inline bool IsBaseline(const v1::Trial& trial) {
  return trial.candidate_id() == 0 && trial.number() == 0;
}

// TRAIN or VALIDATION for a stage that runs those cases, and otherwise the stage itself.
v1::Stage SplitOf(v1::Stage stage);
const google::protobuf::RepeatedPtrField<std::string>& CasesOf(const v1::Cases& cases,
                                                               v1::Stage stage);

const v1::Evaluation& EvaluationOf(const v1::Trial& trial, v1::Stage stage);
v1::Evaluation& MutableEvaluationOf(v1::Trial& trial, v1::Stage stage);

// Reports the scores of the exported source, where they were measured.
v1::Standing StandingOf(const v1::Trial& trial);
// These two are on the cases of a stage.
double ScoreOn(const v1::Standing& standing, v1::Stage stage);
const v1::Interval& IntervalOn(const v1::Standing& standing, v1::Stage stage);

}  // namespace elcano

#endif  // ELCANO_SERVER_SCORES_H_
