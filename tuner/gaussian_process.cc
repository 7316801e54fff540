#include "tuner/gaussian_process.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "Eigen/Cholesky"
#include "Eigen/Core"

namespace elcano::tuner {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// Each hyperparameter has a normal prior. Distances grow with the root of the number of axes, and
// so does the likeliest lengthscale.
constexpr double kLengthscale = 0.2;
// A switch spans its whole axis, yet seldom matters more than a modest step on another.
constexpr double kCategoricalScale = 3;
// Narrow: a handful of trials cannot show that a knob is inert.
constexpr double kLengthscaleDeviation = 0.5;
// Noise is learned even for exact objectives, where it absorbs steps.
constexpr double kLogNoise = -5;
constexpr double kNoiseDeviation = 1.0;
// How far a fit may move a hyperparameter from its prior's peak.
constexpr double kReach = 5;
// On the diagonal, this keeps the covariance positive definite even if positions coincide.
constexpr double kJitter = 1e-6;
// Trials gather where scores are good, so unexplored places are likely worse than their mean.
constexpr double kPriorMean = -0.3;

Hyperparameters PriorPeak(const TrainingSet& data) {
  const size_t axes = data.categorical.size();
  Hyperparameters peak;
  for (const bool categorical : data.categorical) {
    peak.push_back(
        std::log(kLengthscale * std::sqrt(axes) * (categorical ? kCategoricalScale : 1)));
  }
  peak.push_back(kLogNoise);
  return peak;
}

std::vector<double> Weights(const Hyperparameters& hyperparameters) {
  std::vector<double> weights(hyperparameters.size() - 1);
  for (size_t i = 0; i < weights.size(); ++i) weights[i] = std::exp(-2 * hyperparameters[i]);
  return weights;
}

struct Kernel {
  double covariance;
  // Times an axis's weighted squared gap, the derivative by that axis's log lengthscale.
  double slope;
};

Kernel Matern(const std::vector<bool>& categorical, const std::vector<double>& weights,
              const Position& a, const Position& b) {
  double squares = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const double gap = Gap(categorical[i], a[i], b[i]);
    squares += weights[i] * gap * gap;
  }
  const double r = std::sqrt(5 * squares);
  const double decay = std::exp(-r);
  return {.covariance = (1 + r + r * r / 3) * decay, .slope = 5.0 / 3 * (1 + r) * decay};
}

// Of the first `size` elements.
double Dot(const std::vector<double>& a, const std::vector<double>& b, size_t size) {
  return VectorXd::Map(a.data(), size).dot(VectorXd::Map(b.data(), size));
}

}  // namespace

ValueAndGradient LogPosterior(const TrainingSet& data, const Hyperparameters& hyperparameters) {
  const auto& [categorical, positions, targets] = data;
  const auto n = std::ssize(positions);
  const std::vector<double> weights = Weights(hyperparameters);
  const double noise = std::exp(hyperparameters.back());

  // Only the lower triangles are filled and read.
  MatrixXd covariance = MatrixXd::Identity(n, n) * (1 + noise + kJitter);
  MatrixXd slopes(n, n);
  for (int b = 0; b < n; ++b) {
    for (int a = b + 1; a < n; ++a) {
      const Kernel kernel = Matern(categorical, weights, positions[a], positions[b]);
      covariance(a, b) = kernel.covariance;
      slopes(a, b) = kernel.slope;
    }
  }
  const Eigen::LLT<MatrixXd> cholesky(covariance);
  const MatrixXd inverse = cholesky.solve(MatrixXd::Identity(n, n));
  const VectorXd y = VectorXd::Map(targets.data(), n).array() - kPriorMean;
  const VectorXd alpha = inverse * y;

  // The likelihood's derivative is tr((ααᵀ - K⁻¹) dK) / 2.
  ValueAndGradient result = {
      .value = -y.dot(alpha) / 2 - cholesky.matrixLLT().diagonal().array().log().sum(),
      .gradient = std::vector<double>(hyperparameters.size())};
  for (int b = 0; b < n; ++b) {
    for (int a = b + 1; a < n; ++a) {
      const double share = (alpha(a) * alpha(b) - inverse(a, b)) * slopes(a, b);
      for (size_t i = 0; i < weights.size(); ++i) {
        const double gap = Gap(categorical[i], positions[a][i], positions[b][i]);
        result.gradient[i] += share * weights[i] * gap * gap;
      }
    }
  }
  result.gradient.back() = noise * (alpha.squaredNorm() - inverse.trace()) / 2;

  const Hyperparameters peak = PriorPeak(data);
  for (size_t i = 0; i < peak.size(); ++i) {
    const double deviation = i < weights.size() ? kLengthscaleDeviation : kNoiseDeviation;
    const double z = (hyperparameters[i] - peak[i]) / deviation;
    result.value -= z * z / 2;
    result.gradient[i] -= z / deviation;
  }
  return result;
}

GaussianProcess::GaussianProcess(const TrainingSet& data) : categorical_(data.categorical) {
  const Hyperparameters fit = MaximizeByRprop(
      [&](const Hyperparameters& x) { return LogPosterior(data, x); }, PriorPeak(data), kReach);
  weights_ = Weights(fit);
  for (size_t i = 0; i < data.positions.size(); ++i) {
    Observe(data.positions[i], data.targets[i], std::exp(fit.back()));
  }
}

Prediction GaussianProcess::Predict(const Position& position) const {
  const std::vector<double> v = Project(position);
  return {.mean = kPriorMean + Dot(v, residuals_, v.size()),
          .deviation = std::sqrt(std::max(1 - Dot(v, v, v.size()), kJitter))};
}

std::vector<double> GaussianProcess::Project(const Position& position) const {
  std::vector<double> v(positions_.size());
  for (size_t i = 0; i < v.size(); ++i) {
    const double covariance = Matern(categorical_, weights_, position, positions_[i]).covariance;
    v[i] = (covariance - Dot(v, factor_[i], i)) / factor_[i][i];
  }
  return v;
}

void GaussianProcess::Observe(const Position& position, double target, double noise) {
  std::vector<double> row = Project(position);
  const double diagonal = std::sqrt(std::max(1 - Dot(row, row, row.size()), 0.0) + noise + kJitter);
  residuals_.push_back((target - kPriorMean - Dot(row, residuals_, row.size())) / diagonal);
  row.push_back(diagonal);
  factor_.push_back(std::move(row));
  positions_.push_back(position);
}

}  // namespace elcano::tuner
