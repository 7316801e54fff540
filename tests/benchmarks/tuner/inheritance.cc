#include "tests/benchmarks/tuner/inheritance.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/statistics.h"
#include "tests/benchmarks/tuner/regrets.h"

namespace elcano::tuner_benchmark {
namespace {

// The logarithm of the regret, by trial and then by study.
using Curves = std::vector<std::vector<double>>;

void Run(const Problem& problem, tuner::Study study, Curves& curves) {
  curves.resize(study.budget);
  const std::vector<Milestone> milestones = RunStudy(problem, study, /*pending=*/1, AskElcano);
  for (size_t i = 0; i < curves.size(); ++i) {
    curves[i].push_back(std::log(std::max(milestones[i].regret, kRegretFloor)));
  }
}

std::string Row(std::string_view title, const Curves& warm, const Curves& cold) {
  std::vector<double> differences = warm.back();
  std::ranges::transform(differences, cold.back(), differences.begin(), std::minus());
  const double mean = Mean(differences);
  const double margin =
      StudentT(differences.size() - 1) * std::sqrt(Variance(differences) / differences.size());
  const auto level = std::ranges::find_if(
      warm, [&](const std::vector<double>& logs) { return Mean(logs) <= Mean(cold.back()); });
  return absl::StrFormat("| %d | %s | %.2f (%.2f to %.2f) | %s |\n", warm.size(), title,
                         std::exp(mean), std::exp(mean - margin), std::exp(mean + margin),
                         level == warm.end() ? "more" : absl::StrCat(level - warm.begin() + 1));
}

}  // namespace

std::string CompareStarts(const std::vector<Family>& families, int budget) {
  Curves cold, warm, grown, misled, cold_from_tuned, warm_from_tuned;
  for (uint64_t seed = 0; seed < families.size(); ++seed) {
    const auto child_of = [&](Kin kin) {
      tuner::Study parent = {.budget = budget, .seed = ~seed};
      RunStudy(families[seed](kin), parent, /*pending=*/1, AskElcano);
      return tuner::Study{.ancestors = {parent.history}, .budget = budget, .seed = seed};
    };
    Problem problem = families[seed](Kin::kSelf);
    const tuner::Study orphan = {.budget = budget, .seed = seed},
                       child = child_of(Kin::kSmallerParent);
    Run(problem, orphan, cold);
    Run(problem, child_of(Kin::kParent), warm);
    Run(problem, child, grown);
    Run(problem, child_of(Kin::kMisleadingParent), misled);

    // A candidate whose defaults fail gets no second trial.
    const tuner::Point& tuned =
        std::ranges::max_element(child.ancestors[0], {}, &tuner::Observation::value)->point;
    if (!problem.regret(tuned)) continue;
    for (size_t i = 0; i < tuned.size(); ++i) problem.space[i].default_value = tuned[i];
    Run(problem, orphan, cold_from_tuned);
    Run(problem, child, warm_from_tuned);
  }
  return Row("has the same knobs | untuned", warm, cold) + Row("lacks one | untuned", grown, cold) +
         Row("misleads | untuned", misled, cold) +
         Row("lacks one | the parent's best", warm_from_tuned, cold_from_tuned);
}

}  // namespace elcano::tuner_benchmark
