#include "server/finals.h"

#include <algorithm>
#include <vector>

#include "base/status_macros.h"
#include "server/scores.h"

namespace elcano {
namespace {

constexpr int kLeadersPerRound = 5;
// Further rounds are held only when leaders break, not when they merely lose.
constexpr int kRounds = 4;

struct Round {
  bool pending = false;
  bool any_failed = false;
  std::optional<v1::Trial> winner;
};

absl::StatusOr<Round> HoldRound(Context& context, Evaluations& evaluations,
                                std::vector<v1::Trial> leaders) {
  Round round;
  for (const v1::Trial& trial : leaders) {
    ASSIGN_OR_RETURN(const bool done, evaluations.Require(trial, v1::VALIDATION));
    round.pending |= !done;
    round.any_failed |= trial.validation().has_failure();
  }
  if (round.pending) return round;

  // Without validation cases all of these are 0, and the order on the train cases stands.
  const auto merit = [&](const v1::Trial& trial) {
    return context.MeritOf(trial.validation().score());
  };
  const double bar = context.MeritOf(context.record.baseline().validation().score());
  std::erase_if(leaders, [&](const v1::Trial& trial) {
    return trial.validation().has_failure() || merit(trial) < bar;
  });
  std::ranges::stable_sort(leaders, std::greater(), merit);

  for (v1::Trial& trial : leaders) {
    if (trial.candidate_id() != 0 || trial.number() != 0) {
      for (const v1::Stage stage : {v1::TRAIN, v1::VERIFY}) {
        if (trial.train().has_failure()) break;
        ASSIGN_OR_RETURN(const bool done, evaluations.Require(trial, stage));
        if (!done) return Round{.pending = true};
      }
      if (trial.train().has_failure() || trial.verify().has_failure()) {
        round.any_failed = true;
        continue;
      }
    }
    round.winner = std::move(trial);
    break;
  }
  return round;
}

}  // namespace

absl::StatusOr<std::optional<v1::Trial>> MeasureBaseline(Context& context,
                                                         Evaluations& evaluations) {
  v1::Trial trial = context.history.Trial(0, 0);
  if (trial.search().has_failure() || trial.validation().has_failure() ||
      trial.test().has_failure() || trial.verify().has_failure()) {
    return trial;
  }
  if (!IsDone(trial.search())) return std::nullopt;
  ASSIGN_OR_RETURN(const bool validated, evaluations.Require(trial, v1::VALIDATION));
  ASSIGN_OR_RETURN(const bool tested, evaluations.Require(trial, v1::TEST));
  ASSIGN_OR_RETURN(const bool verified, evaluations.Require(trial, v1::VERIFY));
  return validated && tested && verified ? std::optional(trial) : std::nullopt;
}

absl::StatusOr<std::optional<v1::Trial>> ChooseWinner(Context& context, Evaluations& evaluations) {
  v1::Trial winner = context.history.Trial(0, 0);
  std::vector<Rank> ranking = context.history.Ranking(kRounds * kLeadersPerRound);
  const double bar = context.MeritOf(winner.search().score());
  std::erase_if(ranking, [&](const Rank& rank) { return rank.merit < bar; });

  for (auto next = ranking.begin(); next != ranking.end();) {
    std::vector<v1::Trial> leaders;
    for (; next != ranking.end() && leaders.size() < kLeadersPerRound; ++next) {
      leaders.push_back(context.BestTrial(next->id));
    }
    ASSIGN_OR_RETURN(const Round round, HoldRound(context, evaluations, std::move(leaders)));
    if (round.pending) return std::nullopt;
    if (round.winner) winner = *round.winner;
    if (round.winner || !round.any_failed) break;
  }
  ASSIGN_OR_RETURN(const bool exported, evaluations.Require(winner, v1::TRAIN));
  ASSIGN_OR_RETURN(const bool tested, evaluations.Require(winner, v1::TEST));
  return exported && tested ? std::optional(winner) : std::nullopt;
}

std::vector<v1::Trial> PassedOver(const Context& context, const v1::Trial& winner) {
  std::vector<v1::Trial> trials;
  for (const Rank& rank : context.history.Ranking(kLeadersPerRound)) {
    if (rank.merit > context.MeritOf(winner.search().score()))
      trials.push_back(context.BestTrial(rank.id));
  }
  return trials;
}

void ForgetLimitFailures(Context& context) {
  for (const Rank& rank : context.history.Ranking(kRounds * kLeadersPerRound)) {
    v1::Trial trial = context.BestTrial(rank.id);
    for (const v1::Stage stage : {v1::TRAIN, v1::VALIDATION, v1::TEST, v1::VERIFY}) {
      const v1::Failure::Kind kind = EvaluationOf(trial, stage).failure().kind();
      if (kind < v1::Failure::TIMEOUT || kind > v1::Failure::OUTPUT_LIMIT) continue;
      MutableEvaluationOf(trial, stage).Clear();
      context.history.PutTrial(trial);
    }
  }
}

}  // namespace elcano
