#include "workers/heats.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <string>

#include "absl/hash/hash.h"
#include "base/random.h"
#include "base/status_macros.h"

namespace elcano {
namespace {

constexpr size_t kWarmRemembered = 100'000;

// Metrics become means, over the runs so far.
void AddRun(const v1::ExperimentConfig& config, const v1::CaseResult& run, int earlier,
            v1::CaseResult& total) {
  if (earlier == 0) total = run;
  auto& means = *total.mutable_metrics();
  for (auto mean = means.begin(); mean != means.end();) {
    const auto value = run.metrics().find(mean->first);
    if (value == run.metrics().end()) {
      mean = means.erase(mean);
    } else {
      mean->second = std::lerp(mean->second, value->second, 1.0 / (earlier + 1));
      ++mean;
    }
  }
  for (const v1::Objective& objective : config.objectives()) {
    const std::string& name =
        objective.has_maximize() ? objective.maximize() : objective.minimize();
    if (objective.noisy()) (*total.mutable_runs())[name].add_values(run.metrics().at(name));
  }
}

}  // namespace

std::vector<v1::Job> RunnerJobs(v1::Job heat) {
  google::protobuf::RepeatedPtrField<v1::Runner> runners;
  runners.Swap(heat.mutable_runners());
  heat.set_kind(v1::Job::CASE);
  std::vector<v1::Job> jobs(runners.size(), heat);
  for (int i = 0; i < runners.size(); ++i) {
    jobs[i].mutable_sources()->Swap(runners[i].mutable_sources());
    jobs[i].mutable_knob_variables()->swap(*runners[i].mutable_knob_variables());
    jobs[i].set_build_key(runners[i].build_key());
  }
  return jobs;
}

absl::StatusOr<v1::JobResult> Heats::Run(const v1::ExperimentConfig& config, const v1::Job& heat,
                                         RunOnce run) {
  const std::vector<v1::Job> jobs = RunnerJobs(heat);
  if (jobs.empty()) return absl::InvalidArgumentError("a heat has no runners");
  v1::JobResult result;
  std::vector<int> order, everyone(jobs.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  for (const int i : everyone) {
    result.add_runners();
    if (IsFirstRun(jobs[i]) || i == 0) order.push_back(i);
  }

  Random random(std::hash<std::string>()(heat.id()));
  int rivals = heat.runners_size() - 1;
  for (int round = -1; round < heat.rounds(); ++round) {
    if (round == 0) order = everyone;
    if (round >= 0) round % 2 == 0 ? random.Shuffle(order) : void(std::ranges::reverse(order));
    for (const int i : order) {
      v1::JobResult& own = *result.mutable_runners(i);
      if (own.has_failure()) continue;
      ASSIGN_OR_RETURN(v1::JobResult once, run(jobs[i]));
      if (once.has_failure() && i == 0) return once;
      result.set_runs(result.runs() + 1);
      if (once.has_failure()) {
        own = std::move(once);
        // The machine may be what broke.
        ASSIGN_OR_RETURN(once, run(jobs[0]));
        if (once.has_failure()) return once;
        result.set_runs(result.runs() + 1);
        if (--rivals == 0) return result;
      } else if (round >= 0) {
        AddRun(config, once.case_result(), round, *own.mutable_case_result());
      }
    }
  }
  return result;
}

bool Heats::IsFirstRun(const v1::Job& job) {
  size_t key = absl::HashOf(job.harness_digest(), job.case_name());
  for (const v1::File& file : job.sources()) key = absl::HashOf(key, file.content());
  // A sum, as a map's order varies.
  for (const auto& [name, value] : job.knob_variables()) key += absl::HashOf(name, value);
  const std::lock_guard lock(mutex_);
  if (warm_.size() == kWarmRemembered) warm_.clear();
  return warm_.insert(key).second;
}

}  // namespace elcano
