// How often a noisy search claims a gain that is not there, and finds one that is.

#include <iostream>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "tests/benchmarks/noise/simulation.h"

int main(int argc, char** argv) {
  using elcano::noise_benchmark::Scenario;
  using elcano::noise_benchmark::Simulate;
  int searches = 0;
  uint32_t first_seed = 0;
  QCHECK(argc == 3 && absl::SimpleAtoi(argv[1], &searches) && searches > 0 &&
         absl::SimpleAtoi(argv[2], &first_seed))
      << "usage: noise SEARCHES FIRST_SEED";
  const std::pair<const char*, Scenario> scenarios[] = {
      {"One case, one machine", {}},
      {"Three machines that drift", {.machines = 3}},
      {"A validation case and a test case", {.held_out = true}},
      {"Four train cases", {.train_cases = 4}},
      {"One run in 500 takes twice as long", {.hiccups = 0.002}}};
  std::cout << "| Scenario | All equal: a gain claimed | One 1% better: found and claimed | The "
               "interval holds the truth | Most runs |\n|---|---|---|---|---|\n";
  for (auto [name, scenario] : scenarios) {
    const auto equal = Simulate(scenario, first_seed, searches);
    scenario.gain = 0.01;
    const auto better = Simulate(scenario, first_seed, searches);
    QCHECK_OK(equal);
    QCHECK_OK(better);
    const double percent = 100.0 / searches;
    std::cout << absl::StreamFormat("| %s | %.1f%% | %.1f%% | %.1f%% | %d |", name,
                                    percent * equal->claims, percent * better->finds,
                                    percent * better->covered,
                                    std::max(equal->most_runs, better->most_runs))
              << "\n"
              << std::flush;
  }
}
