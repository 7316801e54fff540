#include "tuner/training_set.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace elcano::tuner {
namespace {

// These bound the model's cubic cost.
constexpr size_t kMaxTrials = 100;
constexpr size_t kMaxInherited = 40;
// The optimum is expected this far from the middle of a knob's range to its default.
constexpr double kTrustInDefaults = 0.6;

std::vector<Axis> AxesOf(const Study& study) {
  std::vector<Axis> axes;
  axes.reserve(study.space.size());
  for (const Dimension& knob : study.space) {
    const double unit = ToUnit(knob, knob.default_value);
    axes.push_back(IsCategorical(knob) ? Axis{true, unit}
                                       : Axis{false, std::lerp(0.5, unit, kTrustInDefaults)});
  }
  return axes;
}

// The best trials, which place the optimum, and the latest, which keep the search from returning to
// where it has just been.
std::vector<Observation> Thin(std::vector<Observation> trials, size_t most) {
  if (trials.size() <= most) return trials;
  std::ranges::reverse(trials);
  std::ranges::stable_sort(trials.begin() + static_cast<int>(most / 2), trials.end(),
                           std::greater(), &Observation::value);
  trials.resize(most);
  return trials;
}

}  // namespace

std::optional<TrainingSet> ScoresOf(const Study& study) {
  TrainingSet data = {.axes = AxesOf(study)};
  // In long double, as the difference of two scores may overflow.
  std::vector<long double> gaps;
  size_t room = kMaxTrials;
  for (size_t generation = 0; generation <= study.ancestors.size(); ++generation) {
    std::vector<Observation> trials =
        generation == 0 ? study.history : study.ancestors[generation - 1];
    std::erase_if(trials, [](const Observation& trial) { return !trial.value; });
    if (trials.empty() && generation == 0) return std::nullopt;
    if (generation > 0 && std::min(trials.size(), room) < 2) continue;
    trials = Thin(std::move(trials), room);
    room = std::min(room - trials.size(), generation == 0 ? kMaxInherited : room);
    const long double best = *std::ranges::max(trials, {}, &Observation::value).value;
    const int place = data.generations.empty() ? 0 : data.generations.back() + 1;
    for (const Observation& trial : trials) {
      data.positions.push_back(ToUnit(study.space, trial.point));
      data.generations.push_back(place);
      gaps.push_back(best - *trial.value);
    }
  }
  const long double widest = std::ranges::max(gaps);
  if (widest == 0) return std::nullopt;
  std::vector<double> shortfalls(gaps.size());
  for (size_t i = 0; i < gaps.size(); ++i) shortfalls[i] = static_cast<double>(gaps[i] / widest);
  data.targets = Warp(shortfalls);
  return data;
}

std::optional<TrainingSet> SuccessesOf(const Study& study) {
  TrainingSet data = {.axes = AxesOf(study), .targets = {Warped()}};
  std::vector<double>& labels = data.targets[0].values;
  for (const Observation& trial : Thin(study.history, kMaxTrials)) {
    data.positions.push_back(ToUnit(study.space, trial.point));
    data.generations.push_back(0);
    labels.push_back(trial.value ? 1 : -1);
  }
  if (std::ranges::count(labels, 1) == 0 || std::ranges::count(labels, -1) == 0)
    return std::nullopt;
  return data;
}

}  // namespace elcano::tuner
