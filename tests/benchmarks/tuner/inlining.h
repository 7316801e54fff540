// The seed of configs/llvm/inline_size, as a problem: interpolated between recorded trials.
#ifndef ELCANO_TESTS_BENCHMARKS_TUNER_INLINING_H_
#define ELCANO_TESTS_BENCHMARKS_TUNER_INLINING_H_

#include <cstdint>

#include "tests/benchmarks/tuner/problems.h"

namespace elcano::tuner_benchmark {

// Even seeds have the template's own defaults, and odd ones random defaults.
Problem InliningProblem(uint64_t seed);

}  // namespace elcano::tuner_benchmark

#endif  // ELCANO_TESTS_BENCHMARKS_TUNER_INLINING_H_
