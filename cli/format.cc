#include "cli/format.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/durations.h"
#include "base/text.h"
#include "server/knob_values.h"
#include "server/scores.h"

namespace elcano {
namespace {

using Row = std::vector<std::string>;

constexpr size_t kCellBytes = 120;

std::string Indent(std::string_view text) {
  std::string indented;
  for (const std::string_view line :
       absl::StrSplit(absl::StripTrailingAsciiWhitespace(text), '\n')) {
    absl::StrAppend(&indented, line.empty() ? "" : "    ", line, "\n");
  }
  return indented;
}

std::string OneLine(std::string_view text) { return absl::StrReplaceAll(text, {{"\n", " "}}); }

size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string Outcome(const v1::Evaluation& evaluation) {
  if (evaluation.has_failure())
    return EnumWords(v1::Failure::Kind_Name(evaluation.failure().kind()));
  return evaluation.has_score() ? FormatNumber(evaluation.score()) : "-";
}

std::string OutOf(int used, bool limited, int limit, std::string_view noun) {
  return limited ? absl::StrCat(used, "/", Count(limit, noun)) : Count(used, noun);
}

std::string FormatTrials(const v1::GetCandidateResponse& details) {
  std::vector<Row> rows = {{"trial", "train", "knobs"}};
  std::string notes;
  for (const v1::Trial& trial : details.trials()) {
    const bool best =
        details.candidate().has_score() && trial.number() == details.candidate().best_trial();
    rows.push_back({absl::StrCat(trial.number(), best ? " (best)" : ""), Outcome(trial.search()),
                    FormatValues(trial.knobs())});
    for (const v1::Stage stage : {v1::SEARCH, v1::TRAIN, v1::VALIDATION, v1::TEST, v1::VERIFY}) {
      const v1::Evaluation& evaluation = EvaluationOf(trial, stage);
      const std::string title =
          absl::StrCat("\nTrial ", trial.number(), ", ",
                       stage == v1::SEARCH  ? "train"
                       : stage == v1::TRAIN ? "train, as exported"
                                            : EnumWords(v1::Stage_Name(stage)),
                       ":");
      if (evaluation.has_failure()) {
        absl::StrAppend(&notes, title, " ", FormatProblem(evaluation.failure()), "\n");
      } else if (evaluation.has_score() && stage == v1::VERIFY) {
        absl::StrAppend(&notes, title, " passed\n");
      } else if (evaluation.has_score() && (best || stage != v1::SEARCH)) {
        absl::StrAppend(&notes, title, "\n", Indent(FormatEvaluation(evaluation)));
      }
    }
  }
  return details.trials().empty() ? "" : absl::StrCat("\n", FormatTable(rows), notes);
}

std::string FormatModelCall(const v1::ModelCall& call) {
  std::string text = absl::StrCat("\nPrompt to ", call.model(), ":\n", Indent(call.prompt()));
  if (call.state() == v1::ModelCall::ANSWERED) {
    absl::StrAppend(&text, "\nReply, after ", FormatTime(FromProto(call.latency())), ":\n",
                    Indent(call.reply()));
  } else {
    absl::StrAppend(&text, "\nNo reply: ", EnumWords(v1::ModelCall::State_Name(call.state())),
                    "\n");
  }
  return call.error().empty() ? text : text + Indent(call.error());
}

}  // namespace

std::string Count(int64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

// Adding 0 turns -0 into 0.
std::string FormatNumber(double value) { return absl::StrFormat("%.7g", value + 0.0); }

std::string FormatTime(absl::Duration time) {
  return absl::FormatDuration(
      absl::Trunc(time, time < absl::Seconds(1) ? absl::Milliseconds(1) : absl::Seconds(1)));
}

std::string EnumWords(std::string_view enum_name) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(enum_name), {{"_", " "}});
}

std::string FormatTable(const std::vector<Row>& rows) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], Width(row[i]));
  }
  std::string table;
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      absl::StrAppend(&line, OneLine(row[i]), std::string(widths[i] - Width(row[i]) + 2, ' '));
    }
    absl::StrAppend(&table, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return table;
}

