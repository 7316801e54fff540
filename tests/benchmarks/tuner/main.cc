// Measures the tuner. For the commands, see run.sh.

#include <algorithm>
#include <cmath>
#include <iostream>

#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "base/statistics.h"
#include "tests/benchmarks/tuner/comparison.h"
#include "tests/benchmarks/tuner/inheritance.h"

namespace elcano::tuner_benchmark {
namespace {

constexpr int kFamiliesOfEach = 40;
// Of all the studies at one budget.
constexpr int kDevelopmentTrials = 20'000;

void ComparePeers(const fs::path& folder) {
  Field peers;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    absl::StatusOr<Regrets> regrets = ReadRegrets(file.path());
    QCHECK_OK(regrets);
    peers[file.path().stem()] = *std::move(regrets);
  }
  std::cout << Compare(std::move(peers));
}

void TimeLongStudies() {
  double longest = 0;
  for (const std::string& name : FinalNames()) {
    const Problem problem = FinalProblem(name, /*seed=*/0);
    tuner::Study study = {.budget = 1000};
    RunStudy(problem, study, /*pending=*/1, AskChance);
    longest = std::max(longest, AskElcano(study).cpu_seconds);
  }
  std::cout << absl::StreamFormat("\nThe slowest suggestion after 1,000 trials: %.0f ms\n",
                                  1000 * longest);
}

void Inherit() {
  std::vector<Family> families;
  for (const std::string& name : FinalNames()) {
    for (int seed = 0; seed < kFamiliesOfEach && !name.starts_with("inlining"); ++seed) {
      families.emplace_back(std::bind_front(FinalProblem, name, seed));
    }
  }
  std::cout << kStartsHeader << CompareStarts(families, 10);
}

void Develop() {
  for (const int budget : kBudgets) {
    std::vector<double> logs(kDevelopmentTrials / budget);
    for (uint64_t seed = 0; seed < logs.size(); ++seed) {
      tuner::Study study = {.budget = budget, .seed = seed};
      const double regret =
          RunStudy(DevelopmentProblem(seed), study, kPendings[seed / 2 % 2], AskElcano)
              .back()
              .regret;
      logs[seed] = std::log(std::max(regret, kRegretFloor));
    }
    std::cout << absl::StreamFormat(
        "%d trials: a geometric mean regret of %.4f, over %d problems\n", budget,
        std::exp(Mean(logs)), logs.size());
  }
}

}  // namespace
}  // namespace elcano::tuner_benchmark

int main(int argc, char** argv) {
  namespace benchmark = elcano::tuner_benchmark;
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (command == "compare" && argc == 3) {
    benchmark::ComparePeers(argv[2]);
    benchmark::TimeLongStudies();
  } else if (command == "inherit") {
    benchmark::Inherit();
  } else {
    QCHECK(command == "develop") << "usage: tuner compare FOLDER | inherit | develop";
    benchmark::Develop();
  }
}
