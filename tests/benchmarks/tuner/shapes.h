// Test functions, of the offset from their optimum in units of each knob's range. Each is 0 there,
// and nowhere less.
#ifndef ELCANO_TESTS_BENCHMARKS_TUNER_SHAPES_H_
#define ELCANO_TESTS_BENCHMARKS_TUNER_SHAPES_H_

#include <vector>

#include "base/random.h"

namespace elcano::tuner_benchmark {

using Offset = std::vector<double>;
using Shape = double (*)(const Offset&);

// These take 2, 3 and 6 knobs.
double Branin(const Offset& z);
double Hartmann3(const Offset& z);
double Hartmann6(const Offset& z);
// These take any number from 2.
double Ackley(const Offset& z);
double Ellipsoid(const Offset& z);
double Levy(const Offset& z);
double Rosenbrock(const Offset& z);
double Thresholds(const Offset& z);

// For choosing the tuner's constants: none of the above.
Shape DevelopmentShape(Random& random);

}  // namespace elcano::tuner_benchmark

#endif  // ELCANO_TESTS_BENCHMARKS_TUNER_SHAPES_H_
