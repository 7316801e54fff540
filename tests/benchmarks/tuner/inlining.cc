#include "tests/benchmarks/tuner/inlining.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/random.h"
#include "tuner/space.h"

namespace elcano::tuner_benchmark {
namespace {

using Kind = tuner::Dimension::Kind;

// base_threshold, branch_penalty, local_credit and shared_credit.
constexpr std::array<tuner::Dimension, 4> kKnobs = {{{Kind::kInt, -10, 30, 5},
                                                     {Kind::kInt, -10, 30, 0},
                                                     {Kind::kFloat, 0, 1.5, 0},
                                                     {Kind::kFloat, 0, 1.5, 0}}};

struct Recorded {
  double score;
  std::array<double, kKnobs.size()> point;
};

// A full grid, by record_inlining.sh.
constexpr Recorded kGrid[] = {
#include "tests/benchmarks/tuner/inlining.inc"
};

// Linear along each knob.
double Interpolate(const tuner::Point& point) {
  std::vector<double> weights(std::size(kGrid), 1);
  for (size_t knob = 0; knob < kKnobs.size(); ++knob) {
    std::set<double> lines;
    for (const Recorded& trial : kGrid) lines.insert(trial.point[knob]);
    const auto above = lines.lower_bound(std::nextafter(point[knob], kKnobs[knob].high));
    const double low = *std::prev(above), high = *above;
    const double share = (point[knob] - low) / (high - low);
    for (size_t i = 0; i < weights.size(); ++i) {
      const double value = kGrid[i].point[knob];
      weights[i] *= value == high ? share : value == low ? 1 - share : 0;
    }
  }
  double score = 0;
  for (size_t i = 0; i < weights.size(); ++i) score += weights[i] * kGrid[i].score;
  return score;
}

}  // namespace

Problem InliningProblem(uint64_t seed) {
  Problem problem = {.space = {kKnobs.begin(), kKnobs.end()}};
  Random random(seed);
  tuner::Point defaults;
  for (tuner::Dimension& knob : problem.space) {
    if (seed % 2 == 1) knob.default_value = tuner::FromUnit(knob, random.Unit());
    defaults.push_back(knob.default_value);
  }
  const double best = std::ranges::max(kGrid, {}, &Recorded::score).score;
  problem.regret = [best, unit = best - Interpolate(defaults)](const tuner::Point& point) {
    return (best - Interpolate(point)) / unit;
  };
  return problem;
}

}  // namespace elcano::tuner_benchmark
