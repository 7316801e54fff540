#include "server/estimate.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/statistics.h"
#include "server/scores.h"

namespace elcano {
namespace {

// How far the knee is from the baseline's values.
constexpr double kKneeRatio = 1000;
constexpr double kTail = 0.025;

// Chance alone moves the least or greatest of several cases, so each is bounded at once.
void BoundEveryCase(v1::Objective::Aggregate aggregate, const std::vector<CaseOffsets>& cases,
                    v1::Interval& interval) {
  const double t = StudentT(interval.runs() - 1, kTail / cases.size());
  std::vector<double> lows, highs;
  for (const auto& [scale, offsets] : cases) {
    const double margin = t * std::sqrt(Variance(offsets) / offsets.size());
    lows.push_back(scale.ValueAt(Mean(offsets) - margin));
    highs.push_back(scale.ValueAt(Mean(offsets) + margin));
  }
  interval.set_low(Combine(aggregate, lows));
  interval.set_high(Combine(aggregate, highs));
}

}  // namespace

Scale::Scale(const std::vector<double>& runs) {
  const auto [least, most] = std::ranges::minmax(runs);
  const double size = std::abs(Quantile(runs, 0.5));
  const bool by_ratio =
      (least > 0 || most < 0) && Quantile(runs, 0.75) - Quantile(runs, 0.25) < size / 2;
  const double knee = by_ratio ? size / kKneeRatio : std::max(-least, most) * kKneeRatio;
  if (std::isnormal(knee)) knee_ = knee;
  std::vector<double> offsets = runs;
  for (double& value : offsets) value = OffsetOf(value);
  origin_ = Mean(offsets);
}

double Scale::OffsetOf(double value) const {
  constexpr double kMost = std::numeric_limits<double>::max();
  return std::asinh(std::clamp(value / knee_, -kMost, kMost)) - origin_;
}

double Scale::ValueAt(double offset) const { return knee_ * std::sinh(origin_ + offset); }

// By the jackknife, which suits any smooth aggregate: each round is left out in turn.
Estimate EstimateScore(v1::Objective::Aggregate aggregate, const std::vector<CaseOffsets>& cases) {
  std::vector<double> means, values;
  size_t rounds = cases[0].offsets.size();
  for (const auto& [scale, offsets] : cases) {
    means.push_back(Mean(offsets));
    values.push_back(scale.ValueAt(means.back()));
    rounds = std::min(rounds, offsets.size());
  }
  Estimate estimate = {.score = Combine(aggregate, values)};
  std::vector<double> scores(rounds);
  for (size_t round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < cases.size(); ++i) {
      const auto& [scale, offsets] = cases[i];
      values[i] = scale.ValueAt(means[i] + (means[i] - offsets[round]) / (offsets.size() - 1));
    }
    scores[round] = Combine(aggregate, values);
  }
  const double freedom = rounds - 1;
  v1::Interval& interval = estimate.interval;
  interval.set_runs(static_cast<int>(rounds));
  interval.set_error(freedom * std::sqrt(Variance(scores) / rounds));
  if (aggregate == v1::Objective::MIN || aggregate == v1::Objective::MAX) {
    BoundEveryCase(aggregate, cases, interval);
    return estimate;
  }
  const double unbiased = estimate.score + freedom * (estimate.score - Mean(scores));
  const double margin = StudentT(freedom, kTail) * interval.error();
  interval.set_low(std::min(unbiased - margin, estimate.score));
  interval.set_high(std::max(unbiased + margin, estimate.score));
  return estimate;
}

}  // namespace elcano
