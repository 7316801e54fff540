// Turns scores of any scale into targets that a Gaussian process can fit.
#ifndef ELCANO_TUNER_WARP_H_
#define ELCANO_TUNER_WARP_H_

#include <vector>

#include "tuner/tuner.h"

namespace elcano::tuner {

// A target for each observation, with mean 0 and variance 1. Order and ties are kept, and failures
// lie below every score. The worse half counts by rank alone, so that one disastrous trial cannot
// flatten the differences among the good ones. Empty if no two outcomes differ.
std::vector<double> Warp(const std::vector<Observation>& history);

}  // namespace elcano::tuner

#endif  // ELCANO_TUNER_WARP_H_
