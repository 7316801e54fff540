#include "tuner/acquisition.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <optional>
#include <ranges>
#include <utility>

namespace elcano::tuner {
namespace {

// These bound the model's cubic cost.
constexpr size_t kMaxPending = 64;
constexpr size_t kMaxFailures = 32;
// A pending trial enters the model this many deviations below its predicted mean. At the mean
// itself, later suggestions would crowd up the slope beside it.
constexpr double kPendingPessimism = 0.24;
constexpr double kFailurePessimism = 0.34;
constexpr double kLeastCorrelation = 0.6;
constexpr double kModels = 1;
constexpr double kScatter = 0.7;
constexpr double kBoldGrowth = 0.25;
constexpr double kBoldPower = 0.7;
constexpr double kBoldLast = 1.1;
constexpr double kCaution = 0.92;
constexpr double kSuccessBar = 0;

// Far below zero the normal distribution's terms cancel and underflow, and their series take over.
constexpr double kTail = -25;

double LogDensity(double z) { return -(z * z + std::log(2 * std::numbers::pi)) / 2; }

// Φ(z) / φ(z), for z below 25.
double MillsRatio(double z) {
  if (z >= kTail) return std::erfc(-z / std::numbers::sqrt2) / 2 / std::exp(LogDensity(z));
  const double w = 1 / (z * z);
  return -(1 - w * (1 - 3 * w * (1 - 5 * w))) / z;
}

// The value, with the gradient that follows from its derivatives by the mean and the deviation.
ValueAndGradient Chain(const Prediction& prediction, double value, double by_mean,
                       double by_deviation) {
  ValueAndGradient result = {value, prediction.mean_slopes};
  for (size_t i = 0; i < result.gradient.size(); ++i) {
    result.gradient[i] =
        by_mean * result.gradient[i] + by_deviation * prediction.deviation_slopes[i];
  }
  return result;
}

// ln P(f > bar) for a normal f.
ValueAndGradient LogChanceAbove(const Prediction& prediction, double bar) {
  const double z = std::min((prediction.mean - bar) / prediction.deviation, -kTail);
  const double ratio = MillsRatio(z), slope = 1 / (ratio * prediction.deviation);
  return Chain(prediction, LogDensity(z) + std::log(ratio), slope, -z * slope);
}

// One reading of the scores.
struct Belief {
  GaussianProcess model;
  double best = -HUGE_VAL;
};

Belief BeliefOf(const Study& study, const TrainingSet& scores, const Fit& fit) {
  Belief belief = {GaussianProcess(scores, fit)};
  for (size_t i = 0; i < scores.positions.size() && scores.generations[i] == 0; ++i) {
    belief.best = std::max(belief.best, belief.model.Predict(scores.positions[i]).mean);
  }
  const auto guess = [&](const Point& point, double pessimism) {
    const Position position = ToUnit(study.space, point);
    const Prediction prediction = belief.model.Predict(position);
    belief.model.Observe(position,
                         std::min(prediction.mean, belief.best) - pessimism * prediction.deviation);
  };
  const auto failed = [](const Observation& trial) { return !trial.value; };
  for (const Observation& trial : study.history | std::views::reverse | std::views::filter(failed) |
                                      std::views::take(kMaxFailures)) {
    guess(trial.point, kFailurePessimism);
  }
  for (const Point& point : study.pending | std::views::reverse | std::views::take(kMaxPending)) {
    guess(point, kPendingPessimism);
  }
  return belief;
}

// ln(e^a + e^b)
void AddInLogs(ValueAndGradient& a, const ValueAndGradient& b) {
  const double sum =
      std::max(a.value, b.value) + std::log1p(std::exp(-std::abs(a.value - b.value)));
  const double share = std::exp(b.value - sum);
  for (size_t i = 0; i < a.gradient.size(); ++i) {
    a.gradient[i] = std::lerp(a.gradient[i], b.gradient[i], share);
  }
  a.value = sum;
}

}  // namespace

ValueAndGradient LogExpectedImprovement(const Prediction& prediction, double best) {
  const double deviation = prediction.deviation, z = (prediction.mean - best) / deviation;
  if (z > -kTail) return Chain(prediction, std::log(z * deviation), 1 / (z * deviation), 0);
  // The improvement is deviation × φ(z) × this.
  const double w = 1 / (z * z), ratio = MillsRatio(z);
  const double rest = z < kTail ? w * (1 - 3 * w * (1 - 5 * w * (1 - 7 * w))) : 1 + z * ratio;
  return Chain(prediction, std::log(deviation * rest) + LogDensity(z), ratio / (deviation * rest),
               1 / (deviation * rest));
}

Acquisition ImprovementAcquisition(const Study& study, const TrainingSet& scores, Random& random) {
  const Likelihood likelihood(scores);
  if (scores.generations.back() > 0 && kLeastCorrelation > 0) {
    Study alone = study;
    alone.ancestors.clear();
    const std::optional<TrainingSet> own = ScoresOf(alone);
    if (own && likelihood.Maximize(std::vector<double>(likelihood.size())).kernel.correlation <
                   kLeastCorrelation) {
      return ImprovementAcquisition(alone, *own, random);
    }
  }
  std::vector<Belief> beliefs;
  std::vector<double> peak(likelihood.size());
  for (int i = 0; i < kModels; ++i) {
    for (double& x : peak) x = kModels < 2 ? 0 : i % 2 == 0 ? kScatter * random.Normal() : -x;
    beliefs.push_back(BeliefOf(study, scores, likelihood.Maximize(peak)));
  }
  std::optional<GaussianProcess> success;
  if (const std::optional<TrainingSet> labels = SuccessesOf(study)) {
    success.emplace(*labels, Likelihood(*labels).Maximize(std::vector<double>(peak.size())));
  }
  const double left =
      std::max(study.budget - 1.0 - study.history.size() - study.pending.size(), 0.0);
  const double boldness =
      kBoldLast + kBoldGrowth * std::log1p(left / std::pow(study.space.size(), kBoldPower));
  return [beliefs = std::move(beliefs), success = std::move(success), boldness](
             const Position& position, bool with_gradient) {
    std::optional<ValueAndGradient> worth;
    for (const auto& [model, best] : beliefs) {
      Prediction prediction = model.Predict(position, with_gradient);
      prediction.deviation *= boldness;
      for (double& slope : prediction.deviation_slopes) slope *= boldness;
      ValueAndGradient one = LogExpectedImprovement(prediction, best);
      worth ? AddInLogs(*worth, one) : void(worth = std::move(one));
    }
    if (success) {
      const ValueAndGradient chance =
          LogChanceAbove(success->Predict(position, with_gradient), success->TargetOf(kSuccessBar));
      worth->value += kCaution * chance.value;
      for (size_t i = 0; i < chance.gradient.size(); ++i)
        worth->gradient[i] += kCaution * chance.gradient[i];
    }
    return *std::move(worth);
  };
}

Acquisition DistanceAcquisition(const Study& study) {
  std::vector<Position> trials;
  trials.reserve(study.history.size() + study.pending.size());
  for (const Observation& trial : study.history) trials.push_back(ToUnit(study.space, trial.point));
  for (const Point& point : study.pending) trials.push_back(ToUnit(study.space, point));
  return [space = study.space, trials = std::move(trials)](const Position& position, bool) {
    double nearest = std::numeric_limits<double>::infinity();
    for (const Position& trial : trials) {
      double squares = 0;
      for (size_t i = 0; i < space.size(); ++i) {
        const double gap = Gap(IsCategorical(space[i]), position[i], trial[i]);
        squares += gap * gap;
      }
      nearest = std::min(nearest, squares);
    }
    return ValueAndGradient{nearest};
  };
}

}  // namespace elcano::tuner
