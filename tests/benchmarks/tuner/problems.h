// What the tuners are asked to minimise.
#ifndef ELCANO_TESTS_BENCHMARKS_TUNER_PROBLEMS_H_
#define ELCANO_TESTS_BENCHMARKS_TUNER_PROBLEMS_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tuner/tuner.h"

namespace elcano::tuner_benchmark {

struct Problem {
  std::vector<tuner::Dimension> space;
  // Without noise: 0 at the optimum and 1 at the defaults. Absent: the trial fails.
  std::function<std::optional<double>(const tuner::Point&)> regret;
  // The deviation of what is added to the regret, before a tuner sees it.
  double noise = 0;
};

// Problems with the same knobs, and regrets in the same units.
enum class Kin {
  kSelf,
  // Its optimum lies a little way off, and its scores are all worse.
  kParent,
  // The same, and it lacks one knob.
  kSmallerParent,
  // Its optimum lies anywhere.
  kMisleadingParent,
};

// The problems on which the tuners are compared.
std::vector<std::string> FinalNames();

// Each seed moves the optimum. The defaults lie near it, or for every other seed anywhere. A change
// to these problems outdates the peers' stored regrets. The recorded one has no kin but itself.
Problem FinalProblem(const std::string& name, uint64_t seed, Kin kin = Kin::kSelf);

// One of an endless family that shares no function with the final problems.
Problem DevelopmentProblem(uint64_t seed, Kin kin = Kin::kSelf);

}  // namespace elcano::tuner_benchmark

#endif  // ELCANO_TESTS_BENCHMARKS_TUNER_PROBLEMS_H_
