#include "tuner/tuner.h"

#include <algorithm>
#include <set>

#include "base/random.h"
#include "tuner/acquisition.h"
#include "tuner/search.h"
#include "tuner/warp.h"

namespace elcano::tuner {
namespace {

// How many trials after the defaults are spread out before the model chooses.
int OpeningTrials(const Study& study) { return std::clamp(study.budget / 3, 2, 6); }

// Defaults are usually decent, so the opening stays near them. While scores give no lead, it widens
// with each trial. The farthest of many samples would always be a corner, hence so few.
SearchOptions SpreadOptions(const Study& study, int trials, const Point& defaults, bool has_lead) {
  const int finished = study.history.size();
  const int widenings = has_lead ? 0 : std::max({0, finished - 1, trials - OpeningTrials(study)});
  return {.center = defaults, .radius = 0.2 + 0.1 * widenings, .samples = 6};
}

// With few trials for each knob, the model's exact optimum is a guess that changes every knob at
// once, and plain samples near the best trial do better. Later it is trusted to refine them, and
// every fifth time to range over the whole space.
SearchOptions ModelOptions(const Study& study, int trials, const Point& best) {
  const int knobs = study.space.size();
  const double trials_per_knob = trials / (knobs + 1.0);
  const bool trusted = trials_per_knob >= 3;
  return {.center = best,
          .radius = trusted && trials % 5 == 0 ? 1 : 0.15 + 0.06 * trials_per_knob,
          .samples = 200,
          .steps = trusted ? std::min(10 * (knobs + 2), 400) : 0};
}

}  // namespace

std::optional<Point> Suggest(const Study& study) {
  std::set<Point> tried(study.pending.begin(), study.pending.end());
  for (const Observation& trial : study.history) tried.insert(trial.point);
  Point defaults;
  for (const Dimension& knob : study.space) defaults.push_back(knob.default_value);
  if (!tried.contains(defaults)) return defaults;
  if (study.space.empty()) return std::nullopt;

  const int trials = tried.size();
  Random random = Random::For({study.seed, tried.size()});
  const std::vector<double> targets = Warp(study.history);
  if (targets.empty() || trials <= OpeningTrials(study)) {
    return Search(study.space, tried, DistanceAcquisition(study),
                  SpreadOptions(study, trials, defaults, /*has_lead=*/!targets.empty()), random);
  }
  const Point& best = study.history[std::ranges::max_element(targets) - targets.begin()].point;
  return Search(study.space, tried, ImprovementAcquisition(study, targets),
                ModelOptions(study, trials, best), random);
}

}  // namespace elcano::tuner
