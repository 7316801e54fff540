#include "server/race.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/statistics.h"
#include "server/finalists.h"
#include "server/scores.h"

namespace elcano {
namespace {

// A trial's values of the score's metric so far, by position.
using Partial = std::map<int, double>;

// The panel: leaders, the candidate's own latest trials, and, if that is small, the seed's first.
constexpr int kPanelLeaders = 10;
constexpr int kPanelTrials = 10;
constexpr size_t kSmallPanel = 8;
// Each of the panel is compared with this many that follow it.
constexpr size_t kNeighbours = 3;
constexpr size_t kLeastComebacks = 9;
// A trial goes on if this share of the panel's comebacks would not have been enough.
constexpr double kComebackShare = 0.9;
// It also does if its deficit is within this share of the usual gap between them: the panel has few
// comebacks to show, as most trials that were behind were stopped.
constexpr double kCloseShare = 0.25;
// Without enough comebacks to go by, it must have lost each of this many cases.
constexpr size_t kClearLosses = 8;
// Under noise, it must also be behind by this many standard errors.
constexpr double kErrorsBehind = 5;
// With fewer, a race saves too little to be worth a candidate's score.
constexpr int kLeastCasesForFirstScore = 4;
constexpr size_t kFinishersKept = 256;

// After 1, 2, 3, 4, 6, 8, 12, ... cases: each look is another chance to stop a winner.
bool IsTimeToLook(size_t cases) { return std::has_single_bit(cases % 3 == 0 ? cases / 3 : cases); }

// How far behind `other` a trial would end, if it did the same on the cases still to run.
double Deficit(const v1::Objective& objective, const Partial& own, const Finisher& other) {
  std::vector<double> values = other.values;
  for (const auto& [position, value] : own) values[position] = value;
  return other.merit - Merit(objective, Combine(objective.aggregate(), values));
}

// The greatest deficit, on these cases, from which a trial could plausibly win.
double Allowance(const Race& race, const v1::Objective& objective, const Partial& own) {
  const auto& panel = race.panel;
  std::vector<double> comebacks, gaps, squared_errors;
  for (size_t i = 0; i < panel.size(); ++i) {
    squared_errors.push_back(panel[i]->error * panel[i]->error);
    Partial same = own;
    for (auto& [position, value] : same) value = panel[i]->values[position];
    for (size_t j = i - std::min(i, kNeighbours); j < i; ++j) {
      const double so_far = Deficit(objective, same, *panel[j]);
      const double in_all = panel[j]->merit - panel[i]->merit;
      if (!std::isfinite(so_far - in_all) || panel[i]->values == panel[j]->values) continue;
      gaps.push_back(std::abs(so_far));
      comebacks.push_back(so_far > 0 ? so_far - in_all : in_all - so_far);
    }
  }
  const double share = 1.0 * own.size() / race.rival->values.size();
  const double noise = kErrorsBehind * std::sqrt(share * Mean(squared_errors));
  if (comebacks.size() >= kLeastComebacks) {
    return noise + std::max(Quantile(comebacks, kComebackShare),
                            kCloseShare * Quantile(gaps, 0.5) * (1 - share));
  }
  const auto lost = [&](const auto& item) {
    return Merit(objective, item.second) < Merit(objective, race.rival->values[item.first]);
  };
  return own.size() >= kClearLosses && std::ranges::all_of(own, lost) ? noise : HUGE_VAL;
}

// The score if the other cases differ from the rival's as these do, each for its spread.
double Extrapolate(const Race& race, const v1::Objective& objective, const Partial& own) {
  std::vector<double> values = race.rival->values;
  double difference = 0, spread = 0;
  for (const auto& [position, value] : own) {
    difference += value - values[position];
    spread += race.spreads[position];
  }
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] += difference * (spread > 0 ? race.spreads[i] / spread : 1.0 / own.size());
  }
  for (const auto& [position, value] : own) values[position] = value;
  return Combine(objective.aggregate(), values);
}

}  // namespace

std::vector<int> Race::Order(Random random) const {
  std::vector<double> keys = spreads;
  for (double& key : keys)
    key = std::max(key, std::numeric_limits<double>::min()) / -std::log(random.Unit());
  std::vector<int> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int i) { return keys[i]; });
  return order;
}