std::string FormatFailure(const v1::Failure& failure) {
  return OneLine(absl::StrCat(EnumWords(v1::Failure::Kind_Name(failure.kind())),
                              failure.case_name().empty() ? "" : " on case ", failure.case_name(),
                              ": ", failure.message()));
}

std::string FormatProblem(const v1::Failure& failure) {
  return std::string(absl::StripTrailingAsciiWhitespace(
      absl::StrCat(FormatFailure(failure), "\n", Indent(failure.log()))));
}

std::string FormatState(const v1::Experiment& experiment) {
  if (experiment.state() != v1::Experiment::RUNNING) {
    return EnumWords(v1::Experiment::State_Name(experiment.state()));
  }
  if (!experiment.active()) return "interrupted";
  return "running: " + EnumWords(v1::Experiment::Phase_Name(experiment.phase()));
}

std::string FormatProgress(const v1::Experiment& experiment) {
  const v1::Progress& used = experiment.progress();
  const v1::Budget& budget = experiment.budget();
  std::string text =
      OutOf(used.finished_candidates(), budget.has_candidates(), budget.candidates(), "candidate");
  if (used.failed_candidates() > 0)
    absl::StrAppend(&text, " (", used.failed_candidates(), " failed)");
  absl::StrAppend(&text, ", ", OutOf(used.trials(), budget.has_trials(), budget.trials(), "trial"),
                  ", ", used.time().seconds() == 0 ? "0s" : FormatTime(FromProto(used.time())));
  if (budget.has_time()) absl::StrAppend(&text, "/", FormatTime(FromProto(budget.time())));
  return text;
}

std::string FormatResult(const v1::Experiment& experiment) {
  if (!experiment.has_baseline()) return "";
  const v1::Standing& best = experiment.best();
  const v1::Standing& seed = experiment.baseline();
  const bool final = experiment.state() == v1::Experiment::FINISHED;
  std::string text = final ? "Winner: " : "Leader: ";
  if (best.id() == 0 && best.trial() == 0) {
    text += "the seed at its defaults\n";
  } else {
    absl::StrAppend(&text, "candidate ", best.id(), best.id() == 0 ? " (the seed, tuned)" : "",
                    best.knobs().empty() ? "" : ", with ", FormatValues(best.knobs()), "\n");
  }

  const v1::Objective& objective = experiment.objective();
  std::vector<Row> rows = {
      {absl::StrCat(MetricOf(objective), objective.has_minimize() ? " (lower" : " (higher",
                    " is better)"),
       "train"},
      {"seed", FormatNumber(seed.score())},
      {final ? "winner" : "leader", FormatNumber(best.score())}};
  const auto add_column = [&](const char* title, const v1::Evaluation& of_seed,
                              const v1::Evaluation& of_best) {
    if (!IsDone(of_seed)) return;
    rows[0].emplace_back(title);
    rows[1].push_back(Outcome(of_seed));
    rows[2].push_back(Outcome(of_best));
  };
  add_column("validation", seed.validation(), best.validation());
  add_column("test", seed.test(), best.test());
  absl::StrAppend(&text, "\n", FormatTable(rows));
  if (!experiment.passed_over().empty()) text += "\nBetter on the train cases, but passed over:\n";
  for (const v1::Standing& leader : experiment.passed_over()) {
    absl::StrAppend(&text, "  candidate ", leader.id(), ": train ", FormatNumber(leader.score()),
                    ", ",
                    leader.has_failure() ? FormatFailure(leader.failure())
                                         : "validation " + Outcome(leader.validation()),
                    "\n");
  }
  if (best.test().has_failure()) {
    absl::StrAppend(&text, "\nIt fails on the test cases: ", FormatFailure(best.test().failure()),
                    "\n");
  }
  if (final && !seed.has_validation() && !seed.has_test()) {
    text += "\nThere are no validation or test cases, so nothing shows that it holds elsewhere.\n";
  }
  return text;
}

