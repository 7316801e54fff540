// Acquisition functions, which say how much a trial at a position is worth.
#ifndef ELCANO_TUNER_ACQUISITION_H_
#define ELCANO_TUNER_ACQUISITION_H_

#include <functional>
#include <vector>

#include "base/random.h"
#include "tuner/gaussian_process.h"
#include "tuner/rprop.h"
#include "tuner/space.h"
#include "tuner/tuner.h"

namespace elcano::tuner {

// Greater is better. The gradient is given only if it is asked for.
using Acquisition = std::function<ValueAndGradient(const Position&, bool with_gradient)>;

// ln E[max(0, f - best)] for a normal f. It stays finite and keeps its order where the improvement
// itself would underflow to 0.
ValueAndGradient LogExpectedImprovement(const Prediction& prediction, double best);

// The log expected improvement under models of `scores`, times the chance that the trial succeeds.
Acquisition ImprovementAcquisition(const Study& study, const TrainingSet& scores, Random& random);

// The squared distance to the nearest trial, pending ones included: for when scores give no lead.
// It has no gradient.
Acquisition DistanceAcquisition(const Study& study);

}  // namespace elcano::tuner

#endif  // ELCANO_TUNER_ACQUISITION_H_
