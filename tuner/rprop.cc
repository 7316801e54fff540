#include "tuner/rprop.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace elcano::tuner {
namespace {

constexpr int kMaxIterations = 40;
constexpr double kFirstStep = 0.3;
constexpr double kTolerance = 0.01;

}  // namespace

std::vector<double> MaximizeByRprop(
    const std::function<ValueAndGradient(const std::vector<double>&)>& function,
    const std::vector<double>& start, double reach) {
  std::vector<double> x = start;
  std::vector<double> steps(x.size(), kFirstStep);
  std::vector<double> last_slopes(x.size());
  std::vector<double> best = start;
  double best_value = -std::numeric_limits<double>::infinity();
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    const auto [value, slopes] = function(x);
    if (value > best_value) {
      best_value = value;
      best = x;
    }
    bool converged = true;
    for (size_t i = 0; i < x.size(); ++i) {
      if (slopes[i] == 0) continue;
      const double agreement = slopes[i] * last_slopes[i];
      if (agreement > 0) steps[i] *= 1.2;
      if (agreement < 0) steps[i] *= 0.5;
      const double next =
          std::clamp(x[i] + std::copysign(steps[i], slopes[i]), start[i] - reach, start[i] + reach);
      converged &= std::abs(next - x[i]) < kTolerance;
      // After overshooting a peak, rest for one iteration.
      last_slopes[i] = agreement < 0 ? 0 : slopes[i];
      if (agreement >= 0) x[i] = next;
    }
    if (converged) break;
  }
  return best;
}

}  // namespace elcano::tuner
