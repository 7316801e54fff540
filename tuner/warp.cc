#include "tuner/warp.h"

#include <algorithm>
#include <cmath>

namespace elcano::tuner {
namespace {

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
  const double median = Median(shortfalls);
  return {Power(shortfalls, -1, 1, median, 0),
          Power(shortfalls, -1, 0.5, median, -1),
          Power(shortfalls, -1, 0, 2 * median, -0.5),
          Power(shortfalls, -1, 0, median / 2, -1.2),
          Power(shortfalls, -1, -1, 8 * median, -1.2),
          Power(heights, 1, 0, 0.5, -0.4),
          Power(heights, 1, 0, 0.08, -2.7)};
}

}  // namespace elcano::tuner
