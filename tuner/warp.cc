#include "tuner/warp.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace elcano::tuner {
namespace {

// How much steeper the warp is at the best score than at the worst.
constexpr double kTopStretch = 1.5;
// Scores end up in [0, 1].
constexpr double kFailure = -0.5;

// Maps scores, not all equal, onto [0, 1].
class ScoreWarp {
 public:
  explicit ScoreWarp(const std::vector<double>& sorted)
      : sorted_(sorted), median_(sorted[(sorted.size() - 1) / 2]) {
    // In long double, as the squares of scores may overflow or vanish.
    long double squares = 0;
    for (const double score : sorted) {
      if (score > median_) squares += (score - median_) * (score - median_);
    }
    if (squares > 0) deviation_ = std::sqrt(2 * squares / sorted.size());
  }

  double operator()(double score) const {
    const double best = Deviations(sorted_.back());
    const double shortfall = (best - Deviations(score)) / (best - Deviations(sorted_.front()));
    return 1 - std::log1p(shortfall * (kTopStretch - 1)) / std::log(kTopStretch);
  }

 private:
  // From the median: as measured above it, and as a bell curve predicts from the rank below it.
  double Deviations(double score) const {
    if (score >= median_) return (score - median_) / deviation_;
    const auto [first, last] = std::ranges::equal_range(sorted_, score);
    const double quantile = (first - sorted_.begin() + (last - first) / 2.0) / sorted_.size();
    // The logistic quantile function, scaled to approximate the normal one.
    return std::log(quantile / (1 - quantile)) / 1.702;
  }

  const std::vector<double>& sorted_;
  long double median_;
  long double deviation_ = 1;
};

void Standardize(std::vector<double>& values) {
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / values.size();
  for (double& value : values) value -= mean;
  const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
  for (double& value : values) value /= std::sqrt(squares / values.size());
}

}  // namespace

std::vector<double> Warp(const std::vector<Observation>& history) {
  std::vector<double> scores;
  for (const Observation& trial : history) {
    if (trial.value) scores.push_back(*trial.value);
  }
  if (scores.empty()) return {};
  std::ranges::sort(scores);
  const bool flat = scores.front() == scores.back();
  if (flat && scores.size() == history.size()) return {};

  const ScoreWarp warp(scores);
  std::vector<double> targets(history.size(), kFailure);
  for (size_t i = 0; i < history.size(); ++i) {
    if (history[i].value) targets[i] = flat ? 1 : warp(*history[i].value);
  }
  Standardize(targets);
  return targets;
}

}  // namespace elcano::tuner
