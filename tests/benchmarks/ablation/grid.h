// Runs every arm on every task and seed, and compares the arms.
#ifndef ELCANO_TESTS_BENCHMARKS_ABLATION_GRID_H_
#define ELCANO_TESTS_BENCHMARKS_ABLATION_GRID_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tests/benchmarks/ablation/search.h"
#include "tests/benchmarks/ablation/task.h"

namespace elcano::ablation {

struct Arm {
  std::string name;
  // As in SearchSettings.
  std::string overrides;
};

// The defaults, and then each mechanism changed in turn.
std::vector<Arm> StandardArms();

// It has at least one arm, task, seed and thread.
struct Grid {
  // The first is the reference.
  std::vector<Arm> arms = StandardArms();
  // Overrides for every arm, which its own then override.
  std::string common;
  std::vector<Task> tasks = AllTasks();
  int seeds = 20;
  uint32_t first_seed = 0;
  // These four are as in SearchSettings.
  int trials = 600;
  int candidates = 0;
  int cases = 1;
  bool use_test = false;
  // The results do not depend on it.
  int threads = 1;
};

// By arm, task and seed.
using GridResults = std::vector<std::vector<std::vector<SearchResult>>>;

absl::StatusOr<GridResults> RunGrid(const Grid& grid);

// In Markdown.
std::string Report(const Grid& grid, const GridResults& results);

}  // namespace elcano::ablation

#endif  // ELCANO_TESTS_BENCHMARKS_ABLATION_GRID_H_
