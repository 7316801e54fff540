#include "tuner/training_set.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>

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

std::vector<Observation> Scored(std::vector<Observation> trials) {
  std::erase_if(trials, [](const Observation& trial) { return !trial.value; });
  return trials;
}

// Many a child only adds a knob whose default changes nothing.
bool AreTwins(const std::vector<Observation>& child, const std::vector<Observation>& parent) {
  return std::ranges::find_first_of(child, parent, [](const Observation& a, const Observation& b) {
           return a.value == b.value && a.point == b.point;
         }) != child.end();
}

}  // namespace

std::optional<TrainingSet> ScoresOf(const Study& study) {
  std::vector<std::vector<Observation>> generations = {Thin(Scored(study.history), kMaxTrials)};
  TrainingSet data = {.axes = AxesOf(study), .own = generations[0].size()};
  if (data.own == 0) return std::nullopt;
  size_t room = std::min(kMaxTrials - data.own, kMaxInherited);
  for (const std::vector<Observation>& ancestor : study.ancestors) {
    const std::vector<Observation> trials = Thin(Scored(ancestor), room);
    if (trials.size() < 2) continue;
    room -= trials.size();
    if (!AreTwins(generations.back(), trials)) generations.emplace_back();
    std::ranges::copy(trials, std::back_inserter(generations.back()));
  }
  // In long double, as the difference of two scores may overflow.
  std::vector<long double> gaps;
  for (int place = 0; place < std::ssize(generations); ++place) {
    const long double best = *std::ranges::max(generations[place], {}, &Observation::value).value;
    for (const Observation& trial : generations[place]) {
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
    ++data.own;
    labels.push_back(trial.value ? 1 : -1);
  }
  if (std::ranges::count(labels, 1) == 0 || std::ranges::count(labels, -1) == 0)
    return std::nullopt;
  return data;
}

}  // namespace elcano::tuner
