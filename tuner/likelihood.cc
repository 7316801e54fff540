#include "tuner/likelihood.h"

#include <algorithm>
#include <cmath>

#include "Eigen/Core"

namespace elcano::tuner {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// The hyperparameters are logarithms: of these, and then of each knob's relevance. kKinship is the
// odds of the correlation between generations.
enum : int {
  kHill,
  kParabola,
  kCurve,
  kSurface,
  kSharpness,
  kNoise,
  kInheritedNoise,
  kKinship,
  kShared
};

// A normal distribution. All of the tuner's constants were fitted on the benchmark's development
// problems.
struct Prior {
  double peak;
  double deviation;
};

// Noise is learned even for exact scores, where it absorbs steps.
constexpr Prior kPriors[kShared] = {{1.75, 0.9}, {1.8, 1.35}, {-1, 1.2},   {0.2, 1.2},
                                    {1.8, 1.45}, {-8.2, 2.2}, {-6.5, 2.2}, {2, 2.2}};
constexpr Prior kRelevance = {0, 0.65};
constexpr double kInertTail = 0.18;
// A knob's inverse squared lengthscale is this power of its relevance.
constexpr double kLengthPower = 1.15;
// How many deviations a fit may move a hyperparameter.
constexpr double kReach = 4;

Prior PriorOf(size_t i) { return i < kShared ? kPriors[i] : kRelevance; }

// Many knobs do nothing at all, so relevance has a long lower tail.
double Skew(double z) { return z < 0 ? z - kInertTail * z * z : z; }
double SkewSlope(double z) { return z < 0 ? 1 - 2 * kInertTail * z : 1; }

Kernel KernelOf(const std::vector<double>& hyperparameters) {
  const auto size = [&](size_t i) {
    return std::exp(PriorOf(i).peak + PriorOf(i).deviation * hyperparameters[i]);
  };
  Kernel kernel = {.surface_variance = size(kSurface),
                   .noise = size(kNoise) + kJitter,
                   .inherited_noise = size(kNoise) + size(kInheritedNoise) + kJitter,
                   .correlation = 1 - 1 / (1 + size(kKinship))};
  const double axes = hyperparameters.size() - kShared;
  const double hill = size(kHill) / std::sqrt(axes), parabola = size(kParabola) / axes,
               curve = size(kCurve) / axes, sharpness = size(kSharpness) / axes;
  for (size_t i = kShared; i < hyperparameters.size(); ++i) {
    const double relevance = std::exp(kRelevance.deviation * Skew(hyperparameters[i]));
    kernel.steepness.push_back(hill * relevance);
    kernel.parabola_variance.push_back(parabola * relevance * relevance);
    kernel.curve_variance.push_back(curve * relevance * relevance);
    kernel.inverse_squared_length.push_back(sharpness * std::pow(relevance, kLengthPower));
  }
  return kernel;
}

auto View(const std::vector<double>& values) {
  return VectorXd::Map(values.data(), std::ssize(values));
}

// The inverse of the Cholesky factor, from a lower triangle. At these sizes Eigen's blocked
// algorithms are slower, to run and to compile.
MatrixXd InverseFactor(MatrixXd factor) {
  const Eigen::Index n = factor.rows();
  MatrixXd inverse = MatrixXd::Zero(n, n);
  VectorXd row(n);
  for (int j = 0; j < n; ++j) {
    row.head(j) = factor.row(j).head(j);
    factor.col(j).tail(n - j).noalias() -= factor.bottomLeftCorner(n - j, j) * row.head(j);
    inverse(j, j) = 1 / std::sqrt(std::max(factor(j, j), kJitter));
    factor.col(j).tail(n - j) *= inverse(j, j);
  }
  for (Eigen::Index j = n - 1, rest = 0; j >= 0; --j, ++rest) {
    row.head(rest) = -inverse(j, j) * factor.col(j).tail(rest);
    inverse.col(j).tail(rest).noalias() = inverse.bottomRightCorner(rest, rest) * row.head(rest);
  }
  return inverse;
}

}  // namespace

// What no hyperparameter changes. A row of the first three is a pair of positions, in the order of
// a lower triangle's columns, and a column is an axis.
struct Likelihood::Pairs {
  MatrixXd squared_gaps;
  MatrixXd curves;
  MatrixXd parabolas;
  // A row is a position.
  MatrixXd descents;
  MatrixXd targets;
};

Likelihood::Likelihood(const TrainingSet& data) : data_(data), pairs_(new Pairs) {
  const auto n = std::ssize(data.positions), axes = std::ssize(data.axes);
  auto& [squared_gaps, curves, parabolas, descents, targets] = *pairs_;
  for (MatrixXd* terms : {&squared_gaps, &curves, &parabolas}) terms->resize(n * (n + 1) / 2, axes);
  descents.resize(n, axes);
  for (int i = 0; i < axes; ++i) {
    for (int b = 0, pair = 0; b < n; ++b) {
      descents(b, i) = Descent(data.axes[i], data.positions[b][i]);
      for (int a = b; a < n; ++a, ++pair) {
        const AxisTerms terms = TermsOf(data.axes[i], data.positions[a][i], data.positions[b][i]);
        squared_gaps(pair, i) = terms.squared_gap;
        curves(pair, i) = terms.curve;
        parabolas(pair, i) = terms.parabola;
      }
    }
  }
  targets.resize(n, std::ssize(data.targets));
  for (int i = 0; i < targets.cols(); ++i) {
    targets.col(i) = View(data.targets[i].values).array() - View(data.targets[i].values).mean();
  }
}

Likelihood::~Likelihood() = default;

size_t Likelihood::size() const { return kShared + data_.axes.size(); }

