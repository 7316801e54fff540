#include "tuner/tuner.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/random.h"
#include "tuner/acquisition.h"
#include "tuner/search.h"
#include "tuner/warp.h"

namespace elcano::tuner {
namespace {

constexpr double kFirstRadius = 0.25;
constexpr double kSpreadGrowth = 0.1;
constexpr double kRadius = 0.2;
constexpr double kGrowth = 0.06;
constexpr double kInitDiv = 5;
constexpr double kInitMin = 1;
constexpr double kSpreadSamples = 16;
constexpr double kSamples = 200;
constexpr double kSteps = 10;
constexpr double kGlobalFrom = 10;

}  // namespace

std::optional<Point> Suggest(const Study& study) {
  std::set<Point> tried(study.pending.begin(), study.pending.end());
  for (const Observation& trial : study.history) tried.insert(trial.point);
  Point defaults;
  for (const Dimension& knob : study.space) defaults.push_back(knob.default_value);
  if (!tried.contains(defaults)) return defaults;
  if (study.space.empty()) return std::nullopt;

  const int trials = tried.size();
  const int knobs = study.space.size();
  Random random = Random::For({study.seed, tried.size()});
  const std::vector<double> targets = Warp(study.history);
  if (targets.empty() || trials <= std::clamp<int>(study.budget / kInitDiv, kInitMin, 8)) {
    const double radius = kFirstRadius + (targets.empty() ? kSpreadGrowth * (trials - 1) : 0);
    return Search(study.space, tried, DistanceAcquisition(study),
                  {.center = defaults, .radius = radius, .samples = (int)kSpreadSamples}, random);
  }
  const bool global = trials >= kGlobalFrom && trials % 5 == 0;
  return Search(study.space, tried, ImprovementAcquisition(study, targets),
                {.center = study.history[std::ranges::max_element(targets) - targets.begin()].point,
                 .radius = global ? 1 : kRadius + kGrowth * trials / (knobs + 1),
                 .samples = (int)kSamples,
                 .steps = (int)kSteps * std::min(knobs + 2, 40)},
                random);
}

}  // namespace elcano::tuner
