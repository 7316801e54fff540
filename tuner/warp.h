// Rescales scores for the model, which expects them to vary alike everywhere.
#ifndef ELCANO_TUNER_WARP_H_
#define ELCANO_TUNER_WARP_H_

#include <vector>

namespace elcano::tuner {

// Scores on another scale, in the same order.
struct Warped {
  std::vector<double> values;
  // The mean logarithm of the warp's slope at them, which makes likelihoods comparable.
  double log_slope = 0;
  double log_prior = 0;
};

// Several warps, for the model to choose from: some tame disasters, and some flatten a lone peak.
// `shortfalls` say how far each score is below the best, from 0 to 1, and are not all 0.
std::vector<Warped> Warp(const std::vector<double>& shortfalls);

}  // namespace elcano::tuner

#endif  // ELCANO_TUNER_WARP_H_