std::string FormatStatus(const v1::Experiment& experiment) {
  const v1::Progress& used = experiment.progress();
  std::vector<Row> rows = {
      {"experiment", experiment.name()},
      {"state", FormatState(experiment)},
      {"proposer", experiment.model().empty() ? "built-in mutations" : experiment.model()},
      {"used", FormatProgress(experiment)}};
  if (used.model_calls() > 0) {
    rows.push_back({"model", absl::StrCat(Count(used.model_calls(), "call"), ", ",
                                          Count(used.input_tokens(), "token"), " in, ",
                                          used.output_tokens(), " out")});
  }
  if (experiment.active()) {
    rows.push_back({"now", absl::StrCat(Count(experiment.running_jobs(), "job"), " running, ",
                                        experiment.queued_jobs(), " queued, ",
                                        Count(experiment.running_model_calls(), "model call"))});
  }
  if (!experiment.waiting_for().empty()) rows.push_back({"waiting for", experiment.waiting_for()});
  std::string text = FormatTable(rows);
  if (experiment.has_problem())
    absl::StrAppend(&text, "\n", FormatProblem(experiment.problem()), "\n");
  return experiment.has_baseline() ? absl::StrCat(text, "\n", FormatResult(experiment)) : text;
}

std::string FormatCandidates(const std::vector<v1::Candidate>& candidates) {
  std::vector<Row> rows = {
      {"id", "state", "score", "trials", "parents", "proposer", "knobs or failure"}};
  for (const v1::Candidate& candidate : candidates) {
    rows.push_back({absl::StrCat(candidate.id()),
                    EnumWords(v1::Candidate::State_Name(candidate.state())),
                    candidate.has_score() ? FormatNumber(candidate.score()) : "-",
                    absl::StrCat(candidate.trial_count()),
                    absl::StrJoin(candidate.parent_ids(), ","), candidate.proposer(),
                    Abridge(candidate.has_failure() ? FormatFailure(candidate.failure())
                                                    : FormatValues(candidate.knobs()),
                            kCellBytes)});
  }
  return FormatTable(rows);
}

std::string FormatCandidate(const v1::GetCandidateResponse& details) {
  const v1::Candidate& candidate = details.candidate();
  std::vector<Row> rows = {{"candidate", absl::StrCat(candidate.id())},
                           {"state", EnumWords(v1::Candidate::State_Name(candidate.state()))},
                           {"proposer", candidate.proposer()}};
  if (!candidate.parent_ids().empty()) {
    rows.push_back({"parents", absl::StrJoin(candidate.parent_ids(), ", ")});
  }
  if (candidate.has_score()) rows.push_back({"score", FormatNumber(candidate.score())});
  if (!candidate.knobs().empty()) rows.push_back({"knobs", FormatValues(candidate.knobs())});
  if (candidate.has_failure()) rows.push_back({"failure", FormatFailure(candidate.failure())});
  std::string text = FormatTable(rows);
  if (candidate.state() != v1::Candidate::PROPOSING) {
    for (const std::string& block : candidate.blocks())
      absl::StrAppend(&text, "\nBlock:\n", Indent(block));
  }
  text += FormatTrials(details);
  for (const v1::ModelCall& call : details.model_calls()) text += FormatModelCall(call);
  return text;
}

std::string FormatEvaluation(const v1::Evaluation& evaluation) {
  std::set<std::string> names;
  for (const auto& [name, value] : evaluation.metrics()) names.insert(name);
  std::vector<Row> rows = {{"case"}};
  rows[0].insert(rows[0].end(), names.begin(), names.end());
  const auto add_row = [&](const std::string& title, const auto& metrics) {
    Row& row = rows.emplace_back(Row{title});
    for (const std::string& name : names) {
      row.push_back(metrics.contains(name) ? FormatNumber(metrics.at(name)) : "-");
    }
  };
  std::string feedback;
  for (const v1::CaseResult& result : evaluation.cases()) {
    add_row(result.name(), result.metrics());
    if (result.feedback().empty()) continue;
    absl::StrAppend(&feedback, "\nFeedback on ", result.name(), ":\n", Indent(result.feedback()));
  }
  if (evaluation.cases_size() > 1) add_row("(all)", evaluation.metrics());
  return FormatTable(rows) + feedback;
}

}  // namespace elcano
