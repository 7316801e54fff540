// Suggests knob values, by Bayesian optimisation with a Gaussian process.
#ifndef ELCANO_TUNER_TUNER_H_
#define ELCANO_TUNER_TUNER_H_

#include <cstdint>
#include <optional>
#include <vector>

namespace elcano::tuner {

// One knob. Integers, booleans (0 or 1) and choices (an index, from 0) take whole values.
struct Dimension {
  enum class Kind { kInt, kFloat, kLog, kBool, kChoice };

  Kind kind = Kind::kFloat;
  // Finite, both included, and low <= default_value <= high. For kLog, low > 0.
  double low = 0;
  double high = 0;
  double default_value = 0;
};

// A value for each dimension, within its bounds.
using Point = std::vector<double>;

struct Observation {
  Point point;
  // Finite; greater is better. Absent: the trial failed.
  std::optional<double> value;
};

struct Study {
  std::vector<Dimension> space;
  // Trials of related studies, the nearest first, with the values that they gave this study's
  // knobs. Their scores are in the same units, and are believed as far as this study's bear them
  // out.
  std::vector<std::vector<Observation>> ancestors;
  std::vector<Observation> history;
  // Trials that are still running.
  std::vector<Point> pending;
  // The most trials that the study will get.
  int budget = 10;
  uint64_t seed = 0;
};

// The point to try next: first the defaults, then the nearest ancestor's best, and never one that
// was tried or is pending. Absent when no point is left. A pure function, safe to call from any
// thread.
std::optional<Point> Suggest(const Study& study);

}  // namespace elcano::tuner

#endif  // ELCANO_TUNER_TUNER_H_
