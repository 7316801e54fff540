// A small bounded optimiser.
#ifndef ELCANO_TUNER_RPROP_H_
#define ELCANO_TUNER_RPROP_H_

#include <functional>
#include <vector>

namespace elcano::tuner {

struct ValueAndGradient {
  double value = 0;
  std::vector<double> gradient;
};

// Climbs from `start` to a local maximum of `function`, keeping every coordinate within `reach` of
// its start. Resilient propagation (iRprop-) gives each coordinate its own step and uses only the
// gradient's signs, so it needs no line search. Accurate to about 0.01, for coordinates of order 1.
std::vector<double> MaximizeByRprop(
    const std::function<ValueAndGradient(const std::vector<double>&)>& function,
    const std::vector<double>& start, double reach);

}  // namespace elcano::tuner

#endif  // ELCANO_TUNER_RPROP_H_
