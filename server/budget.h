// What an experiment's budget still allows.
#ifndef ELCANO_SERVER_BUDGET_H_
#define ELCANO_SERVER_BUDGET_H_

#include <limits>

#include "base/durations.h"
#include "elcano/v1/experiment.pb.h"
#include "server/scores.h"

namespace elcano {

inline bool OutOfCandidates(const v1::Experiment& experiment) {
  return experiment.budget().has_candidates() &&
         experiment.progress().candidates() >= experiment.budget().candidates();
}

inline bool OutOfTime(const v1::Experiment& experiment) {
  return experiment.budget().has_time() &&
         FromProto(experiment.progress().time()) >= FromProto(experiment.budget().time());
}

inline bool ReachedTarget(const v1::Experiment& experiment) {
  const v1::Objective& objective = experiment.objective();
  return experiment.budget().has_target() && experiment.best().has_score() &&
         Merit(objective, experiment.best().score()) >=
             Merit(objective, experiment.budget().target());
}

// May be negative.
inline int TrialsLeft(const v1::Experiment& experiment) {
  if (!experiment.budget().has_trials()) return std::numeric_limits<int>::max();
  return experiment.budget().trials() - experiment.progress().trials();
}

}  // namespace elcano

#endif  // ELCANO_SERVER_BUDGET_H_
