// Adds the studies that it lacks to a peer's file of regrets. peer.py runs this, and answers it.

#include <iostream>

#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "tests/benchmarks/tuner/peer.h"
#include "tests/benchmarks/tuner/regrets.h"

int main(int argc, char** argv) {
  namespace benchmark = elcano::tuner_benchmark;
  benchmark::Cell cell;
  int seeds[std::size(benchmark::kPendings)] = {};
  QCHECK(argc == 5 && absl::SimpleAtoi(argv[2], &cell.budget) &&
         absl::SimpleAtoi(argv[3], &seeds[0]) && absl::SimpleAtoi(argv[4], &seeds[1]))
      << "usage: measure_peer FILE BUDGET SEEDS_WITH_1_PENDING SEEDS_WITH_4";
  absl::StatusOr<benchmark::Regrets> regrets = benchmark::ReadRegrets(argv[1]);
  QCHECK_OK(regrets);
  for (const std::string& problem : benchmark::FinalNames()) {
    cell.problem = problem;
    for (size_t i = 0; i < std::size(seeds); ++i) {
      cell.pending = benchmark::kPendings[i];
      for (cell.seed = 0; cell.seed < seeds[i]; ++cell.seed) {
        if (regrets->contains(cell)) continue;
        regrets->merge(benchmark::Measure(cell, benchmark::AskPeer));
        QCHECK_OK(benchmark::WriteRegrets(argv[1], *regrets));
      }
    }
    std::cerr << problem << " is done\n";
  }
}
