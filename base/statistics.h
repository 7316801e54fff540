#ifndef ELCANO_BASE_STATISTICS_H_
#define ELCANO_BASE_STATISTICS_H_

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

namespace elcano {

// All three take at least one value.

inline double Mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0L) / values.size();
}

// The sample's variance. 0 for a single value.
inline double Variance(const std::vector<double>& values) {
  const double mean = Mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / std::max<size_t>(values.size() - 1, 1);
}

// `share` is from 0 to 1. Between two values it interpolates.
inline double Quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double place = share * (values.size() - 1);
  const auto below = static_cast<size_t>(place);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], place - below);
}

// The value that Student's t exceeds with probability `tail`, which is below a half. From 3 degrees
// of freedom it is a series, which for a tail of 2.5% is within 0.2%.
inline double StudentT(double freedom, double tail = 0.025) {
  if (freedom < 2) return 1 / std::tan(std::numbers::pi * tail);
  if (freedom < 3) return (1 - 2 * tail) / std::sqrt(2 * tail * (1 - tail));
  double z = 0;
  for (int bit = 3; bit > -40; --bit) {
    const double next = z + std::ldexp(1, bit);
    if (std::erfc(next / std::numbers::sqrt2) / 2 > tail) z = next;
  }
  const double w = z * z;
  const double terms[] = {(w + 1) / 4, ((5 * w + 16) * w + 3) / 96,
                          (((3 * w + 19) * w + 17) * w - 15) / 384,
                          ((((79 * w + 776) * w + 1482) * w - 1920) * w - 945) / 92160};
  return z * (1 + (terms[0] + (terms[1] + (terms[2] + terms[3] / freedom) / freedom) / freedom) /
                      freedom);
}

}  // namespace elcano

#endif  // ELCANO_BASE_STATISTICS_H_
