#include "tuner/gaussian_process.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "Eigen/Core"

namespace elcano::tuner {
namespace {

using Eigen::VectorXd;

// Rounding can take a variance below 0.
constexpr double kLeastVariance = 1e-10;

auto Head(auto& values, size_t size) {
  return VectorXd::Map(values.data(), static_cast<int>(size));
}

// Divides by the transpose of a Cholesky factor.
std::vector<double> SolveBackwards(const std::vector<std::vector<double>>& factor,
                                   std::vector<double> values) {
  for (size_t i = values.size(); i-- > 0;) {
    values[i] /= factor[i][i];
    Head(values, i) -= values[i] * Head(factor[i], i);
  }
  return values;
}

}  // namespace

GaussianProcess::GaussianProcess(const TrainingSet& data, const Fit& fit)
    : axes_(data.axes), kernel_(fit.kernel), scale_(fit.scale), coordinates_(axes_.size()) {
  const std::vector<double>& values = data.targets[fit.warp].values;
  mean_value_ = Head(values, values.size()).mean();
  for (size_t i = 0; i < values.size(); ++i) {
    Add(data.positions[i], data.generations[i], TargetOf(values[i]),
        i < data.own ? kernel_.noise : kernel_.inherited_noise);
  }
  weights_ = SolveBackwards(factor_, residuals_);
}

Prediction GaussianProcess::Predict(const Position& position, bool with_slopes) const {
  const Projection projection = Project(position, /*generation=*/0);
  const size_t n = generations_.size();
  const auto whitened = Head(projection.whitened, n);
  Prediction prediction = {
      .mean = projection.prior_mean + whitened.dot(Head(residuals_, n)),
      .deviation =
          std::sqrt(std::max(projection.prior_variance - whitened.squaredNorm(), kLeastVariance))};
  if (!with_slopes) return prediction;

  const std::vector<double> influences = SolveBackwards(factor_, projection.whitened);
  prediction.mean_slopes = prediction.deviation_slopes = std::vector<double>(axes_.size());
  std::vector<double> slopes(n);
  for (size_t i = 0; i < axes_.size(); ++i) {
    const Axis axis = axes_[i];
    if (axis.categorical) continue;
    const double x = position[i], length = kernel_.inverse_squared_length[i],
                 curve = kernel_.curve_variance[i], parabola = kernel_.parabola_variance[i];
    for (size_t j = 0; j < n; ++j) {
      const AxisTerms terms = SlopesOf(axis, x, coordinates_[i][j]);
      slopes[j] =
          projection.kinships[j] * (projection.surface_slopes[j] * length * terms.squared_gap +
                                    curve * terms.curve + parabola * terms.parabola);
    }
    prediction.mean_slopes[i] =
        Head(slopes, n).dot(Head(weights_, n)) - 2 * kernel_.steepness[i] * (x - axis.center);
    prediction.deviation_slopes[i] =
        (parabola * SlopesOf(axis, x, x).parabola - Head(slopes, n).dot(Head(influences, n))) /
        prediction.deviation;
  }
  return prediction;
}

void GaussianProcess::Observe(const Position& position, double target) {
  Add(position, /*generation=*/0, target, kJitter);
  weights_ = SolveBackwards(factor_, residuals_);
}

GaussianProcess::Projection GaussianProcess::Project(const Position& position,
                                                     int generation) const {
  const size_t n = generations_.size();
  const std::vector<double> zeros(n);
  Projection projection = {0, kernel_.surface_variance + kLevelVariance, zeros, zeros, zeros};
  std::vector<double>& covariances = projection.whitened;
  std::vector<double> squares(n);
  for (size_t i = 0; i < axes_.size(); ++i) {
    const Axis axis = axes_[i];
    const double x = position[i], length = kernel_.inverse_squared_length[i],
                 curve = kernel_.curve_variance[i], parabola = kernel_.parabola_variance[i];
    const AxisTerms own = TermsOf(axis, x, x);
    projection.prior_mean -= kernel_.steepness[i] * Descent(axis, x);
    projection.prior_variance += curve * own.curve + parabola * own.parabola;
    for (size_t j = 0; j < n; ++j) {
      const AxisTerms terms = TermsOf(axis, x, coordinates_[i][j]);
      squares[j] += length * terms.squared_gap;
      covariances[j] += curve * terms.curve + parabola * terms.parabola;
    }
  }
  for (size_t j = 0; j < n; ++j) {
    const double r = std::sqrt(5 * squares[j]);
    const double decay = kernel_.surface_variance * std::exp(-r);
    const int apart = std::abs(generations_[j] - generation);
    projection.kinships[j] = apart == 0 ? 1 : std::pow(kernel_.correlation, apart);
    projection.surface_slopes[j] = -5.0 / 6 * (1 + r) * decay;
    const double covariance =
        projection.kinships[j] * (covariances[j] + (1 + r + r * r / 3) * decay) +
        (apart == 0 ? kLevelVariance : 0);
    covariances[j] = (covariance - Head(covariances, j).dot(Head(factor_[j], j))) / factor_[j][j];
  }
  return projection;
}

void GaussianProcess::Add(const Position& position, int generation, double target, double noise) {
  Projection projection = Project(position, generation);
  const size_t n = generations_.size();
  std::vector<double>& row = projection.whitened;
  const double diagonal =
      std::sqrt(std::max(projection.prior_variance - Head(row, n).squaredNorm(), 0.0) + noise);
  residuals_.push_back((target - projection.prior_mean - Head(row, n).dot(Head(residuals_, n))) /
                       diagonal);
  row.push_back(diagonal);
  factor_.push_back(std::move(row));
  generations_.push_back(generation);
  for (size_t i = 0; i < axes_.size(); ++i) coordinates_[i].push_back(position[i]);
}

}  // namespace elcano::tuner
