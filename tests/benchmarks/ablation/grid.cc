#include "tests/benchmarks/ablation/grid.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <span>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/statistics.h"
#include "base/status_macros.h"

namespace elcano::ablation {
namespace {

// One arm's results, by task and seed.
using ArmResults = std::span<const std::vector<SearchResult>>;

// For each seed, the mean over the tasks.
template <typename Field>
std::vector<double> BySeed(ArmResults tasks, Field field) {
  std::vector<double> means(tasks[0].size());
  for (const std::vector<SearchResult>& task : tasks) {
    for (size_t i = 0; i < means.size(); ++i) means[i] += 1.0 * (task[i].*field) / tasks.size();
  }
  return means;
}

// Paired by seed, with a 95% confidence interval.
std::string Difference(ArmResults arm, ArmResults reference, double SearchResult::* gain) {
  std::vector<double> differences = BySeed(arm, gain);
  std::ranges::transform(differences, BySeed(reference, gain), differences.begin(), std::minus());
  const double mean = Mean(differences);
  const double count = differences.size();
  if (count == 1) return absl::StrFormat("%+.2f", mean);
  return absl::StrFormat("%+.2f ± %.2f", mean,
                         StudentT(count - 1) * std::sqrt(Variance(differences) / count));
}

std::string Gains(ArmResults arm) {
  return absl::StrFormat("%.2f / %.2f", Mean(BySeed(arm, &SearchResult::train_gain)),
                         Mean(BySeed(arm, &SearchResult::held_out_gain)));
}

std::string Row(const std::vector<std::string>& cells) {
  return absl::StrCat("| ", absl::StrJoin(cells, " | "), " |\n");
}

}  // namespace

std::vector<Arm> StandardArms() {
  return {{"defaults", ""},
          {"no islands", "search {islands: 1}"},
          {"4 islands from the start", "search {islands: 4}"},
          {"the same, no migration", "search {islands: 4 without: MIGRATION}"},
          {"no cells", "search {without: CELLS}"},
          {"no score weights", "search {without: SCORE_WEIGHTS}"},
          {"no novelty weights", "search {without: NOVELTY_WEIGHTS}"},
          {"no bandit", "search {without: BANDIT}"},
          {"cells over behaviour", "search {cells: 'behaviour'}"},
          {"no warm start", "search {without: WARM_START}"},
          {"no allocation", "search {without: ALLOCATION}"},
          {"no tuner", "tuner {trials: 1}"}};
}

absl::StatusOr<GridResults> RunGrid(const Grid& grid) {
  const std::vector<Problem> problems(grid.tasks.begin(), grid.tasks.end());
  const size_t arms = grid.arms.size(), tasks = problems.size(), seeds = grid.seeds;
  GridResults results(arms, std::vector(tasks, std::vector<SearchResult>(seeds)));
  std::vector<absl::Status> statuses(arms * tasks * seeds);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    // The arm changes fastest, so that a wrong one is found at once.
    for (size_t i = next++; i < statuses.size(); i = next++) {
      const size_t arm = i % arms, task = i / arms % tasks, seed = i / arms / tasks;
      const SearchSettings settings = {.overrides = grid.common + " " + grid.arms[arm].overrides,
                                       .seed = static_cast<uint32_t>(grid.first_seed + seed),
                                       .trials = grid.trials,
                                       .candidates = grid.candidates,
                                       .cases = grid.cases,
                                       .use_test = grid.use_test};
      if (const auto result = RunSearch(problems[task], settings); result.ok()) {
        results[arm][task][seed] = *result;
      } else {
        statuses[i] = {result.status().code(),
                       absl::StrCat("arm `", grid.arms[arm].name, "`, ", grid.tasks[task].name,
                                    ", seed ", settings.seed, ": ", result.status().message())};
        next = statuses.size();
      }
    }
  };
  {
    std::vector<std::jthread> threads(grid.threads);
    for (std::jthread& thread : threads) thread = std::jthread(work);
  }
  for (const absl::Status& status : statuses) RETURN_IF_ERROR(status);
  return results;
}

std::string Report(const Grid& grid, const GridResults& results) {
  const std::string split = grid.use_test ? "test" : "validation";
  std::vector<std::string> header = {"Arm"};
  for (const Task& task : grid.tasks) header.push_back(task.name);
  header.insert(header.end(), {"Overall", "Δ train", "Δ " + split, "Candidates", "Trials", "Runs"});
  std::string table = Row(header) + Row(std::vector<std::string>(header.size(), "---"));

  int unreadable = 0, non_finite = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    const ArmResults arm = results[i];
    std::vector<std::string> cells = {absl::StrReplaceAll(grid.arms[i].name, {{"|", "\\|"}})};
    for (size_t task = 0; task < arm.size(); ++task) {
      cells.push_back(Gains(arm.subspan(task, 1)));
      for (const SearchResult& result : arm[task]) {
        unreadable += result.unreadable;
        non_finite += result.non_finite;
      }
    }
    cells.push_back(Gains(arm));
    for (const auto gain : {&SearchResult::train_gain, &SearchResult::held_out_gain}) {
      cells.push_back(i == 0 ? "" : Difference(arm, results[0], gain));
    }
    for (const auto count :
         {&SearchResult::candidates, &SearchResult::trials, &SearchResult::runs}) {
      cells.push_back(absl::StrFormat("%.1f", Mean(BySeed(arm, count))));
    }
    table += Row(cells);
  }
  return absl::StrFormat(
      "The winner's gain in percent, train / %s: means over %d seeds from %d, at %s.\n"
      "Δ is the overall difference from the first arm, paired by seed, with its 95%% interval.\n\n"
      "%s\nFailed jobs: %d unreadable, %d not finite.\n",
      split, grid.seeds, grid.first_seed,
      grid.candidates > 0 ? absl::StrCat(grid.candidates, " candidates")
                          : absl::StrCat(grid.trials, " trials"),
      table, unreadable, non_finite);
}

}  // namespace elcano::ablation
