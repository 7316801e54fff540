// Fits the kernel's sizes, and chooses a warp, to suit a training set.
#ifndef ELCANO_TUNER_LIKELIHOOD_H_
#define ELCANO_TUNER_LIKELIHOOD_H_

#include <memory>
#include <vector>

#include "tuner/kernel.h"
#include "tuner/rprop.h"
#include "tuner/training_set.h"

namespace elcano::tuner {

struct Fit {
  Kernel kernel;
  // The likeliest warp's values are `scale` times smaller than the kernel's units.
  size_t warp = 0;
  double scale = 1;
};

class Likelihood {
 public:
  // The data outlives it.
  explicit Likelihood(const TrainingSet& data);
  ~Likelihood();

  // The number of hyperparameters. Each is measured in deviations from its prior's peak.
  size_t size() const;
  // The log marginal likelihood, up to a constant, under the best warp and scale.
  ValueAndGradient At(const std::vector<double>& hyperparameters, Fit& fit) const;

  // The likeliest fit. With `peak`, as if the prior's peak were there.
  Fit Maximize() const { return Maximize(std::vector<double>(size())); }
  Fit Maximize(const std::vector<double>& peak) const;

 private:
  struct Pairs;

  const TrainingSet& data_;
  std::unique_ptr<Pairs> pairs_;
};

}  // namespace elcano::tuner

#endif  // ELCANO_TUNER_LIKELIHOOD_H_
