// Acquisition functions, which say how much a trial at a position is worth.
#ifndef ELCANO_TUNER_ACQUISITION_H_
#define ELCANO_TUNER_ACQUISITION_H_

#include <functional>
#include <vector>

#include "tuner/gaussian_process.h"
#include "tuner/space.h"
#include "tuner/tuner.h"

namespace elcano::tuner {

// Greater is better.
using Acquisition = std::function<double(const Position&)>;

// ln E[max(0, f - best)] for a normal f. It stays finite and keeps its order where the improvement
// itself would underflow to 0.
double LogExpectedImprovement(const Prediction& prediction, double best);

// The log expected improvement under a model of the study. `targets` is its warped history, and is
// not empty. Of a long study, the model sees the best trials and the latest.
Acquisition ImprovementAcquisition(const Study& study, const std::vector<double>& targets);

// The squared distance to the nearest trial, pending ones included: for when scores give no lead.
Acquisition DistanceAcquisition(const Study& study);

}  // namespace elcano::tuner

#endif  // ELCANO_TUNER_ACQUISITION_H_
