#include "server/entrants.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "base/statistics.h"
#include "server/finalists.h"
#include "server/pairs.h"
#include "server/scores.h"

namespace elcano {
namespace {

using Entrant = v1::Tournament::Entrant;

constexpr int kMostEntrants = 256;
// A survivor's runs in a lap, over all cases, if there are few.
constexpr int kLapRuns = 8;
// By default each survivor is worth this many runs, its search and the winner's fresh runs
// included.
constexpr double kRunsEach = 49.5;
constexpr int64_t kLeastRunsEach = 20;
constexpr int64_t kLeastRuns = 400;
// A lead is clear at this many standard errors. Luck alone puts the best of 200 about 2 ahead.
constexpr double kClear = 3.5;
constexpr double kClearAmongFew = 2.5;

// The standard error of the difference of two of them. One's own rests on too few runs.
double PooledError(const std::vector<double>& errors) {
  std::vector<double> squares = errors;
  for (double& square : squares) square *= square;
  return std::sqrt(2 * Mean(squares));
}

double BaselineMerit(const Context& context, v1::Stage stage) {
  return context.MeritOf(ScoreOn(context.record.baseline(), stage));
}

}  // namespace

// Even, so that each order is also run backwards.
int LapRounds(const Context& context, v1::Stage stage) {
  return 2 * std::max(kLapRuns / 2 / CasesOf(context.cases, stage).size(), 1);
}

v1::Tournament OpenTournament(const Context& context) {
  std::vector<v1::Trial> trials;
  const auto merit = [&](const v1::Trial& trial) {
    return context.MeritOf(trial.search().score());
  };
  for (const Rank& rank : context.history.Ranking(kMostEntrants)) {
    for (v1::Trial& trial : context.history.Trials(rank.id)) {
      if (trial.search().has_score() && !IsBaseline(trial)) trials.push_back(std::move(trial));
    }
  }
  std::ranges::stable_sort(trials, std::greater(), merit);
  trials.resize(std::min<size_t>(trials.size(), kMostEntrants));
  std::vector<double> errors;
  errors.reserve(trials.size());
  for (const v1::Trial& trial : trials) errors.push_back(trial.search().interval().error());

  v1::Tournament tournament;
  tournament.set_stage(v1::TRAIN_HEATS);
  tournament.set_trials(context.record.progress().trials());
  if (trials.empty()) return tournament;
  const double baseline = BaselineMerit(context, v1::TRAIN);
  const double margin = (kClear + StudentT(trials.size()) - 2) * PooledError(errors);
  const int64_t cases = context.cases.train_size();
  int64_t spent = 0;
  for (const v1::Trial& trial : trials) {
    const bool survives = merit(trial) >= std::max(merit(trials[0]), baseline) - margin;
    Entrant& entrant = *tournament.add_entrants();
    entrant.set_candidate_id(trial.candidate_id());
    entrant.set_trial(trial.number());
    entrant.set_score(trial.search().score());
    entrant.set_out(!survives && merit(trial) < baseline);
    if (!survives) continue;
    tournament.set_survivors(tournament.survivors() + 1);
    spent += cases * (2 * SearchPairs(context.config, /*confirming=*/false) + 2);
    if (trial.has_first_score())
      spent += cases * (2 * SearchPairs(context.config, /*confirming=*/true) + 2);
  }
  for (const v1::Stage stage : {v1::TRAIN, v1::VALIDATION_HEATS, v1::VALIDATION, v1::TEST}) {
    spent += FinalRuns(context, stage);
  }
  int64_t runs = std::max(static_cast<int64_t>(kRunsEach * tournament.survivors()) - spent,
                          kLeastRunsEach * tournament.survivors());
  // Someone who limits the search's time does not expect this to take far longer.
  if (context.record.budget().has_time()) runs = std::min(runs, context.record.progress().runs());
  const int asked = context.config.noise().ranking_runs();
  tournament.set_most_runs(asked > 0 ? asked : std::max(runs, kLeastRuns));
  // Half of the runs pay for the first lap.
  const int64_t room = tournament.most_runs() / (2 * cases * LapRounds(context, v1::TRAIN));
  tournament.set_survivors(
      static_cast<int>(std::min<int64_t>(tournament.survivors(), std::max<int64_t>(room, 2))));
  return tournament;
}

void Cull(const Context& context, const std::vector<Form>& forms, int64_t lap_runs,
          v1::Tournament& tournament) {
  const bool training = tournament.stage() == v1::TRAIN_HEATS;
  const int rounds = LapRounds(context, tournament.stage());
  auto& entrants = *tournament.mutable_entrants();
  // A pair tells half as much as a run in a large heat.
  const double search_weight = training ? context.config.noise().pairs() / 2.0 : 0;
  const double search_share = search_weight / (search_weight + 1.0 * rounds * tournament.laps());
  std::vector<double> merits, errors;
  std::vector<int> running;
  for (int i = 0; i < tournament.survivors(); ++i) {
    merits.push_back(std::lerp(forms[i].merit, context.MeritOf(entrants[i].score()), search_share));
    if (entrants[i].out()) continue;
    running.push_back(i);
    errors.push_back(forms[i].error);
  }
  if (running.empty()) return tournament.set_survivors(0);
  const auto merit = [&](int i) { return merits[i]; };
  if (training) std::ranges::stable_sort(running, std::greater(), merit);

  // With few runs so far, the error is itself uncertain.
  const double freedom = running.size() * (1.0 * rounds * tournament.laps() - 1);
  const double margin =
      (training ? kClear : kClearAmongFew) * StudentT(freedom) / 1.96 * PooledError(errors);
  const double baseline = BaselineMerit(context, tournament.stage());
  const double best = merit(std::ranges::max(running, {}, merit));
  const double trifle = std::abs(baseline) * context.config.noise().resolution() / 100;
  for (const int i : running) entrants[i].set_out(merits[i] < baseline - margin);
  const auto dropped = std::ranges::stable_partition(
      running, [&](int i) { return !entrants[i].out() && merits[i] >= best - margin; });
  double survivors = dropped.begin() - running.begin();

  // Dropping this share in each lap would just use the runs up. Early laps drop fewer, and later
  // ones more, as the first runs tell little.
  const double spent = std::min(1.0, 1.0 * tournament.runs() / tournament.most_runs());
  const double share = lap_runs / (lap_runs + (1 - spent) * tournament.most_runs());
  if (training) {
    const double affordable = running.size() * (1 - share * std::min(4 * spent, 1.25));
    survivors = std::min(survivors, std::max(std::round(affordable), 2.0));
  }
  // It is over once more runs could only change the winner by a trifle.
  const auto matters = [&](int i) {
    return i != running[0] && merits[i] + margin > merits[running[0]] + trifle;
  };
  const bool settled =
      std::none_of(running.begin(), running.begin() + static_cast<int>(survivors), matters);

  for (int i = 0; i < tournament.survivors(); ++i) {
    if (std::ranges::count(running, i) == 0) running.push_back(i);
  }
  const std::vector<Entrant> before(entrants.begin(), entrants.begin() + tournament.survivors());
  for (int i = 0; i < tournament.survivors(); ++i) entrants[i] = before[running[i]];
  tournament.set_survivors(settled ? 0 : static_cast<int>(survivors));
}

void EndStage(const Context& context, v1::Tournament& tournament) {
  std::set<int> candidates;
  std::vector<Entrant> kept;
  for (const Entrant& entrant : tournament.entrants()) {
    if (!entrant.out() && kept.size() < kFinalistsAndReserves &&
        candidates.insert(entrant.candidate_id()).second) {
      kept.push_back(entrant);
    }
  }
  const bool validates =
      tournament.stage() == v1::TRAIN_HEATS && !context.cases.validation().empty();
  const int trials = tournament.trials();
  tournament.Clear();
  tournament.set_trials(trials);
  tournament.mutable_entrants()->Assign(kept.begin(), kept.end());
  if (!validates) return;
  tournament.set_stage(v1::VALIDATION_HEATS);
  tournament.set_survivors(std::min(tournament.entrants_size(), kFinalists));
  tournament.set_most_runs(FinalRuns(context, v1::VALIDATION_HEATS));
}

}  // namespace elcano
