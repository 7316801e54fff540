#include "tests/benchmarks/tuner/regrets.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"

namespace elcano::tuner_benchmark {

Regrets Measure(const Cell& cell, const Contender& contender) {
  tuner::Study study = {.budget = cell.budget, .seed = static_cast<uint64_t>(cell.seed)};
  const std::vector<Milestone> milestones =
      RunStudy(FinalProblem(cell.problem, cell.seed), study, cell.pending, contender);
  Regrets regrets;
  int first = 0;
  for (const int budget : kBudgets) {
    if (budget > cell.budget) break;
    Milestone& outcome = regrets[{budget, cell.pending, cell.problem, cell.seed}];
    outcome.regret = std::max(milestones[budget - 1].regret, kRegretFloor);
    for (int i = first; i < budget; ++i) {
      outcome.cpu_seconds += milestones[i].cpu_seconds / (budget - first);
    }
    first = budget;
  }
  return regrets;
}

absl::StatusOr<Regrets> ReadRegrets(const fs::path& path) {
  Regrets regrets;
  if (!fs::exists(path)) return regrets;
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  const std::vector<std::string> lines = absl::StrSplit(text, '\n', absl::SkipWhitespace());
  for (const std::string& line : lines | std::views::drop(1)) {
    const std::vector<std::string> fields = absl::StrSplit(line, ',');
    Cell cell;
    Milestone outcome;
    if (fields.size() != 6 || !absl::SimpleAtoi(fields[0], &cell.budget) ||
        !absl::SimpleAtoi(fields[1], &cell.pending) || !absl::SimpleAtoi(fields[3], &cell.seed) ||
        !absl::SimpleAtod(fields[4], &outcome.regret) ||
        !absl::SimpleAtod(fields[5], &outcome.cpu_seconds) ||
        std::ranges::count(FinalNames(), fields[2]) == 0) {
      return absl::InvalidArgumentError(absl::StrCat(path.native(), ": cannot read `", line, "`"));
    }
    cell.problem = fields[2];
    regrets[cell] = outcome;
  }
  return regrets;
}

absl::Status WriteRegrets(const fs::path& path, const Regrets& regrets) {
  std::string text = "budget,pending,problem,seed,regret,cpu_seconds\n";
  for (const auto& [cell, outcome] : regrets) {
    absl::StrAppendFormat(&text, "%d,%d,%s,%d,%.4g,%.3g\n", cell.budget, cell.pending, cell.problem,
                          cell.seed, outcome.regret, outcome.cpu_seconds);
  }
  return WriteFileAtomically(path, text);
}

}  // namespace elcano::tuner_benchmark
