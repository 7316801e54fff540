#include "server/briefing.h"

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "server/knob_values.h"
#include "server/program/edit.h"
#include "server/scores.h"
#include "server/study.h"

namespace elcano {
namespace {

// The latest candidates, and the latest children of the parent, which the model might repeat.
constexpr int kLatestAttempts = 4;
constexpr int kLatestChildren = 3;
constexpr int kFailedTrials = 3;

// By id, the latest first.
using Attempts = std::map<int, v1::Candidate, std::greater<>>;

std::string Describe(const v1::Failure& failure) {
  return absl::StrCat(EnumWords(v1::Failure::Kind_Name(failure.kind())), ": ", failure.message());
}

std::vector<std::string> KnobNotes(const std::vector<v1::KnobReport>& knobs) {
  std::vector<std::string> most, least, notes;
  for (const v1::KnobReport& knob : knobs) {
    if (!knob.has_importance()) continue;
    const double even_shares = knob.importance() * knobs.size();
    if (even_shares >= 1.25) most.push_back(knob.name());
    if (even_shares <= 0.2) least.push_back(knob.name());
  }
  if (!most.empty()) notes.push_back("Seemed to matter most: " + absl::StrJoin(most, ", ") + ".");
  if (!least.empty()) {
    notes.push_back("Seemed to matter little: " + absl::StrJoin(least, ", ") + ".");
  }
  for (const v1::KnobReport& knob : knobs) {
    if (knob.at_bound() == v1::KnobReport::BOUND_UNSPECIFIED) continue;
    const bool lower = knob.at_bound() == v1::KnobReport::LOWER;
    notes.push_back(absl::StrFormat("%s is at its %s bound, %.8g. A wider range may do better.",
                                    knob.name(), lower ? "lower" : "upper",
                                    lower ? knob.low() : knob.high()));
  }
  return notes;
}

absl::StatusOr<std::vector<std::string>> TuningNotes(const Context& context,
                                                     const v1::Candidate& candidate) {
  const std::vector<v1::Trial> trials = context.history.Trials(candidate.id());
  std::vector<std::string> notes;
  if (trials.size() < 2) return notes;
  const auto ties = [&](const v1::Trial& trial) {
    return trial.search().has_score() && trial.search().score() == candidate.score();
  };
  if (std::ranges::all_of(trials, ties)) {
    notes.push_back(absl::StrCat("No knob changed the score, in ", trials.size(), " trials."));
    return notes;
  }
  ASSIGN_OR_RETURN(const Program program, ProgramOf(context.frame, candidate));
  notes = KnobNotes(ReportKnobs(context.record.objective(), program, candidate, trials));
  const v1::Evaluation& first = trials[0].search();
  notes.insert(notes.begin(),
               absl::StrCat("The best of ", trials.size(), " trials had ",
                            FormatValues(candidate.knobs()), ". The first ",
                            first.has_score() ? absl::StrFormat("scored %.8g.", first.score())
                                              : "had no score."));
  const auto failed = [](const v1::Trial& trial) {
    return trial.search().has_failure() && !trial.search().has_estimate();
  };
  for (const v1::Trial& trial :
       trials | std::views::filter(failed) | std::views::take(kFailedTrials)) {
    notes.push_back(absl::StrCat("With ", FormatValues(trial.knobs()), " it failed, ",
                                 Describe(trial.search().failure())));
  }
  return notes;
}

std::vector<CaseReport> CasesOf(const Context& context, const v1::Candidate& candidate) {
  std::vector<CaseReport> cases;
  for (const auto& [position, result] :
       context.history.CaseResults({candidate.id(), candidate.best_trial(), v1::SEARCH})) {
    cases.push_back(
        {result.name(), {result.metrics().begin(), result.metrics().end()}, result.feedback()});
  }
  std::ranges::stable_sort(cases, {}, [&](const CaseReport& report) {
    const auto value = report.metrics.find(MetricOf(context.record.objective()));
    return value == report.metrics.end() ? 0 : context.MeritOf(value->second);
  });
  return cases;
}

absl::StatusOr<CandidateReport> ReportOn(const Context& context, const v1::Candidate& candidate) {
  ASSIGN_OR_RETURN(const Program program, TunedProgram(context.frame, context.history, candidate));
  return CandidateReport{.id = candidate.id(),
                         .blocks = program.blocks(),
                         .score = candidate.score(),
                         .metrics = {candidate.metrics().begin(), candidate.metrics().end()}};
}

absl::StatusOr<Precedent> PrecedentOf(const Context& context, const v1::Candidate& candidate) {
  Precedent attempt = {.id = candidate.id(), .parent_id = candidate.parent_ids(0)};
  const v1::Candidate parent = context.history.Candidate(attempt.parent_id);
  if (!candidate.blocks().empty() && parent.has_score()) {
    ASSIGN_OR_RETURN(const Program before, TunedProgram(context.frame, context.history, parent));
    attempt.before = before.blocks();
    attempt.after = BlocksOf(candidate);
  }
  if (candidate.has_failure()) {
    attempt.outcome = "Failed, " + Describe(candidate.failure());
    attempt.detail = candidate.failure().log();
    return attempt;
  }
  attempt.outcome = absl::StrFormat("Scored %.8g", candidate.score());
  if (parent.has_score()) {
    absl::StrAppendFormat(&attempt.outcome, ", to its parent's %.8g", parent.score());
  }
  if (!candidate.knobs().empty()) {
    absl::StrAppend(&attempt.outcome, ", tuned to ", FormatValues(candidate.knobs()));
  }
  for (const CaseReport& report : CasesOf(context, candidate) | std::views::take(2)) {
    if (report.feedback.empty()) continue;
    absl::StrAppend(&attempt.detail, report.name, ": ", report.feedback, "\n");
  }
  return attempt;
}

Attempts Latest(const Context& context, int count) {
  Attempts attempts;
  for (v1::Candidate& candidate :
       context.history.CandidatesFinishedAfter(context.finish_order - count, count)) {
    attempts[candidate.id()] = std::move(candidate);
  }
  return attempts;
}

absl::StatusOr<Briefing> Brief(const Context& context, int parent_id, const Attempts& attempts) {
  Briefing briefing;
  if (Uses(context.config, v1::SearchConfig::LESSONS)) briefing.lessons = context.record.lessons();
  const v1::Candidate parent = context.history.Candidate(parent_id);
  ASSIGN_OR_RETURN(briefing.parent, ReportOn(context, parent));
  ASSIGN_OR_RETURN(briefing.parent.tuning, TuningNotes(context, parent));
  briefing.parent.cases = CasesOf(context, parent);
  for (const auto& [id, candidate] : attempts) {
    if (candidate.finish_order() == 0 || candidate.parent_ids().empty() ||
        candidate.failure().kind() == v1::Failure::ABANDONED) {
      continue;
    }
    ASSIGN_OR_RETURN(briefing.attempts.emplace_back(), PrecedentOf(context, candidate));
  }
  return briefing;
}

}  // namespace

Charter CharterOf(const Context& context) {
  Charter charter = {.goal = context.config.goal(), .context = context.context_files};
  for (const v1::Objective& objective : context.config.objectives()) {
    charter.terms.push_back(absl::StrCat(
        charter.terms.empty() ? "The score is `" : "Another objective is `", MetricOf(objective),
        "`; ", objective.has_maximize() ? "higher" : "lower", " is better."));
  }
  if (context.record.objective().noisy()) {
    charter.terms.emplace_back("Scores are noisy, so a small difference may be chance.");
  }
  for (const v1::Constraint& constraint : context.config.constraints()) {
    charter.terms.push_back(
        absl::StrCat("`", constraint.metric(), "` must be ", DescribeBounds(constraint), "."));
  }
  charter.terms.push_back(
      absl::StrFormat("The original scores %.8g.", context.record.baseline().score()));
  return charter;
}

absl::StatusOr<Briefing> BriefProposal(const Context& context, const Selection& selection,
                                       v1::SearchConfig::Operator op) {
  Attempts attempts = Latest(context, kLatestAttempts);
  for (const int id : context.strategy->population().ChildrenOf(selection.parent) |
                          std::views::reverse | std::views::take(kLatestChildren)) {
    attempts[id] = context.history.Candidate(id);
  }
  attempts.erase(selection.parent);
  ASSIGN_OR_RETURN(Briefing briefing, Brief(context, selection.parent, attempts));
  for (const int id : selection.others) {
    ASSIGN_OR_RETURN(CandidateReport other, ReportOn(context, context.history.Candidate(id)));
    if (op == v1::SearchConfig::CROSSOVER && !briefing.partner) {
      briefing.partner = std::move(other);
    } else {
      briefing.others.push_back(std::move(other));
    }
  }
  return briefing;
}

Briefing BriefRepair(const Context& context, const v1::Candidate& candidate,
                     const std::string& reply) {
  Briefing briefing = {.parent = {.id = candidate.id(), .blocks = BlocksOf(candidate)}};
  if (candidate.trial_count() > 0) {
    const v1::Failure failure = context.history.Trial(candidate.id(), 0).search().failure();
    briefing.setbacks.push_back(
        {"The current candidate, below, does not build: " + failure.message(), failure.log()});
  }
  if (candidate.failure().kind() == v1::Failure::BAD_EDIT) {
    briefing.setbacks.push_back({absl::StrCat("Nothing of your last reply was applied: ",
                                              candidate.failure().message(), "\nThe reply was:"),
                                 WithoutReasoning(reply)});
  }
  return briefing;
}

absl::StatusOr<Briefing> BriefLessons(const Context& context, int attempts) {
  return Brief(context, context.record.best().id(), Latest(context, attempts));
}

}  // namespace elcano