std::optional<v1::Evaluation> Race::Judge(const v1::Objective& objective,
                                          const std::map<int, v1::CaseResult>& results) const {
  const size_t cases = rival->values.size();
  if (!IsTimeToLook(results.size())) return std::nullopt;
  Partial own;
  for (const auto& [position, result] : results) {
    const auto value = result.metrics().find(MetricOf(objective));
    if (std::cmp_less(position, cases) && value != result.metrics().end())
      own[position] = value->second;
  }
  const double behind = Deficit(objective, own, *rival);
  if (!(behind > 0) || behind <= Allowance(*this, objective, own)) return std::nullopt;
  // Merit is its own inverse.
  const double estimate =
      Merit(objective,
            std::fmin(Merit(objective, Extrapolate(*this, objective, own)), rival->merit - behind));
  if (!std::isfinite(estimate)) return std::nullopt;

  v1::Evaluation stop;
  stop.set_estimate(estimate);
  stop.mutable_failure()->set_kind(v1::Failure::OUTRACED);
  stop.mutable_failure()->set_message(
      absl::StrFormat("after %d of %d cases it was heading for about %.4g, and had %.8g to beat",
                      own.size(), cases, estimate, Merit(objective, rival->merit)));
  stop.mutable_failure()->set_log(FeedbackOf(results));
  return stop;
}

std::optional<Race> Races::Begin(const v1::Trial& trial) {
  if (context_.cases.train_size() == 1 || !Uses(context_.config, v1::SearchConfig::RACING)) {
    return std::nullopt;
  }
  if (finishers_.size() > kFinishersKept) finishers_.clear();
  const std::vector<Rank> leaders = context_.history.Ranking(kPanelLeaders);
  Race race = {.rival = RivalOf(context_.history.Candidate(trial.candidate_id()), leaders)};
  if (race.rival == nullptr) return std::nullopt;

  const auto add = [&](std::shared_ptr<const Finisher> finisher) {
    if (finisher != nullptr && std::ranges::count(race.panel, finisher) == 0) {
      race.panel.push_back(std::move(finisher));
    }
  };
  add(race.rival);
  for (const Rank& leader : leaders) add(BestOf(leader.id));
  for (int number = std::max(trial.number() - kPanelTrials, 0); number < trial.number(); ++number) {
    add(FinisherOf(trial.candidate_id(), number));
  }
  const int of_seed = std::min(kPanelTrials, context_.history.Candidate(0).trial_count());
  for (int number = 0; number < of_seed && race.panel.size() < kSmallPanel; ++number) {
    add(FinisherOf(0, number));
  }
  std::ranges::stable_sort(race.panel, std::greater(), [](const auto& one) { return one->merit; });
  std::vector<double> column(race.panel.size());
  for (int i = 0; i < context_.cases.train_size(); ++i) {
    for (size_t j = 0; j < column.size(); ++j) column[j] = race.panel[j]->values[i];
    const double spread = std::sqrt(Variance(column));
    race.spreads.push_back(std::isfinite(spread) ? spread : 0);
  }
  return race;
}

std::shared_ptr<const Finisher> Races::RivalOf(const v1::Candidate& candidate,
                                               const std::vector<Rank>& leaders) {
  if (candidate.has_score()) return BestOf(candidate.id());
  // These are wanted for more than their scores.
  if (context_.config.objectives_size() > 1 || candidate.parent_ids().empty() ||
      IsFresh(candidate) || context_.cases.train_size() < kLeastCasesForFirstScore) {
    return nullptr;
  }
  const auto merit = [](const auto& one) { return one == nullptr ? -HUGE_VAL : one->merit; };
  const auto finalist = leaders.size() < kFinalists ? nullptr : BestOf(leaders[kFinalists - 1].id);
  const auto bar = std::ranges::max(finalist, FinisherOf(0, 0), {}, merit);
  const int parent = candidate.parent_ids(0);
  return parent >= 0 && parent < candidate.id() ? std::ranges::min(bar, BestOf(parent), {}, merit)
                                                : nullptr;
}

std::shared_ptr<const Finisher> Races::BestOf(int candidate) {
  const v1::Candidate record = context_.history.Candidate(candidate);
  return record.has_score() ? FinisherOf(candidate, record.best_trial()) : nullptr;
}

std::shared_ptr<const Finisher> Races::FinisherOf(int candidate, int trial) {
  const EvaluationKey key = {candidate, trial};
  if (const auto kept = finishers_.find(key); kept != finishers_.end()) return kept->second;
  const v1::Evaluation result = context_.history.Trial(candidate, trial).search();
  if (!result.has_score()) return nullptr;
  Finisher finisher = {.merit = context_.MeritOf(result.score()),
                       .error = result.interval().error()};
  for (const auto& [position, one] : context_.history.CaseResults(key)) {
    const auto value = one.metrics().find(MetricOf(context_.record.objective()));
    if (position < context_.cases.train_size() && value != one.metrics().end()) {
      finisher.values.push_back(value->second);
    }
  }
  if (std::ssize(finisher.values) < context_.cases.train_size()) return nullptr;
  return finishers_[key] = std::make_shared<Finisher>(std::move(finisher));
}

}  // namespace elcano
