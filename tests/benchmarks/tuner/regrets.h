// The outcomes of studies on the final problems, and the files that keep the peers'.
#ifndef ELCANO_TESTS_BENCHMARKS_TUNER_REGRETS_H_
#define ELCANO_TESTS_BENCHMARKS_TUNER_REGRETS_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "tests/benchmarks/tuner/contender.h"

namespace elcano::tuner_benchmark {

inline constexpr int kBudgets[] = {10, 30, 100};
inline constexpr int kPendings[] = {1, 4};
// A smaller regret counts as this.
inline constexpr double kRegretFloor = 0.002;

struct Cell {
  int budget = 0;
  int pending = 0;
  std::string problem;
  int seed = 0;

  auto operator<=>(const Cell&) const = default;
};

// Its CPU time is the mean over the trials that the next smaller budget lacks.
using Regrets = std::map<Cell, Milestone>;

// Runs the cell's study. Gives the cells of the smaller budgets too, which are right for a tuner
// that is not told its budget.
Regrets Measure(const Cell& cell, const Contender& contender);

// A file that does not exist is empty.
absl::StatusOr<Regrets> ReadRegrets(const fs::path& path);
absl::Status WriteRegrets(const fs::path& path, const Regrets& regrets);

}  // namespace elcano::tuner_benchmark

#endif  // ELCANO_TESTS_BENCHMARKS_TUNER_REGRETS_H_
