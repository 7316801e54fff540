#include "tests/benchmarks/tuner/contender.h"

#include <cmath>
#include <ctime>
#include <utility>

#include "base/random.h"
#include "tuner/space.h"

namespace elcano::tuner_benchmark {
namespace {

double ThreadCpuSeconds() {
  timespec time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

}  // namespace

Suggestion AskElcano(const tuner::Study& study) {
  const double start = ThreadCpuSeconds();
  return {tuner::Suggest(study), ThreadCpuSeconds() - start};
}

Suggestion AskChance(const tuner::Study& study) {
  const size_t trials = study.history.size() + study.pending.size();
  Random random = Random::For({study.seed, trials});
  tuner::Point point;
  for (const tuner::Dimension& knob : study.space) {
    point.push_back(trials == 0 ? knob.default_value : tuner::FromUnit(knob, random.Unit()));
  }
  return {point};
}

std::vector<Milestone> RunStudy(const Problem& problem, tuner::Study& study, int pending,
                                const Contender& contender) {
  study.space = problem.space;
  Random noise(study.seed);
  std::vector<Milestone> milestones(study.budget);
  double best_value = -HUGE_VAL, best_regret = 1;
  int begun = 0;
  for (Milestone& milestone : milestones) {
    for (; begun < study.budget && std::ssize(study.pending) < pending; ++begun) {
      Suggestion suggestion = contender(study);
      milestones[begun].cpu_seconds = suggestion.cpu_seconds;
      if (suggestion.point) study.pending.push_back(*std::move(suggestion.point));
    }
    if (!study.pending.empty()) {
      tuner::Observation& trial = study.history.emplace_back(study.pending.front());
      study.pending.erase(study.pending.begin());
      const double error = problem.noise * noise.Normal();
      if (const std::optional<double> regret = problem.regret(trial.point)) {
        trial.value = error - *regret;
        if (*trial.value > best_value) {
          best_value = *trial.value;
          best_regret = *regret;
        }
      }
    }
    milestone.regret = best_regret;
  }
  return milestones;
}

}  // namespace elcano::tuner_benchmark
