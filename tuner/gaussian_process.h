// Gaussian-process regression with a Matérn-5/2 kernel and a lengthscale for each knob.
#ifndef ELCANO_TUNER_GAUSSIAN_PROCESS_H_
#define ELCANO_TUNER_GAUSSIAN_PROCESS_H_

#include <vector>

#include "tuner/rprop.h"
#include "tuner/space.h"

namespace elcano::tuner {

struct TrainingSet {
  // For each axis, as IsCategorical.
  std::vector<bool> categorical;
  // At least one.
  std::vector<Position> positions;
  // For each position. Standardised: the kernel's variance is 1.
  std::vector<double> targets;
};

// The logarithms of each axis's lengthscale and, last, of the noise variance.
using Hyperparameters = std::vector<double>;

// The log of marginal likelihood times prior, up to a constant.
ValueAndGradient LogPosterior(const TrainingSet& data, const Hyperparameters& hyperparameters);

struct Prediction {
  double mean = 0;
  // Of the underlying function, without noise. Positive.
  double deviation = 0;
};

class GaussianProcess {
 public:
  // Fits the most probable hyperparameters. Time is cubic in the number of positions.
  explicit GaussianProcess(const TrainingSet& data);

  Prediction Predict(const Position& position) const;

  // Adds an observation whose noise has the given variance, without fitting again.
  void Observe(const Position& position, double target, double noise);

 private:
  // L⁻¹k, where k holds the covariances of `position` with the known positions.
  std::vector<double> Project(const Position& position) const;

  std::vector<bool> categorical_;
  // The inverse square of each lengthscale.
  std::vector<double> weights_;
  std::vector<Position> positions_;
  // The rows of L, the covariance matrix's lower Cholesky factor, each up to its diagonal.
  std::vector<std::vector<double>> factor_;
  // L⁻¹ times the targets' differences from the prior mean.
  std::vector<double> residuals_;
};

}  // namespace elcano::tuner

#endif  // ELCANO_TUNER_GAUSSIAN_PROCESS_H_
