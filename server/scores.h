// From the metrics of cases to the scores of trials.
#ifndef ELCANO_SERVER_SCORES_H_
#define ELCANO_SERVER_SCORES_H_

#include <map>
#include <string>

#include "elcano/v1/config.pb.h"
#include "elcano/v1/experiment.pb.h"

namespace elcano {

const std::string& MetricOf(const v1::Objective& objective);

// The score, with its sign such that greater is better.
double Merit(const v1::Objective& objective, double score);

// Gives a finite score or a failure, and leaves `cases` empty. There is at least one case.
v1::Evaluation Aggregate(const v1::ExperimentConfig& config,
                         const std::map<int, v1::CaseResult>& cases);

inline bool IsDone(const v1::Evaluation& evaluation) {
  return evaluation.has_score() || evaluation.has_failure();
}

const v1::Evaluation& EvaluationOf(const v1::Trial& trial, v1::Stage stage);
v1::Evaluation& MutableEvaluationOf(v1::Trial& trial, v1::Stage stage);

// Reports the scores of the exported source, where they were measured.
v1::Standing StandingOf(const v1::Trial& trial);

}  // namespace elcano

#endif  // ELCANO_SERVER_SCORES_H_
