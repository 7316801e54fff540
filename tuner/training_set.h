// A study's trials, as a model sees them.
#ifndef ELCANO_TUNER_TRAINING_SET_H_
#define ELCANO_TUNER_TRAINING_SET_H_

#include <optional>
#include <vector>

#include "tuner/kernel.h"
#include "tuner/space.h"
#include "tuner/tuner.h"
#include "tuner/warp.h"

namespace elcano::tuner {

struct TrainingSet {
  std::vector<Axis> axes;
  std::vector<Position> positions;
  // How many of the first are the study's own.
  size_t own = 0;
  // For each position, in rising order: 0 for the study's own, 1 for its parent's, and so on. A
  // parent that scored exactly as its child did at some point is of the child's generation.
  std::vector<int> generations;
  // Each has a value for each position.
  std::vector<Warped> targets;
};

// The trials that have scores; of a long study, the best and the latest. Absent if the study has
// none of its own, or no two of one generation differ.
std::optional<TrainingSet> ScoresOf(const Study& study);

// The study's own trials, at 1 if they have scores and at -1 if they failed. Absent unless there
// are both.
std::optional<TrainingSet> SuccessesOf(const Study& study);

}  // namespace elcano::tuner

#endif  // ELCANO_TUNER_TRAINING_SET_H_
