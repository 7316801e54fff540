#include "server/briefing.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "server/knob_values.h"
#include "server/scores.h"

namespace elcano {
namespace {

constexpr int kAttempts = 5;
constexpr size_t kFailedTrials = 3;

std::string Describe(const v1::Failure& failure) {
  const std::string kind = absl::AsciiStrToLower(v1::Failure::Kind_Name(failure.kind()));
  return absl::StrCat(absl::StrReplaceAll(kind, {{"_", " "}}), ": ", failure.message());
}

absl::StatusOr<CandidateReport> ReportOn(const Context& context, int id) {
  const v1::Candidate candidate = context.history.Candidate(id);
  ASSIGN_OR_RETURN(const Program program, TunedProgram(context, candidate));
  CandidateReport report = {.id = id,
                            .blocks = program.blocks(),
                            .score = candidate.score(),
                            .metrics = {candidate.metrics().begin(), candidate.metrics().end()},
                            .tuned_values = FormatValues(candidate.knobs())};
  for (const auto& [position, result] :
       context.history.CaseResults({id, candidate.best_trial(), v1::SEARCH})) {
    report.cases.push_back(
        {result.name(), {result.metrics().begin(), result.metrics().end()}, result.feedback()});
  }
  for (const v1::Trial& trial : context.history.Trials(id)) {
    if (!trial.search().has_failure() || report.failed_trials.size() == kFailedTrials) continue;
    report.failed_trials.push_back(absl::StrCat(
        "With ", FormatValues(trial.knobs()), " it failed, ", Describe(trial.search().failure())));
  }
  return report;
}

absl::StatusOr<Precedent> PrecedentOf(const Context& context, const v1::Candidate& candidate) {
  Precedent attempt = {.id = candidate.id(), .parent_id = candidate.parent_ids(0)};
  if (!candidate.blocks().empty()) {
    ASSIGN_OR_RETURN(const Program parent,
                     TunedProgram(context, context.history.Candidate(attempt.parent_id)));
    attempt.before = parent.blocks();
    attempt.after = BlocksOf(candidate);
  }
  if (candidate.has_failure()) {
    attempt.outcome = "Failed, " + Describe(candidate.failure());
    attempt.detail = candidate.failure().log();
    return attempt;
  }
  attempt.outcome = absl::StrFormat("Scored %.8g", candidate.score());
  if (!candidate.knobs().empty()) {
    absl::StrAppend(&attempt.outcome, ", tuned to ", FormatValues(candidate.knobs()));
  }
  for (const auto& [position, result] :
       context.history.CaseResults({candidate.id(), candidate.best_trial(), v1::SEARCH})) {
    if (result.feedback().empty()) continue;
    absl::StrAppend(&attempt.detail, result.name(), ": ", result.feedback(), "\n");
  }
  return attempt;
}

}  // namespace

absl::StatusOr<Program> TunedProgram(const Context& context, const v1::Candidate& candidate) {
  ASSIGN_OR_RETURN(const Program program, ProgramOf(context.frame, candidate));
  const v1::Trial best = context.history.Trial(candidate.id(), candidate.best_trial());
  ASSIGN_OR_RETURN(const KnobValues values, ValuesFor(program, best));
  // Longer defaults can take a block over its size limit.
  return Program::Parse(context.frame, program.WithDefaults(values)).value_or(program);
}

absl::StatusOr<Briefing> Brief(const Context& context, const Selection& selection) {
  const v1::Objective& objective = context.record.objective();
  Briefing briefing = {.goal = context.config.goal(),
                       .metric = MetricOf(objective),
                       .maximize = objective.has_maximize(),
                       .baseline = context.record.baseline().score()};
  ASSIGN_OR_RETURN(briefing.parent, ReportOn(context, selection.parent));
  for (const int id : selection.others) {
    ASSIGN_OR_RETURN(briefing.others.emplace_back(), ReportOn(context, id));
  }
  for (const v1::Candidate& candidate :
       context.history.CandidatesFinishedAfter(context.finish_order - kAttempts, kAttempts)) {
    if (candidate.parent_ids().empty() || candidate.id() == selection.parent ||
        candidate.failure().kind() == v1::Failure::ABANDONED)
      continue;
    ASSIGN_OR_RETURN(briefing.attempts.emplace_back(), PrecedentOf(context, candidate));
  }
  return briefing;
}

}  // namespace elcano