ValueAndGradient Likelihood::At(const std::vector<double>& hyperparameters, Fit& fit) const {
  const auto& [squared_gaps, curves, parabolas, descents, targets] = *pairs_;
  const std::vector<int>& generations = data_.generations;
  const Kernel& kernel = fit.kernel = KernelOf(hyperparameters);
  const auto n = std::ssize(generations);
  const int own = static_cast<int>(data_.own);

  const ArrayXd r = (5 * (squared_gaps * View(kernel.inverse_squared_length)).array()).sqrt();
  const ArrayXd decay = kernel.surface_variance * (-r).exp();
  const ArrayXd surface = (1 + r + r * r / 3) * decay;
  const ArrayXd shape = surface + (curves * View(kernel.curve_variance)).array() +
                        (parabolas * View(kernel.parabola_variance)).array();
  std::vector<double> kinship(generations.back() + 1, 1);
  for (size_t i = 1; i < kinship.size(); ++i) kinship[i] = kinship[i - 1] * kernel.correlation;
  // Only the lower triangle is filled and read.
  MatrixXd covariance(n, n);
  for (int b = 0, pair = 0; b < n; ++b) {
    for (int a = b; a < n; ++a, ++pair) {
      const int apart = generations[a] - generations[b];
      covariance(a, b) = kinship[apart] * shape(pair) + (apart == 0 ? kLevelVariance : 0);
    }
    covariance(b, b) += b < own ? kernel.noise : kernel.inherited_noise;
  }
  const MatrixXd whitening = InverseFactor(std::move(covariance));

  // For each warp, the likeliest scale is the root of a quadratic. Each level uses up one trial.
  const VectorXd hill = whitening * VectorXd(descents * View(kernel.steepness));
  MatrixXd whitened(n, targets.cols());
  const double freedom = n - std::ssize(kinship);
  ValueAndGradient result = {.value = -HUGE_VAL};
  for (int i = 0; i < whitened.cols(); ++i) {
    whitened.col(i) = whitening * targets.col(i);
    const double a = whitened.col(i).squaredNorm(), b = -whitened.col(i).dot(hill);
    const double scale = (b + std::sqrt(b * b + 4 * a * freedom)) / (2 * a);
    const double value = data_.targets[i].log_prior +
                         freedom * (std::log(scale) + data_.targets[i].log_slope) -
                         (scale * whitened.col(i) + hill).squaredNorm() / 2;
    if (!(value > result.value)) continue;
    result.value = value;
    fit.warp = i;
    fit.scale = scale;
  }
  result.value += whitening.diagonal().array().log().sum();

  // The derivative by a covariance is half of ααᵀ - K⁻¹, and by a mean α.
  const VectorXd alpha =
      whitening.transpose() * VectorXd(fit.scale * whitened.col(static_cast<int>(fit.warp)) + hill);
  std::vector<double>& slopes = result.gradient = std::vector<double>(size());
  VectorXd by_shape(shape.size());
  for (int b = 0, pair = 0; b < n; ++b) {
    for (int a = b; a < n; ++a, ++pair) {
      const double inverse = whitening.col(a).tail(n - a).dot(whitening.col(b).tail(n - a));
      const double slope = (alpha(a) * alpha(b) - inverse) * (a == b ? 0.5 : 1);
      const int apart = generations[a] - generations[b];
      by_shape(pair) = slope * kinship[apart];
      slopes[kKinship] += by_shape(pair) * shape(pair) * apart * (1 - kernel.correlation);
      if (a != b) continue;
      slopes[kNoise] += slope * (kernel.noise - kJitter);
      if (a >= own) slopes[kInheritedNoise] += slope * (kernel.inherited_noise - kernel.noise);
    }
  }
  slopes[kSurface] = by_shape.dot(surface.matrix());
  const VectorXd by_gap = -5.0 / 6 * by_shape.array() * (1 + r) * decay;
  for (int i = 0; i < descents.cols(); ++i) {
    const double by_hill = -descents.col(i).dot(alpha) * kernel.steepness[i];
    const double by_parabola = parabolas.col(i).dot(by_shape) * kernel.parabola_variance[i];
    const double by_curve = curves.col(i).dot(by_shape) * kernel.curve_variance[i];
    const double by_length = squared_gaps.col(i).dot(by_gap) * kernel.inverse_squared_length[i];
    slopes[kHill] += by_hill;
    slopes[kParabola] += by_parabola;
    slopes[kCurve] += by_curve;
    slopes[kSharpness] += by_length;
    slopes[kShared + i] = (by_hill + 2 * (by_parabola + by_curve) + kLengthPower * by_length) *
                          SkewSlope(hyperparameters[kShared + i]);
  }
  for (size_t i = 0; i < slopes.size(); ++i) slopes[i] *= PriorOf(i).deviation;
  return result;
}

Fit Likelihood::Maximize(const std::vector<double>& peak) const {
  Fit best;
  double best_value = -HUGE_VAL;
  const auto posterior = [&](const std::vector<double>& x) {
    Fit fit;
    ValueAndGradient result = At(x, fit);
    for (size_t i = 0; i < x.size(); ++i) {
      result.value -= (x[i] - peak[i]) * (x[i] - peak[i]) / 2;
      result.gradient[i] -= x[i] - peak[i];
    }
    if (result.value > best_value || best.kernel.steepness.empty()) {
      best_value = result.value;
      best = std::move(fit);
    }
    return result;
  };
  MaximizeByRprop(posterior, {.start = peak,
                              .low = std::vector<double>(size(), -kReach),
                              .high = std::vector<double>(size(), kReach),
                              .first_step = 0.4,
                              .tolerance = 0.03,
                              .iterations = 20});
  return best;
}

}  // namespace elcano::tuner
