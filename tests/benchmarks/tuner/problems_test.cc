#include "tests/benchmarks/tuner/problems.h"

#include <cmath>

#include "base/testing.h"
#include "tests/benchmarks/tuner/regrets.h"

namespace elcano::tuner_benchmark {
namespace {

TEST(ProblemsTest, TheDefaultsHaveARegretOfOneAndNothingHasLessThanZero) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const Problem problem =
        seed < 48 ? FinalProblem(FinalNames()[seed % 16], seed / 16) : DevelopmentProblem(seed);
    tuner::Study study = {.budget = 30, .seed = seed};
    const std::vector<Milestone> milestones = RunStudy(problem, study, /*pending=*/4, AskChance);
    EXPECT_DOUBLE_EQ(milestones[0].regret, 1);
    for (const tuner::Observation& trial : study.history)
      EXPECT_GE(problem.regret(trial.point).value_or(0), -1e-12);
  }
}

TEST(ProblemsTest, AreThoseOfTheStoredRegrets) {
  double sum = 0;
  for (const std::string& name : FinalNames()) {
    for (const auto& [cell, outcome] : Measure({100, 1, name, 1}, AskChance)) sum += outcome.regret;
  }
  EXPECT_NEAR(sum, 24.110588, 1e-5) << "measure the peers again";
  EXPECT_GT(ReadRegrets("tests/benchmarks/tuner/regrets/vizier.csv")->size(), FinalNames().size());
}

}  // namespace
}  // namespace elcano::tuner_benchmark
