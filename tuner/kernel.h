// What the model believes about scores before it has seen any.
//
// A score is a sum of four parts: a hill around the likeliest optimum; a parabola along each axis,
// which moves and reshapes the hill; a smooth curve along each axis; and a Matérn-5/2 surface, for
// how knobs interact. All but the last are learned one knob at a time, and so from few trials.
#ifndef ELCANO_TUNER_KERNEL_H_
#define ELCANO_TUNER_KERNEL_H_

#include <algorithm>
#include <cmath>
#include <vector>

#include "tuner/space.h"

namespace elcano::tuner {

struct Axis {
  bool categorical = false;
  // The likeliest place of the optimum.
  double center = 0.5;
};

// What one axis adds to each part, for a pair of positions.
struct AxisTerms {
  double squared_gap = 0;
  double curve = 0;
  double parabola = 0;
};

// What a change of category counts as: a squared gap, a curve's variance, and a descent.
inline constexpr double kSwitchGap = 0.11;
inline constexpr double kSwitchCurve = 1.4;
inline constexpr double kSwitchHill = 0.03;
// Curves are uncorrelated beyond this distance.
inline constexpr double kCurveReach = 0.95;
// The variance of a parabola's slope at the center, relative to that of its curvature.
inline constexpr double kTilt = 0.45;

inline AxisTerms TermsOf(const Axis& axis, double a, double b) {
  if (axis.categorical) return {a == b ? 0 : kSwitchGap, a == b ? kSwitchCurve : 0, 0};
  // Wendland's function, which is as smooth as Matérn-3/2 and needs no exponential.
  const double rest = std::max(1 - std::abs(a - b) / kCurveReach, 0.0);
  const double product = (a - axis.center) * (b - axis.center);
  return {(a - b) * (a - b), rest * rest * rest * (4 - 3 * rest), product * (kTilt + product)};
}

// The derivatives of the above by `a`, for an axis that is not categorical.
inline AxisTerms SlopesOf(const Axis& axis, double a, double b) {
  const double rest = std::max(1 - std::abs(a - b) / kCurveReach, 0.0);
  const double product = (a - axis.center) * (b - axis.center);
  return {2 * (a - b), -12 / (kCurveReach * kCurveReach) * rest * rest * (a - b),
          (b - axis.center) * (kTilt + 2 * product)};
}

// How far down the hill a position lies, along one axis.
inline double Descent(const Axis& axis, double a) {
  if (axis.categorical) return a == axis.center ? 0 : kSwitchHill;
  return (a - axis.center) * (a - axis.center);
}

// On the diagonal, this keeps the covariance positive definite even if positions coincide.
inline constexpr double kJitter = 1e-7;
// Each generation's scores have an unknown level, of this variance.
inline constexpr double kLevelVariance = 100;

// The sizes of the parts.
struct Kernel {
  // By axis.
  std::vector<double> steepness;
  std::vector<double> parabola_variance;
  std::vector<double> curve_variance;
  std::vector<double> inverse_squared_length;

  double surface_variance = 0;
  // Of the study's own trials, and of its ancestors'.
  double noise = 0;
  double inherited_noise = 0;
  // Between the scores of one generation and the next.
  double correlation = 0;
};

}  // namespace elcano::tuner

#endif  // ELCANO_TUNER_KERNEL_H_
