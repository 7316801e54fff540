#include "tuner/importance.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "tuner/gaussian_process.h"
#include "tuner/likelihood.h"
#include "tuner/training_set.h"

namespace elcano::tuner {
namespace {

// These keep it to milliseconds.
constexpr size_t kMaxTrials = 40;
constexpr size_t kSwaps = 4;

}  // namespace

std::vector<double> Importance(const Study& study) {
  // The first trials are the most widely spread, and the best show what matters in the end.
  Study few = {.space = study.space, .history = study.history};
  if (few.history.size() > kMaxTrials) {
    std::ranges::stable_sort(few.history.begin() + kMaxTrials / 2, few.history.end(),
                             std::greater(), &Observation::value);
    few.history.resize(kMaxTrials);
  }
  const std::optional<TrainingSet> data = ScoresOf(few);
  if (!data) return {};
  const GaussianProcess model(*data, Likelihood(*data).Maximize());

  // How far a trial's prediction moves when one knob takes its value in another trial.
  const std::vector<Position>& trials = data->positions;
  std::vector<double> shares(study.space.size());
  for (size_t i = 0; i < trials.size(); ++i) {
    const double mean = model.Predict(trials[i]).mean;
    for (size_t knob = 0; knob < shares.size(); ++knob) {
      Position moved = trials[i];
      for (size_t swap = 1; swap <= kSwaps; ++swap) {
        moved[knob] = trials[(i + swap * trials.size() / (kSwaps + 1)) % trials.size()][knob];
        shares[knob] += std::pow(model.Predict(moved).mean - mean, 2);
      }
    }
  }
  const double sum = std::reduce(shares.begin(), shares.end());
  if (sum == 0) return {};
  for (double& share : shares) share /= sum;
  return shares;
}

}  // namespace elcano::tuner
