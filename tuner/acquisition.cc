#include "tuner/acquisition.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <ranges>
#include <utility>

namespace elcano::tuner {
namespace {

// These bound the model's cubic cost.
constexpr size_t kMaxObservations = 160;
constexpr size_t kMaxPending = 96;
// A pending trial enters the model this many deviations below its predicted mean. At the mean
// itself, later suggestions would crowd up the slope beside it.
constexpr double kPendingPessimism = 0.5;

// The indices of the best trials, which place the optimum, and of the latest, which keep the search
// from returning to where it has just been.
std::vector<size_t> ChooseObservations(const std::vector<double>& targets) {
  std::vector<size_t> indices(targets.size());
  std::iota(indices.rbegin(), indices.rend(), 0);
  if (indices.size() > kMaxObservations) {
    std::stable_sort(indices.begin() + kMaxObservations / 2, indices.end(),
                     [&](size_t a, size_t b) { return targets[a] > targets[b]; });
    indices.resize(kMaxObservations);
  }
  return indices;
}

}  // namespace

double LogExpectedImprovement(const Prediction& prediction, double best) {
  const double z = (prediction.mean - best) / prediction.deviation;
  const double log_density = -(z * z + std::log(2 * std::numbers::pi)) / 2;
  // The improvement is deviation × (φ(z) + zΦ(z)). Far below zero the terms cancel and then
  // underflow, so their asymptotic series takes over.
  if (z < -25) {
    const double w = 1 / (z * z);
    const double series = w * (1 - 3 * w * (1 - 5 * w * (1 - 7 * w)));
    return std::log(prediction.deviation * series) + log_density;
  }
  const double probability = std::erfc(-z / std::numbers::sqrt2) / 2;
  return std::log(prediction.deviation * (std::exp(log_density) + z * probability));
}

Acquisition ImprovementAcquisition(const Study& study, const std::vector<double>& targets) {
  TrainingSet data;
  for (const Dimension& knob : study.space) data.categorical.push_back(IsCategorical(knob));
  for (const size_t i : ChooseObservations(targets)) {
    data.positions.push_back(ToUnit(study.space, study.history[i].point));
    data.targets.push_back(targets[i]);
  }
  GaussianProcess model(data);
  const double best = std::ranges::max(targets);
  for (const Point& point : study.pending | std::views::reverse | std::views::take(kMaxPending)) {
    const Position position = ToUnit(study.space, point);
    const auto [mean, deviation] = model.Predict(position);
    const double guess = std::min(mean, best) - kPendingPessimism * deviation;
    model.Observe(position, guess, /*noise=*/0);
  }
  return [model = std::move(model), best](const Position& position) {
    return LogExpectedImprovement(model.Predict(position), best);
  };
}

Acquisition DistanceAcquisition(const Study& study) {
  std::vector<Position> trials;
  trials.reserve(study.history.size() + study.pending.size());
  for (const Observation& trial : study.history) trials.push_back(ToUnit(study.space, trial.point));
  for (const Point& point : study.pending) trials.push_back(ToUnit(study.space, point));
  return [space = study.space, trials = std::move(trials)](const Position& position) {
    double nearest = std::numeric_limits<double>::infinity();
    for (const Position& trial : trials) {
      double squares = 0;
      for (size_t i = 0; i < space.size(); ++i) {
        const double gap = Gap(IsCategorical(space[i]), position[i], trial[i]);
        squares += gap * gap;
      }
      nearest = std::min(nearest, squares);
    }
    return nearest;
  };
}

}  // namespace elcano::tuner
