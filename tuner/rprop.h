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

struct Climb {
  std::vector<double> start;
  // Bounds on each coordinate.
  std::vector<double> low;
  std::vector<double> high;
  double first_step = 0;
  // It ends once no coordinate moves this far, or after so many iterations.
  double tolerance = 0;
  int iterations = 0;
};

// Climbs towards a local maximum of `function`. Resilient propagation (iRprop-) gives each
// coordinate its own step and uses only the gradient's signs, so it needs no line search.
std::vector<double> MaximizeByRprop(
    const std::function<ValueAndGradient(const std::vector<double>&)>& function,
    const Climb& climb);

}  // namespace elcano::tuner

#endif  // ELCANO_TUNER_RPROP_H_
