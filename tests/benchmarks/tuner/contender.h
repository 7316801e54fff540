// The tuners that are compared, behind one interface.
#ifndef ELCANO_TESTS_BENCHMARKS_TUNER_CONTENDER_H_
#define ELCANO_TESTS_BENCHMARKS_TUNER_CONTENDER_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/benchmarks/tuner/problems.h"
#include "tuner/tuner.h"

namespace elcano::tuner_benchmark {

struct Suggestion {
  std::optional<tuner::Point> point;
  double cpu_seconds = 0;
};

// Called with a study as it grows, from its start. Trials finish in the order in which they began.
using Contender = std::function<Suggestion(const tuner::Study&)>;

Suggestion AskElcano(const tuner::Study& study);
Suggestion AskChance(const tuner::Study& study);

// Where a study stood after one of its trials.
struct Milestone {
  // Without noise, of the trial that looked best.
  double regret = 0;
  // Of suggesting that trial.
  double cpu_seconds = 0;
};

// Spends a new study's budget, with up to `pending` trials running. Gives a milestone for each
// trial.
std::vector<Milestone> RunStudy(const Problem& problem, tuner::Study& study, int pending,
                                const Contender& contender);

}  // namespace elcano::tuner_benchmark

#endif  // ELCANO_TESTS_BENCHMARKS_TUNER_CONTENDER_H_
