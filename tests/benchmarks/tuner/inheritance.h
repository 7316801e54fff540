// What a parent's trials are worth to its child.
#ifndef ELCANO_TESTS_BENCHMARKS_TUNER_INHERITANCE_H_
#define ELCANO_TESTS_BENCHMARKS_TUNER_INHERITANCE_H_

#include <functional>
#include <string>
#include <vector>

#include "tests/benchmarks/tuner/problems.h"

namespace elcano::tuner_benchmark {

using Family = std::function<Problem(Kin)>;

// Parent and child have `budget` trials each. Gives rows of a Markdown table, under this header.
std::string CompareStarts(const std::vector<Family>& families, int budget);
inline constexpr char kStartsHeader[] =
    "| Trials | Parent | Child's defaults | Regret, warm over cold | Trials to the cold start's "
    "regret |\n|---|---|---|---|---|\n";

}  // namespace elcano::tuner_benchmark

#endif  // ELCANO_TESTS_BENCHMARKS_TUNER_INHERITANCE_H_
