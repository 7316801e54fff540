#include "tuner/warp.h"

#include <algorithm>
#include <cmath>

namespace elcano::tuner {
namespace {

constexpr double kRootPrior = -1.4;
constexpr double kLogPrior = -0.46;
constexpr double kDeepLogPrior = -1.3;
constexpr double kPeakPrior = -0.65;
constexpr double kSharpPeakPrior = -2.8;
constexpr double kKnee = 1.4;

// Box and Cox's transformation of 1 + x / knee, times `sign`.
Warped Power(const std::vector<double>& xs, double sign, double power, double knee,
             double log_prior) {
  Warped warped = {.log_prior = log_prior};
  warped.values.reserve(xs.size());
  for (const double x : xs) {
    const double log = std::log1p(x / knee);
    warped.values.push_back(sign * (power == 0 ? log : std::expm1(power * log) / power));
    warped.log_slope += ((power - 1) * log - std::log(knee)) / xs.size();
  }
  return warped;
}

// Of those above 0, of which there is one. It is kept from vanishing beside 1.
double Median(std::vector<double> xs) {
  std::erase(xs, 0);
  const auto middle = xs.begin() + (std::ssize(xs) - 1) / 2;
  std::ranges::nth_element(xs, middle);
  return std::max(*middle, 1e-100);
}

}  // namespace

std::vector<Warped> Warp(const std::vector<double>& shortfalls) {
  std::vector<double> heights = shortfalls;
  for (double& height : heights) height = 1 - height;
  const double knee = kKnee * Median(shortfalls);
  return {Power(shortfalls, -1, 1, knee, 0),
          Power(shortfalls, -1, 0.5, knee / 2, kRootPrior),
          Power(shortfalls, -1, 0, knee, kLogPrior),
          Power(shortfalls, -1, 0, knee / 4, kDeepLogPrior),
          Power(shortfalls, -1, -1, 4 * knee, kDeepLogPrior),
          Power(heights, 1, 0, 0.5, kPeakPrior),
          Power(heights, 1, 0, 0.08, kSharpPeakPrior)};
}

}  // namespace elcano::tuner
