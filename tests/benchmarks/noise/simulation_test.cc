#include "tests/benchmarks/noise/simulation.h"

#include "base/testing.h"

namespace elcano::noise_benchmark {
namespace {

// So few searches only show a gross fault. The benchmark measures the rates.
TEST(SimulationTest, SeldomClaimsAFalseGainAndMostlyFindsATrueOne) {
  const Tally equal = *Simulate({.machines = 3}, /*first_seed=*/0, /*searches=*/20);
  const Tally better = *Simulate({.gain = 0.01, .machines = 3}, /*first_seed=*/0, /*searches=*/20);
  EXPECT_LE(equal.claims, 2);
  EXPECT_GE(better.finds, 13);
  EXPECT_LE(std::max(equal.most_runs, better.most_runs), 10'000);
}

}  // namespace
}  // namespace elcano::noise_benchmark
