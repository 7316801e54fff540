#include "server/cascade.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/scores.h"

namespace elcano {
namespace {

constexpr int kLeaders = 10;

std::map<int, v1::CaseResult> OnCasesOf(const v1::Gate& gate,
                                        std::map<int, v1::CaseResult> results) {
  const std::set<std::string> names(gate.cases().begin(), gate.cases().end());
  std::erase_if(results, [&](const auto& item) { return !names.contains(item.second.name()); });
  return results;
}

// The worst merit on the stage's cases among the leaders and, while they are few, the baseline.
std::optional<double> WorstLeader(const Context& context, const v1::Gate& gate) {
  std::vector<EvaluationKey> trials;
  for (const Rank& leader : context.history.Ranking(kLeaders)) {
    trials.push_back({leader.id, context.history.Candidate(leader.id).best_trial()});
  }
  if (trials.size() < kLeaders) trials.push_back({.candidate = 0, .trial = 0});
  std::optional<double> worst;
  for (const EvaluationKey& key : trials) {
    const std::map<int, v1::CaseResult> results = OnCasesOf(gate, context.history.CaseResults(key));
    // It may have run under another cascade.
    if (std::ssize(results) < gate.cases_size()) continue;
    const v1::Evaluation evaluation = Aggregate(context.config, results);
    if (!evaluation.has_score()) continue;
    const double merit = context.MeritOf(evaluation.score());
    worst = std::min(worst.value_or(merit), merit);
  }
  return worst;
}

}  // namespace

std::optional<v1::Evaluation> Judge(const Context& context, const v1::Gate& gate, int place,
                                    const std::map<int, v1::CaseResult>& results) {
  const v1::Objective& objective = context.record.objective();
  v1::Constraint bounds;
  bounds.set_metric(gate.metric().empty() ? MetricOf(objective) : gate.metric());
  if (gate.has_at_least()) bounds.set_at_least(gate.at_least());
  if (gate.has_at_most()) bounds.set_at_most(gate.at_most());
  if (!gate.has_at_least() && !gate.has_at_most()) {
    const std::optional<double> worst = WorstLeader(context, gate);
    if (!worst) return std::nullopt;
    objective.has_maximize() ? bounds.set_at_least(*worst) : bounds.set_at_most(-*worst);
  }
  const std::map<int, v1::CaseResult> own = OnCasesOf(gate, results);
  std::optional<v1::Evaluation> breach = FindBreach(context.config, bounds, own);
  if (!breach || breach->failure().kind() != v1::Failure::CONSTRAINT_BROKEN) return breach;

  v1::Failure& failure = *breach->mutable_failure();
  failure.set_kind(v1::Failure::GATED);
  failure.set_message(absl::StrCat("at stage ", place + 1, ", ", failure.message()));
  failure.set_log(FeedbackOf(own));
  // Stopping earlier is worse, and any stop is worse than breaking every constraint.
  breach->set_shortfall(breach->shortfall() + context.config.constraints_size() +
                        context.config.cascade_size() - place);
  return breach;
}

}  // namespace elcano
