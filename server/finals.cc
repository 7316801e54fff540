#include "server/finals.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/status_macros.h"
#include "server/entrants.h"
#include "server/finalists.h"
#include "server/scores.h"
#include "server/tuning.h"

namespace elcano {
namespace {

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
    if (!IsBaseline(trial)) {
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

absl::StatusOr<Round> HoldRounds(Context& context, Evaluations& evaluations) {
  std::vector<Rank> ranking = context.history.Ranking(kFinalistsAndReserves);
  const double bar = context.MeritOf(context.history.Trial(0, 0).search().score());
  std::erase_if(ranking, [&](const Rank& rank) { return rank.merit < bar; });
  for (auto next = ranking.begin(); next != ranking.end();) {
    std::vector<v1::Trial> leaders;
    for (; next != ranking.end() && leaders.size() < kFinalists; ++next) {
      leaders.push_back(context.BestTrial(next->id));
    }
    ASSIGN_OR_RETURN(Round round, HoldRound(context, evaluations, std::move(leaders)));
    if (round.pending || round.winner || !round.any_failed) return round;
  }
  return Round();
}

// The first that does not break is measured afresh. If it then loses to the baseline, no other
// gets a turn: each would be one more chance to claim a gain by luck.
absl::StatusOr<Round> ConfirmChampion(Context& context, Evaluations& evaluations) {
  const v1::Stage split = context.cases.validation().empty() ? v1::TRAIN : v1::VALIDATION;
  for (const v1::Tournament::Entrant& entrant : context.record.tournament().entrants()) {
    v1::Trial trial = context.history.Trial(entrant.candidate_id(), entrant.trial());
    const v1::Standing standing = StandingOf(trial);
    if (standing.has_failure()) continue;
    ASSIGN_OR_RETURN(const bool verified, evaluations.Require(trial, v1::VERIFY));
    if (!verified) return Round{.pending = true};
    ASSIGN_OR_RETURN(const bool trained, evaluations.Require(trial, v1::TRAIN));
    ASSIGN_OR_RETURN(const bool validated, evaluations.Require(trial, v1::VALIDATION));
    if (!trained || !validated) return Round{.pending = true};
    const double bar = context.MeritOf(ScoreOn(context.record.baseline(), split));
    return context.MeritOf(ScoreOn(standing, split)) < bar ? Round()
                                                           : Round{.winner = std::move(trial)};
  }
  return Round();
}

// The first few leaders that beat the winner on the train cases.
std::vector<v1::Trial> PassedOver(const Context& context, const v1::Trial& winner) {
  std::vector<v1::Trial> trials;
  for (const Rank& rank : context.history.Ranking(kFinalists)) {
    v1::Trial trial = context.BestTrial(rank.id);
    // A better noisy score in the search is no news.
    if (context.record.objective().noisy() && !StandingOf(trial).has_failure()) continue;
    if (rank.merit > context.MeritOf(winner.search().score())) trials.push_back(std::move(trial));
  }
  return trials;
}

v1::Verdict VerdictOn(const Context& context) {
  v1::Verdict verdict;
  verdict.set_kind(v1::Verdict::NO_MEASURABLE_GAIN);
  verdict.set_stage(DecidingStage(context.cases));
  const v1::Interval& interval = IntervalOn(context.record.best(), verdict.stage());
  if (interval.runs() == 0) return verdict;
  const double baseline = ScoreOn(context.record.baseline(), verdict.stage());
  // Scales round, so even equal runs can differ in their last digits.
  const double rounding = 1e-9 * std::abs(baseline);
  if (interval.low() > baseline + rounding || interval.high() < baseline - rounding) {
    const bool better = context.MeritOf(interval.low()) > context.MeritOf(baseline);
    verdict.set_kind(better ? v1::Verdict::GAIN : v1::Verdict::LOSS);
  }
  return verdict;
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
  ASSIGN_OR_RETURN(const Round round, context.record.objective().noisy()
                                          ? ConfirmChampion(context, evaluations)
                                          : HoldRounds(context, evaluations));
  if (round.pending) return std::nullopt;
  const v1::Trial winner = round.winner.value_or(context.history.Trial(0, 0));
  ASSIGN_OR_RETURN(const bool exported, evaluations.Require(winner, v1::TRAIN));
  ASSIGN_OR_RETURN(const bool tested, evaluations.Require(winner, v1::TEST));
  return exported && tested ? std::optional(winner) : std::nullopt;
}

void ForgetLimitFailures(Context& context) {
  const auto forget = [&](v1::Trial trial) {
    for (const v1::Stage stage : {v1::TRAIN, v1::VALIDATION, v1::TEST, v1::VERIFY}) {
      const v1::Failure::Kind kind = EvaluationOf(trial, stage).failure().kind();
      if (kind < v1::Failure::TIMEOUT || kind > v1::Failure::OUTPUT_LIMIT) continue;
      MutableEvaluationOf(trial, stage).Clear();
      context.history.PutTrial(trial);
    }
  };
  for (const Rank& rank : context.history.Ranking(kFinalistsAndReserves))
    forget(context.BestTrial(rank.id));
  if (!context.record.has_tournament()) return;
  context.record.mutable_tournament()->clear_trials();
  const v1::Tournament all = OpenTournament(context);
  for (const auto& entrant : all.entrants())
    forget(context.history.Trial(entrant.candidate_id(), entrant.trial()));
}

void ReopenNoisyFinals(Context& context) {
  if (!context.record.has_tournament()) return;
  context.record.mutable_tournament()->clear_trials();
  v1::Trial winner =
      context.history.Trial(context.record.best().id(), context.record.best().trial());
  for (const v1::Stage stage : {v1::TRAIN, v1::VALIDATION, v1::TEST}) {
    if (!IsBaseline(winner) && EvaluationOf(winner, stage).has_score())
      MutableEvaluationOf(winner, stage).Clear();
  }
  context.history.PutTrial(winner);
}

void Crown(Context& context, const v1::Trial& winner) {
  *context.record.mutable_best() = StandingOf(winner);
  for (const v1::Trial& trial : PassedOver(context, winner))
    *context.record.add_passed_over() = StandingOf(trial);
  *context.record.mutable_baseline() = StandingOf(context.history.Trial(0, 0));
  if (!context.record.objective().noisy()) return;
  *context.record.mutable_verdict() = VerdictOn(context);
  if (IsBaseline(winner)) return;
  // Another of its trials may have been luckier in the search.
  v1::Candidate candidate = context.history.Candidate(winner.candidate_id());
  SetBestTrial(winner, candidate);
  context.Save(candidate);
}

}  // namespace elcano
