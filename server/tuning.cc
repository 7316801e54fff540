#include "server/tuning.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/status_macros.h"
#include "server/allocation.h"
#include "server/knob_values.h"
#include "server/scores.h"
#include "server/study.h"

namespace elcano {
namespace {

// Why a candidate has no score: its first trial broke, or none met the bounds.
const v1::Failure& NearestMiss(const std::vector<v1::Trial>& trials) {
  return std::ranges::min_element(trials, {},
                                  [](const v1::Trial& trial) {
                                    return FellShort(trial.search()) ? trial.search().shortfall()
                                                                     : HUGE_VAL;
                                  })
      ->search()
      .failure();
}

}  // namespace

v1::Trial NewTrial(const Program& program, int candidate, int number, const KnobValues& values) {
  v1::Trial trial;
  trial.set_candidate_id(candidate);
  trial.set_number(number);
  trial.mutable_point()->Assign(values.begin(), values.end());
  *trial.mutable_knobs() = NameValues(program.knobs(), values);
  return trial;
}

void SetBestTrial(const v1::Trial& trial, v1::Candidate& candidate) {
  candidate.set_score(trial.search().score());
  candidate.set_best_trial(trial.number());
  *candidate.mutable_metrics() = trial.search().metrics();
  *candidate.mutable_knobs() = trial.knobs();
}

void Tuning::Admit(v1::Candidate candidate, const Program& program) {
  if (candidate.trial_count() > 0) {
    candidate.add_broken_forms(candidate.form_digest());
    candidate.clear_trial_count();
    candidate.clear_needs_literals();
    context_.history.DeleteCaseResults({candidate.id(), /*trial=*/0, v1::SEARCH});
    context_.progress().set_trials(context_.progress().trials() - 1);
  }
  candidate.clear_failure();
  Context::Assign(program, candidate);
  candidate.set_form_digest(Context::FormDigest(program));
  candidate.set_state(v1::Candidate::TUNING);
  context_.Save(candidate);
  const int id = candidate.id();
  BeginTrial(active_.emplace(id, Active{std::move(candidate), program}).first->second,
             program.defaults());
}

absl::Status Tuning::Resume(v1::Candidate candidate) {
  ASSIGN_OR_RETURN(Program program, ProgramOf(context_.frame, candidate));
  const int id = candidate.id();
  Active active = {std::move(candidate), std::move(program), context_.history.Trials(id)};
  for (const v1::Trial& trial : active.trials) {
    if (!IsDone(trial.search())) evaluations_.Start(active.program, trial, v1::SEARCH);
  }
  active_.emplace(id, std::move(active));
  return absl::OkStatus();
}

absl::Status Tuning::Reopen(v1::Candidate candidate) {
  if (candidate.state() != v1::Candidate::SCORED || candidate.knobs().empty() ||
      candidate.exhausted() || candidate.trial_count() >= context_.config.tuner().trials()) {
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const Program program, ProgramOf(context_.frame, candidate));
  if (!DeservesTrial(context_, candidate, program, context_.history.Trials(candidate.id()))) {
    return absl::OkStatus();
  }
  candidate.set_state(v1::Candidate::TUNING);
  candidate.clear_finish_order();
  context_.Save(candidate);
  v1::Progress& progress = context_.progress();
  if (candidate.id() != 0) progress.set_finished_candidates(progress.finished_candidates() - 1);
  return Resume(std::move(candidate));
}

std::vector<v1::Candidate> Tuning::Advance(int spare_trials) {
  std::vector<v1::Candidate> unbuilt;
  for (auto it = active_.begin(); it != active_.end();) {
    Active& active = it->second;
    if (active.suggesting || active.candidate.trial_count() < std::ssize(active.trials)) {
      ++it;
    } else if (spare_trials > 0 && WantsTrial(active)) {
      AskForTrial(active);
      --spare_trials;
      ++it;
    } else {
      v1::Candidate& candidate = active.candidate;
      if (!candidate.has_score()) *candidate.mutable_failure() = NearestMiss(active.trials);
      if (candidate.id() != 0 && candidate.failure().kind() == v1::Failure::BUILD_FAILED) {
        unbuilt.push_back(std::move(candidate));
      } else {
        if (!candidate.has_score()) {
          candidate.set_form_digest(context_.FailedFormDigest(active.program));
        }
        context_.Finish(candidate);
      }
      it = active_.erase(it);
    }
  }
  return unbuilt;
}

void Tuning::Overlap(int count) {
  if (count <= 0) return;
  std::vector<Active*> willing;
  for (auto& [id, active] : active_) {
    // Until the defaults have a score, the candidate may not even build.
    if (!active.suggesting && active.candidate.has_score() && WantsTrial(active)) {
      willing.push_back(&active);
    }
  }
  std::ranges::stable_sort(willing, {}, [&](const Active* active) {
    return -context_.MeritOf(active->candidate.score());
  });
  for (Active* active : willing | std::views::take(count)) AskForTrial(*active);
}

void Tuning::OnSuggestion(const TaskKey& key, const std::optional<tuner::Point>& point) {
  const auto found = active_.find(key.candidate);
  if (found == active_.end()) return;
  Active& active = found->second;
  if (!active.suggesting || key.number != std::ssize(active.trials)) return;
  active.suggesting = false;
  active.candidate.set_exhausted(!point.has_value());
  if (point) BeginTrial(active, *point);
}

void Tuning::OnTrialDone(const v1::Trial& trial) {
  const auto found = active_.find(trial.candidate_id());
  if (found == active_.end()) return;
  Active& active = found->second;
  v1::Trial& kept = active.trials.at(trial.number()) = trial;
  if (RetryWithLiterals(active, kept)) return;

  v1::Candidate& candidate = active.candidate;
  candidate.set_trial_count(candidate.trial_count() + 1);
  const v1::Evaluation& result = trial.search();
  if (result.has_failure() && trial.number() == 0 && !FellShort(result)) {
    *candidate.mutable_failure() = result.failure();
  } else if (result.has_score() && IsBetter(active, trial)) {
    SetBestTrial(trial, candidate);
  }
  context_.Save(candidate);
  if (candidate.best_trial() == trial.number()) context_.UpdateBest();
}

int Tuning::suggesting() const {
  return static_cast<int>(
      std::ranges::count_if(active_, [](const auto& item) { return item.second.suggesting; }));
}

bool Tuning::WantsTrial(const Active& active) const {
  return !active.candidate.has_failure() && !active.candidate.exhausted() &&
         !active.program.knobs().empty() &&
         std::ssize(active.trials) < context_.config.tuner().trials() &&
         DeservesTrial(context_, active.candidate, active.program, active.trials);
}

void Tuning::AskForTrial(Active& active) {
  const int id = active.candidate.id();
  active.suggesting = true;
  if (!active.ancestors) active.ancestors = AncestorsOf(context_, active.candidate, active.program);
  tuner::Study study = StudyOf(context_.record.objective(), active.program, active.trials);
  study.ancestors = *active.ancestors;
  study.budget = context_.config.tuner().trials();
  study.seed = context_.RandomFor(Context::Stream::kTuning, id).Next();
  context_.world.effects.suggestion_requests.push_back(
      {{context_.record.uid(), id, static_cast<int>(active.trials.size())}, std::move(study)});
}

void Tuning::BeginTrial(Active& active, const KnobValues& values) {
  v1::Trial& trial = active.trials.emplace_back(NewTrial(
      active.program, active.candidate.id(), static_cast<int>(active.trials.size()), values));
  trial.set_runtime_knobs(context_.config.knobs() == v1::ExperimentConfig::RUNTIME &&
                          !values.empty() && !active.candidate.needs_literals() &&
                          active.program.SupportsRuntime());
  context_.history.PutTrial(trial);
  context_.progress().set_trials(context_.progress().trials() + 1);
  evaluations_.Start(active.program, trial, v1::SEARCH);
}

// Later objectives settle a tie, and then the earlier trial stays.
bool Tuning::IsBetter(const Active& active, const v1::Trial& trial) const {
  const auto rank = [&](const v1::Trial& scored) {
    std::vector<double> merits;
    for (const v1::Objective& objective : context_.config.objectives()) {
      merits.push_back(Merit(objective, scored.search().metrics().at(MetricOf(objective))));
    }
    return std::pair(merits, -scored.number());
  };
  return !active.candidate.has_score() ||
         rank(trial) > rank(active.trials.at(active.candidate.best_trial()));
}

// A knob in a constant expression builds only as a literal.
bool Tuning::RetryWithLiterals(Active& active, v1::Trial& trial) {
  const v1::Failure::Kind compile_error =
      context_.config.has_build() ? v1::Failure::BUILD_FAILED : v1::Failure::STEP_FAILED;
  if (trial.number() != 0 || !trial.runtime_knobs() ||
      trial.search().failure().kind() != compile_error) {
    return false;
  }
  active.candidate.set_needs_literals(true);
  context_.Save(active.candidate);
  trial.set_runtime_knobs(false);
  trial.clear_search();
  context_.history.PutTrial(trial);
  context_.history.DeleteCaseResults({trial.candidate_id(), trial.number(), v1::SEARCH});
  evaluations_.Start(active.program, trial, v1::SEARCH);
  return true;
}

}  // namespace elcano
