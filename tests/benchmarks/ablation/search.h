// Runs one search on the real coordinator, playing its only worker.
#ifndef ELCANO_TESTS_BENCHMARKS_ABLATION_SEARCH_H_
#define ELCANO_TESTS_BENCHMARKS_ABLATION_SEARCH_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "tests/benchmarks/ablation/task.h"

namespace elcano::ablation {

inline constexpr int kMostTrainCases = 16;

// A task with its cases, which are the same in every search.
struct Problem {
  explicit Problem(Task task);

  Task task;
  // `train0` and on, `validation` and `test`.
  std::map<std::string, Case> cases;
};

struct SearchSettings {
  // A text proto, merged into the ExperimentConfig. Cases report `gain` and `behaviour`.
  std::string overrides;
  uint32_t seed = 0;
  // The budget: candidates, unless they are 0.
  int trials = 0;
  int candidates = 0;
  int cases = 1;
  // Otherwise the test case never runs, and the validation case is the one held out.
  bool use_test = false;
};

struct SearchResult {
  // The percentage of the seed's cost that the winner saves.
  double train_gain = 0;
  double held_out_gain = 0;
  int candidates = 0;
  int trials = 0;
  int runs = 0;
  // Jobs that the interpreter could not read, and jobs with a result that was not finite.
  int unreadable = 0;
  int non_finite = 0;

  bool operator==(const SearchResult&) const = default;
};

// A pure function, safe to call from any thread.
absl::StatusOr<SearchResult> RunSearch(const Problem& problem, const SearchSettings& settings);

}  // namespace elcano::ablation

#endif  // ELCANO_TESTS_BENCHMARKS_ABLATION_SEARCH_H_
