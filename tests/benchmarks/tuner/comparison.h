// Sets Elcano's tuner beside the peers.
#ifndef ELCANO_TESTS_BENCHMARKS_TUNER_COMPARISON_H_
#define ELCANO_TESTS_BENCHMARKS_TUNER_COMPARISON_H_

#include <map>
#include <string>

#include "tests/benchmarks/tuner/regrets.h"

namespace elcano::tuner_benchmark {

// By the tuner's name.
using Field = std::map<std::string, Regrets>;

// Runs Elcano and random search on every cell that a peer has. Gives Markdown tables.
std::string Compare(Field peers);

}  // namespace elcano::tuner_benchmark

#endif  // ELCANO_TESTS_BENCHMARKS_TUNER_COMPARISON_H_
