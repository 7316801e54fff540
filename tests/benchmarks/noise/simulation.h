// A search among candidates whose true times are known, on the real coordinator and the workers'
// real heats. Only the clock that times a run is simulated.
#ifndef ELCANO_TESTS_BENCHMARKS_NOISE_SIMULATION_H_
#define ELCANO_TESTS_BENCHMARKS_NOISE_SIMULATION_H_

#include <cstdint>

#include "absl/status/statusor.h"

namespace elcano::noise_benchmark {

struct Scenario {
  // They are as fast as the seed, but for one, which saves this share of its time.
  int candidates = 200;
  double gain = 0;
  // The deviation of a run's time, as a share of it.
  double noise = 0.03;
  // Each is half as slow again as the last. With several, each also drifts by a tenth.
  int machines = 1;
  // The share of runs that take twice as long.
  double hiccups = 0;
  int train_cases = 1;
  // Whether there is a validation case and a test case.
  bool held_out = false;
};

struct Tally {
  int searches = 0;
  // Those that claimed a gain; that did so for the better candidate; and whose interval held the
  // winner's true time.
  int claims = 0;
  int finds = 0;
  int covered = 0;
  // In one search, warm-up and the baseline's included.
  int most_runs = 0;
};

absl::StatusOr<Tally> Simulate(const Scenario& scenario, uint32_t first_seed, int searches);

}  // namespace elcano::noise_benchmark

#endif  // ELCANO_TESTS_BENCHMARKS_NOISE_SIMULATION_H_
