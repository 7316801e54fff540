#include "server/allocation.h"

#include <algorithm>
#include <cmath>

#include "server/scores.h"
#include "server/study.h"

namespace elcano {
namespace {

// One trial says nothing of what the knobs can do.
constexpr size_t kLeastTrials = 2;
// Tuning seldom gains more than this many times the range of the scores that it has seen, divided
// by their number.
constexpr double kReach = 10;
// The trials in a row that may bring no gain.
constexpr int kPatience = 4;
constexpr int kPatienceBehind = 3;

// The trials begun since the last that was its best so far.
int TrialsSinceGain(const tuner::Study& study) {
  const auto best = std::ranges::max_element(study.history, {}, &tuner::Observation::value);
  return static_cast<int>(std::max<ptrdiff_t>(study.history.end() - best - 1, 0) +
                          std::ssize(study.pending));
}

// What its trials scored, or would have but for a constraint.
std::vector<double> MeritsOf(const Context& context, const std::vector<v1::Trial>& trials) {
  std::vector<double> merits;
  for (const v1::Trial& trial : trials) {
    const auto& metrics = trial.search().metrics();
    const auto value = metrics.find(MetricOf(context.record.objective()));
    if (value != metrics.end()) merits.push_back(context.MeritOf(value->second));
    if (trial.search().has_estimate()) merits.push_back(context.MeritOf(trial.search().estimate()));
  }
  return merits;
}

}  // namespace

bool DeservesTrial(const Context& context, const v1::Candidate& candidate, const Program& program,
                   const std::vector<v1::Trial>& trials) {
  if (candidate.id() == 0 || trials.size() < kLeastTrials ||
      !Uses(context.config, v1::SearchConfig::ALLOCATION)) {
    return true;
  }
  std::vector<Rank> rivals = context.history.Ranking(2);
  std::erase_if(rivals, [&](const Rank& rank) { return rank.id == candidate.id(); });
  if (rivals.empty()) return true;
  const double leader = rivals[0].merit;
  double merit = candidate.has_score() ? context.MeritOf(candidate.score()) : -HUGE_VAL;
  if (merit > leader) return true;

  // Passing its parent moves its own line on.
  double bar = leader;
  if (!candidate.parent_ids().empty() && candidate.parent_ids(0) < candidate.id()) {
    const v1::Candidate parent = context.history.Candidate(candidate.parent_ids(0));
    if (parent.has_score()) bar = std::min(bar, context.MeritOf(parent.score()));
  }
  const std::vector<double> merits = MeritsOf(context, trials);
  if (merits.size() >= kLeastTrials) {
    const auto [worst, best] = std::ranges::minmax(merits);
    if (bar - best > kReach * (best - worst) / merits.size()) return false;
  }
  // One that has only missed constraints is judged by what it would score.
  if (!candidate.has_score() && !merits.empty()) merit = std::ranges::max(merits);
  const int patience = merit >= bar ? kPatience : kPatienceBehind;
  return TrialsSinceGain(StudyOf(context.record.objective(), program, trials)) < patience;
}

}  // namespace elcano
