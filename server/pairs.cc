#include "server/pairs.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/statistics.h"
#include "server/scores.h"

namespace elcano {
namespace {

// The fewest runs for an interval that is reported.
constexpr int kLeastRuns = 8;
// A crash loses a whole job, and each job has a warm-up.
constexpr int kMostPairsInJob = 32;
// A difference is clear once it is this many times the interval's half-width. So high a bar is
// never passed by chance, and looking at it again and again claims no more false gains.
constexpr double kClear = 4;

std::vector<double> ValuesIn(const v1::Series& series) {
  return {series.values().begin(), series.values().end()};
}

}  // namespace

v1::Stage DecidingStage(const v1::Cases& cases) {
  return !cases.test().empty()         ? v1::TEST
         : !cases.validation().empty() ? v1::VALIDATION
                                       : v1::TRAIN;
}

int FinalRuns(const Context& context, v1::Stage stage) {
  if (CasesOf(context.cases, stage).empty()) return 0;
  const int runs = context.config.noise().final_runs();
  return stage == DecidingStage(context.cases) ? runs
         : stage == v1::VALIDATION_HEATS       ? runs / 2
                                               : runs / 4;
}

int SearchPairs(const v1::ExperimentConfig& config, bool confirming) {
  return config.noise().pairs() * (confirming ? 2 : 1);
}

int RunsIn(const v1::CaseResult& result) {
  return result.runs().empty() ? 0 : result.runs().begin()->second.values_size();
}

int Pairs::FirstRuns(const v1::Trial& trial, v1::Stage stage) const {
  if (stage != v1::SEARCH || IsBaseline(trial)) return kLeastRuns;
  return SearchPairs(context_.config, trial.has_first_score());
}

int Pairs::NextRuns(const EvaluationKey& key, const v1::Evaluation& evaluation) const {
  const v1::Interval& interval = evaluation.interval();
  const int runs = interval.runs();
  if (key.stage == v1::SEARCH || key.is_baseline() || !evaluation.has_interval()) return runs;
  const v1::NoiseConfig& noise = context_.config.noise();
  const double baseline = ScoreOn(context_.record.baseline(), key.stage);
  const double enough = std::max(std::abs(evaluation.score() - baseline) / kClear,
                                 std::abs(baseline) * noise.resolution() / 100);
  if ((interval.high() - interval.low()) / 2 <= enough) return runs;
  const int cases = CasesOf(context_.cases, key.stage).size();
  const int most = FinalRuns(context_, key.stage);
  // A share of them goes to warm-up.
  const int more = std::min({runs, kMostPairsInJob, (most - most / 32) / (2 * cases) - runs});
  return runs + std::max(more, 0);
}

void Pairs::Add(const EvaluationKey& key, const v1::JobResult& heat, v1::CaseResult& result) {
  const v1::CaseResult& own = heat.runners().rbegin()->case_result();
  const double share = 1.0 * RunsIn(own) / (RunsIn(result) + RunsIn(own));
  for (const auto& [name, mean] : own.metrics()) {
    double& total = result.mutable_metrics()->insert({name, mean}).first->second;
    total = std::lerp(total, mean, share);
  }
  result.set_feedback(own.feedback());
  for (const auto& [name, series] : own.runs()) {
    (*result.mutable_runs())[name].MergeFrom(series);
    if (!key.is_baseline()) {
      (*result.mutable_baseline_runs())[name].MergeFrom(
          heat.runners(0).case_result().runs().at(name));
    }
    const auto [scale, offsets] = OffsetsOf(key, result, name);
    (*result.mutable_metrics())[name] = scale.ValueAt(Mean(offsets));
  }
}

void Pairs::AddInterval(const EvaluationKey& key, const std::map<int, v1::CaseResult>& results,
                        v1::Evaluation& evaluation) {
  const v1::Objective& objective = context_.record.objective();
  if (!objective.noisy()) return;
  std::vector<CaseOffsets> cases;
  cases.reserve(results.size());
  for (const auto& [position, result] : results) {
    cases.push_back(OffsetsOf(key, result, MetricOf(objective)));
  }
  const v1::Interval interval = EstimateScore(objective.aggregate(), cases).interval;
  if (std::isfinite(interval.error() + interval.high() - interval.low())) {
    *evaluation.mutable_interval() = interval;
  }
}

const Scale& Pairs::ScaleOf(v1::Stage stage, const std::string& case_name,
                            const std::string& metric) {
  stage = SplitOf(stage) == v1::TRAIN ? v1::SEARCH : SplitOf(stage);
  if (!scales_.contains({stage, case_name, metric})) {
    for (const auto& [position, result] : context_.history.CaseResults({.stage = stage})) {
      for (const auto& [name, series] : result.runs()) {
        scales_.try_emplace({stage, result.name(), name}, ValuesIn(series));
      }
    }
  }
  // It is missing only from a damaged database.
  return scales_.try_emplace({stage, case_name, metric}, std::vector{0.0}).first->second;
}

CaseOffsets Pairs::OffsetsOf(const EvaluationKey& key, const v1::CaseResult& result,
                             const std::string& metric) {
  std::vector<double> offsets = ValuesIn(result.runs().at(metric));
  const Scale scale =
      key.is_baseline() ? Scale(offsets) : ScaleOf(key.stage, result.name(), metric);
  for (int i = 0; i < std::ssize(offsets); ++i) {
    offsets[i] = scale.OffsetOf(offsets[i]);
    if (!key.is_baseline())
      offsets[i] -= scale.OffsetOf(result.baseline_runs().at(metric).values(i));
  }
  return {scale, std::move(offsets)};
}

}  // namespace elcano
