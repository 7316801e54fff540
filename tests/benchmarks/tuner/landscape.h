// Lays a test function over a space of knobs.
#ifndef ELCANO_TESTS_BENCHMARKS_TUNER_LANDSCAPE_H_
#define ELCANO_TESTS_BENCHMARKS_TUNER_LANDSCAPE_H_

#include <optional>
#include <vector>

#include "base/random.h"
#include "tests/benchmarks/tuner/shapes.h"
#include "tuner/tuner.h"

namespace elcano::tuner_benchmark {

struct Recipe {
  Shape shape = nullptr;
  int knobs = 0;
  // How many of them the shape takes.
  int active = knobs;
  // Whether the knobs are of every kind, or all reals.
  bool mixed = false;
  // Whether the shape's axes are at an angle to the knobs.
  bool rotated = false;
  // Offsets are rounded to multiples of this, unless it is 0.
  double step = 0;
  // Trials fail beyond this many planes, each close to the optimum.
  int cliffs = 0;
  double noise = 0;
};

struct Landscape {
  struct Axis {
    // In the unit interval.
    double optimum = 0;
    // For a categorical knob, the offset of each value.
    std::vector<double> offsets;
    double sign = 1;
  };

  // The defaults are left at the lower bounds.
  Landscape(const Recipe& recipe, Random& random);

  // Absent: the trial fails.
  std::optional<double> Cost(const tuner::Point& point) const;
  // A point that neither fails nor is optimal: near the optimum, or anywhere.
  tuner::Point Draw(bool near, Random& random) const;

  Recipe recipe;
  std::vector<tuner::Dimension> space;
  std::vector<Axis> axes;
  // The knobs that the shape takes, in its order.
  std::vector<int> active;
  // Unit vectors: reflections that make up the rotation, and the cliffs' normals.
  std::vector<Offset> mirrors;
  std::vector<Offset> normals;
};

}  // namespace elcano::tuner_benchmark

#endif  // ELCANO_TESTS_BENCHMARKS_TUNER_LANDSCAPE_H_
