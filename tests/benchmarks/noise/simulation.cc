#include "tests/benchmarks/noise/simulation.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "base/status_macros.h"
#include "server/scores.h"
#include "tests/benchmarks/offline.h"
#include "workers/heats.h"

namespace elcano::noise_benchmark {
namespace {

constexpr char kMarker[] = "better";
// The runs in which a machine's speed goes up and down again.
constexpr double kDriftPeriod = 2000;

v1::SubmitExperimentRequest Request(const Scenario& scenario, uint32_t seed, int better) {
  v1::SubmitExperimentRequest request;
  request.set_name("noise");
  request.set_seed(seed);
  v1::File& file = *request.mutable_spec()->add_templates();
  file.set_path("p.cc");
  file.set_content("// EVOLVE-BLOCK-START\nseed();\n// EVOLVE-BLOCK-END\n");
  for (int id = 1; id <= scenario.candidates; ++id) {
    request.mutable_replay()->add_candidates()->add_blocks(
        absl::StrCat(id == better ? kMarker : "equal", id, "();\n"));
  }
  v1::ExperimentConfig& config = *request.mutable_spec()->mutable_config();
  config.set_goal("Be fast.");
  config.add_template_(file.path());
  config.mutable_run()->set_command("time");
  for (int i = 0; i < scenario.train_cases; ++i) config.mutable_cases()->add_train(absl::StrCat(i));
  if (scenario.held_out) {
    config.mutable_cases()->add_validation("validation");
    config.mutable_cases()->add_test("test");
  }
  config.add_objectives()->set_minimize("seconds");
  config.mutable_objectives(0)->set_noisy(true);
  config.mutable_budget()->set_candidates(scenario.candidates);
  return request;
}

class Machine {
 public:
  Machine(const Scenario& scenario, const v1::ExperimentConfig& config, int place, uint32_t seed)
      : scenario_(scenario),
        config_(config),
        slowness_(std::pow(1.5, place)),
        random_(Random::For({seed, static_cast<uint64_t>(place)})) {}

  v1::JobResult Run(const v1::Job& heat) {
    return *heats_.Run(config_, heat, [&](const v1::Job& job) { return Time(job); });
  }
  int runs() const { return runs_; }

 private:
  v1::JobResult Time(const v1::Job& job) {
    double seconds = slowness_ * (1 + scenario_.noise * random_.Normal());
    if (absl::StrContains(job.sources(0).content(), kMarker)) seconds *= 1 - scenario_.gain;
    if (scenario_.machines > 1)
      seconds *= 1 + 0.1 * std::sin(2 * std::numbers::pi * runs_ / kDriftPeriod);
    if (random_.Chance(scenario_.hiccups)) seconds *= 2;
    ++runs_;
    v1::JobResult result;
    (*result.mutable_case_result()->mutable_metrics())["seconds"] = seconds;
    return result;
  }

  const Scenario& scenario_;
  const v1::ExperimentConfig& config_;
  const double slowness_;
  Random random_;
  Heats heats_;
  int runs_ = 0;
};

}  // namespace

absl::StatusOr<Tally> Simulate(const Scenario& scenario, uint32_t first_seed, int searches) {
  Tally tally = {.searches = searches};
  for (uint32_t seed = first_seed; seed < first_seed + searches; ++seed) {
    const int better = 1 + static_cast<int>(Random(seed).Index(scenario.candidates));
    const v1::SubmitExperimentRequest request = Request(scenario, seed, better);
    std::deque<Machine> machines;
    std::vector<OfflineWorker> workers(scenario.machines);
    for (int i = 0; i < scenario.machines; ++i) {
      workers[i] = std::bind_front(
          &Machine::Run, &machines.emplace_back(scenario, request.spec().config(), i, seed));
    }
    ASSIGN_OR_RETURN(const v1::Experiment experiment, RunOffline(request, workers));

    const v1::Standing& winner = experiment.best();
    const v1::Stage stage = experiment.verdict().stage();
    const bool claims = experiment.verdict().kind() == v1::Verdict::GAIN;
    const double truth =
        ScoreOn(experiment.baseline(), stage) * (winner.id() == better ? 1 - scenario.gain : 1);
    const v1::Interval& interval = IntervalOn(winner, stage);
    tally.claims += claims;
    tally.finds += claims && winner.id() == better;
    tally.covered += interval.low() <= truth && truth <= interval.high();
    int runs = 0;
    for (const Machine& machine : machines) runs += machine.runs();
    tally.most_runs = std::max(tally.most_runs, runs);
  }
  return tally;
}

}  // namespace elcano::noise_benchmark
