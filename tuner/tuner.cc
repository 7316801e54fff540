#include "tuner/tuner.h"

#include <algorithm>
#include <set>

#include "base/random.h"
#include "tuner/acquisition.h"
#include "tuner/search.h"
#include "tuner/training_set.h"

namespace elcano::tuner {
namespace {

// The best point of the nearest ancestor that has any score. Null if none has.
const Point* InheritedBest(const Study& study) {
  for (const std::vector<Observation>& trials : study.ancestors) {
    const auto best = std::ranges::max_element(trials, {}, &Observation::value);
    if (best != trials.end() && best->value) return &best->point;
  }
  return nullptr;
}

// How many trials after the defaults are spread out before the model chooses.
int OpeningTrials(const Study& study) { return std::min(1 + study.budget / 15, 10); }

// Defaults are usually decent, so the opening stays near them. While scores give no lead, it widens
// with each trial. The farthest of many samples would always be a corner, hence so few.
SearchOptions SpreadOptions(const Study& study, int trials, const Point& defaults, bool has_lead) {
  const int finished = study.history.size();
  const int widenings = has_lead ? 0 : std::max({0, finished - 1, trials - 4});
  return {.center = defaults, .radius = 0.25 + 0.1 * widenings, .samples = 6};
}

// The model is trusted further from the best trial as it gets more trials for each knob.
SearchOptions ModelOptions(const Study& study, int trials, const Point& best) {
  const double trials_per_knob = trials / (study.space.size() + 1.0);
  return {.center = best,
          .radius = std::min(0.21 + 0.08 * trials_per_knob, 1.0),
          .samples = 30,
          .close_samples = 60,
          .climbs = 3};
}

}  // namespace

std::optional<Point> Suggest(const Study& study) {
  std::set<Point> tried(study.pending.begin(), study.pending.end());
  for (const Observation& trial : study.history) tried.insert(trial.point);
  Point defaults;
  for (const Dimension& knob : study.space) defaults.push_back(knob.default_value);
  if (!tried.contains(defaults)) return defaults;
  if (study.space.empty()) return std::nullopt;
  if (const Point* inherited = InheritedBest(study);
      inherited != nullptr && !tried.contains(*inherited)) {
    return *inherited;
  }

  const int trials = tried.size();
  Random random = Random::For({study.seed, tried.size()});
  const std::optional<TrainingSet> scores = ScoresOf(study);
  const bool inherits = scores && scores->own < scores->positions.size();
  if (!scores || (!inherits && trials <= OpeningTrials(study))) {
    return Search(study.space, tried, DistanceAcquisition(study),
                  SpreadOptions(study, trials, defaults, scores.has_value()), random);
  }
  const Point& best = std::ranges::max_element(study.history, {}, &Observation::value)->point;
  return Search(study.space, tried, ImprovementAcquisition(study, *scores, random),
                ModelOptions(study, trials, best), random);
}

}  // namespace elcano::tuner
