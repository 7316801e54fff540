#include "tuner/rprop.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace elcano::tuner {

std::vector<double> MaximizeByRprop(
    const std::function<ValueAndGradient(const std::vector<double>&)>& function,
    const Climb& climb) {
  std::vector<double> x = climb.start;
  std::vector<double> steps(x.size(), climb.first_step);
  std::vector<double> last_slopes(x.size());
  std::vector<double> best = x;
  double best_value = -std::numeric_limits<double>::infinity();
  for (int iteration = 0; iteration < climb.iterations; ++iteration) {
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
          std::clamp(x[i] + std::copysign(steps[i], slopes[i]), climb.low[i], climb.high[i]);
      converged &= std::abs(next - x[i]) < climb.tolerance;
      // After overshooting a peak, rest for one iteration.
      last_slopes[i] = agreement < 0 ? 0 : slopes[i];
      if (agreement >= 0) x[i] = next;
    }
    if (converged) break;
  }
  return best;
}

}  // namespace elcano::tuner
