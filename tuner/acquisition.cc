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
// A pending trial is expected to bring this share of the gain that is predicted for it.
constexpr double kHope = 0.5;
// Pending and failed trials enter the model of scores this many deviations lower still, which keeps
// later ones from crowding beside them.
constexpr double kPendingPessimism = 0.2;
constexpr double kFailurePessimism = 0.35;
// The chance of success counts at this power, and is that of a label above this bar.
constexpr double kCaution = 1.2;
constexpr double kSuccessBar = 0.15;
// From this many trials on, two fits stand in for all that are plausible. Their priors are moved in
// opposite directions, by this deviation.
constexpr size_t kTrialsForTwoFits = 10;
constexpr double kScatter = 0.7;
// Ancestors whose scores seem less correlated with the study's than this are ignored.
constexpr double kLeastCorrelation = 0.7;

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
  for (size_t i = 0; i < scores.own; ++i) {
    belief.best = std::max(belief.best, belief.model.Predict(scores.positions[i]).mean);
  }
  const auto failed = [](const Observation& trial) { return !trial.value; };
  for (const Observation& trial : study.history | std::views::reverse | std::views::filter(failed) |
                                      std::views::take(kMaxFailures)) {
    const Position position = ToUnit(study.space, trial.point);
    const Prediction guess = belief.model.Predict(position);
    belief.model.Observe(position,
                         std::min(guess.mean, belief.best) - kFailurePessimism * guess.deviation);
  }
  for (const Point& point : study.pending | std::views::reverse | std::views::take(kMaxPending)) {
    const Position position = ToUnit(study.space, point);
    const Prediction guess = belief.model.Predict(position);
    const double hope = std::min(guess.mean, std::lerp(belief.best, guess.mean, kHope));
    belief.model.Observe(position, hope - kPendingPessimism * guess.deviation);
    belief.best = std::max(belief.best, hope);
  }
  return belief;
}

std::vector<Belief> BeliefsOf(const Study& study, const TrainingSet& scores, Random& random) {
  const Likelihood likelihood(scores);
  std::vector<double> peak(likelihood.size());
  const bool two = study.history.size() >= kTrialsForTwoFits;
  for (double& x : peak) x = two ? kScatter * random.Normal() : 0;
  const Fit fit = likelihood.Maximize(peak);
  if (scores.generations.back() > 0 && fit.kernel.correlation < kLeastCorrelation) {
    const std::optional<TrainingSet> own =
        ScoresOf({.space = study.space, .history = study.history});
    if (own) return BeliefsOf(study, *own, random);
  }
  std::vector<Belief> beliefs = {BeliefOf(study, scores, fit)};
  for (double& x : peak) x = -x;
  if (two) beliefs.push_back(BeliefOf(study, scores, likelihood.Maximize(peak)));
  return beliefs;
}

// Expected improvement looks one trial ahead. With more to come, doubt is worth more.
double Boldness(const Study& study) {
  const double left = study.budget - 1.0 - study.history.size() - study.pending.size();
  return 1.1 + 0.27 * std::log1p(std::max(left, 0.0) / std::pow(study.space.size(), 0.8));
}

// ln(e^a + e^b)
ValueAndGradient SumInLogs(ValueAndGradient a, const ValueAndGradient& b) {
  const double sum =
      std::max(a.value, b.value) + std::log1p(std::exp(-std::abs(a.value - b.value)));
  const double share = std::exp(b.value - sum);
  for (size_t i = 0; i < a.gradient.size(); ++i) {
    a.gradient[i] = std::lerp(a.gradient[i], b.gradient[i], share);
  }
  a.value = sum;
  return a;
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
  std::optional<GaussianProcess> success;
  if (const std::optional<TrainingSet> labels = SuccessesOf(study)) {
    success.emplace(*labels, Likelihood(*labels).Maximize());
  }
  return [beliefs = BeliefsOf(study, scores, random), success = std::move(success),
          boldness = Boldness(study)](const Position& position, bool with_gradient) {
    std::optional<ValueAndGradient> worth;
    for (const auto& [model, best] : beliefs) {
      Prediction prediction = model.Predict(position, with_gradient);
      prediction.deviation *= boldness;
      for (double& slope : prediction.deviation_slopes) slope *= boldness;
      const ValueAndGradient one = LogExpectedImprovement(prediction, best);
      worth = worth ? SumInLogs(*std::move(worth), one) : one;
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
