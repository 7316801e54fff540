#include "tuner/tuner.h"

#include <algorithm>
#include <set>

#include "base/random.h"
#include "tuner/acquisition.h"
#include "tuner/search.h"
#include "tuner/training_set.h"

namespace elcano::tuner {
namespace {

constexpr double kOpeningShare = 0.081;
constexpr double kOpeningBase = 0.95;
constexpr double kOpeningRadius = 0.25;
constexpr double kRadius = 0.2;
constexpr double kRadiusGrowth = 0.09;
constexpr double kSamples = 60;
constexpr double kWide = 30;
constexpr double kClimbs = 3;

// The best point of the nearest ancestor that has any score. Null if none has.
const Point* InheritedBest(const Study& study) {
  for (const std::vector<Observation>& trials : study.ancestors) {
    const auto best = std::ranges::max_element(trials, {}, &Observation::value);
    if (best != trials.end() && best->value) return &best->point;
  }
  return nullptr;
}

// How many trials after the defaults are spread out before the model chooses.
int OpeningTrials(const Study& study) {
  return std::clamp(kOpeningBase + study.budget * kOpeningShare, 1.0, 12.0);
}

// Defaults are usually decent, so the opening stays near them. While scores give no lead, it widens
// with each trial. The farthest of many samples would always be a corner, hence so few.
SearchOptions SpreadOptions(const Study& study, int trials, const Point& defaults, bool has_lead) {
  const int finished = study.history.size();
  const int widenings = has_lead ? 0 : std::max({0, finished - 1, trials - 4});
  return {.center = defaults, .radius = kOpeningRadius + 0.1 * widenings, .samples = 6};
}

SearchOptions ModelOptions(const Study& study, int trials, const Point& best) {
  const double trials_per_knob = trials / (study.space.size() + 1.0);
  return {.center = best,
          .radius = std::min(kRadius + kRadiusGrowth * trials_per_knob, 1.0),
          .samples = static_cast<int>(kSamples),
          .wide_samples = static_cast<int>(kWide),
          .climbs = static_cast<int>(kClimbs),
          .multiscale = true};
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
  const bool inherits = scores && scores->generations.back() > 0;
  if (!scores || (!inherits && trials <= OpeningTrials(study))) {
    return Search(study.space, tried, DistanceAcquisition(study),
                  SpreadOptions(study, trials, defaults, scores.has_value()), random);
  }
  const Point& best = std::ranges::max_element(study.history, {}, &Observation::value)->point;
  return Search(study.space, tried, ImprovementAcquisition(study, *scores, random),
                ModelOptions(study, trials, best), random);
}

}  // namespace elcano::tuner
