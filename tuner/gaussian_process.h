// Predicts scores from a training set.
#ifndef ELCANO_TUNER_GAUSSIAN_PROCESS_H_
#define ELCANO_TUNER_GAUSSIAN_PROCESS_H_

#include <vector>

#include "tuner/kernel.h"
#include "tuner/likelihood.h"
#include "tuner/training_set.h"

namespace elcano::tuner {

// Of a score without its noise, for the study's own generation, in the kernel's units.
struct Prediction {
  double mean = 0;
  double deviation = 0;
  // By axis, if they were asked for. 0 on a categorical axis.
  std::vector<double> mean_slopes;
  std::vector<double> deviation_slopes;
};

class GaussianProcess {
 public:
  GaussianProcess(const TrainingSet& data, const Fit& fit);

  Prediction Predict(const Position& position, bool with_slopes = false) const;

  // Adds a trial of the study's own, as if it had no noise.
  void Observe(const Position& position, double target);

  // What a value of the chosen warp is in the kernel's units.
  double TargetOf(double value) const { return scale_ * (value - mean_value_); }

 private:
  struct Projection {
    double prior_mean = 0;
    double prior_variance = 0;
    // The covariances with the observed positions, divided by their own Cholesky factor.
    std::vector<double> whitened;
    // For each of them: what its generation's distance leaves of a covariance, and the derivative
    // of the surface's by the squared distance.
    std::vector<double> kinships;
    std::vector<double> surface_slopes;
  };

  Projection Project(const Position& position, int generation) const;
  void Add(const Position& position, int generation, double target, double noise);

  std::vector<Axis> axes_;
  Kernel kernel_;
  double scale_;
  double mean_value_;
  // By axis, and then by observation.
  std::vector<std::vector<double>> coordinates_;
  std::vector<int> generations_;
  // The rows of the Cholesky factor, and the residuals divided by it, once and twice.
  std::vector<std::vector<double>> factor_;
  std::vector<double> residuals_;
  std::vector<double> weights_;
};

}  // namespace elcano::tuner

#endif  // ELCANO_TUNER_GAUSSIAN_PROCESS_H_
