#include "server/search/prompt.h"

#include <algorithm>
#include <cstddef>
#include <set>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"

namespace elcano {
namespace {

constexpr size_t kCases = 20;
constexpr size_t kMetricsBytes = 600;
// For all of the parent's cases together.
constexpr size_t kFeedbackBytes = 8000;
constexpr size_t kDetailBytes = 1500;
constexpr size_t kOtherBlockBytes = 12000;

// A fence that the text cannot close, so that what a candidate prints stays quoted.
std::string Fenced(std::string_view text) {
  std::string fence = "```";
  while (absl::StrContains(text, fence)) fence += fence;
  return absl::StrCat(fence, "\n", text, absl::EndsWith(text, "\n") ? "" : "\n", fence, "\n");
}

std::string Metrics(const std::map<std::string, double>& metrics) {
  const auto format = [](std::string* out, const auto& metric) {
    absl::StrAppendFormat(out, "%s = %.8g", metric.first, metric.second);
  };
  return Abridge(absl::StrJoin(metrics, ", ", format), kMetricsBytes);
}

// The lines of `blocks` that `reference` lacks.
std::string LinesOnlyIn(const Blocks& blocks, const Blocks& reference, std::string_view sign) {
  std::set<std::string_view> known = {""};
  for (const std::string& block : reference) {
    for (const std::string_view line : absl::StrSplit(block, '\n')) {
      known.insert(absl::StripAsciiWhitespace(line));
    }
  }
  std::string lines;
  for (const std::string& block : blocks) {
    for (const std::string_view line : absl::StrSplit(block, '\n')) {
      if (known.contains(absl::StripAsciiWhitespace(line))) continue;
      absl::StrAppend(&lines, sign, line, "\n");
    }
  }
  return lines;
}

std::string Summary(const CandidateReport& report) {
  std::string text =
      absl::StrFormat("Score: %.8g\nMetrics: %s\n", report.score, Metrics(report.metrics));
  if (!report.tuned_values.empty()) {
    absl::StrAppend(&text, "Tuned knobs: ", report.tuned_values, "\n");
  }
  return text;
}

std::string OthersSection(const std::vector<CandidateReport>& others) {
  if (others.empty()) return "";
  std::string text = "\n# Other good candidates\n";
  for (const CandidateReport& other : others) {
    absl::StrAppend(&text, "\n## Candidate ", other.id, "\n", Summary(other));
    for (const std::string& block : other.blocks) text += Fenced(Abridge(block, kOtherBlockBytes));
  }
  return text;
}

std::string AttemptsSection(const std::vector<Precedent>& attempts) {
  if (attempts.empty()) return "";
  std::string text = "\n# Recent attempts\n";
  for (const Precedent& attempt : attempts) {
    absl::StrAppend(&text, "\n## Candidate ", attempt.id, ", from candidate ", attempt.parent_id,
                    "\n");
    const std::string change = LinesOnlyIn(attempt.before, attempt.after, "- ") +
                               LinesOnlyIn(attempt.after, attempt.before, "+ ");
    if (!change.empty()) text += Fenced(Abridge(change, kDetailBytes));
    absl::StrAppend(&text, attempt.outcome, "\n");
    if (!attempt.detail.empty()) text += Fenced(Abridge(attempt.detail, kDetailBytes));
  }
  return text;
}

std::string CasesSection(const Briefing& briefing) {
  std::vector<CaseReport> cases = briefing.parent.cases;
  std::string text;
  if (cases.size() > kCases) {
    std::ranges::stable_sort(cases, {}, [&](const CaseReport& report) {
      const auto value = report.metrics.find(briefing.metric);
      return value == report.metrics.end() ? 0 : briefing.maximize ? value->second : -value->second;
    });
    absl::StrAppend(&text, "The worst ", kCases, " of its ", cases.size(), " cases:\n");
    cases.resize(kCases);
  }
  for (const CaseReport& report : cases) {
    absl::StrAppend(&text, "Case ", report.name, ": ", Metrics(report.metrics), "\n");
    if (report.feedback.empty()) continue;
    text += Fenced(Abridge(report.feedback, kFeedbackBytes / cases.size()));
  }
  return text;
}

}  // namespace

std::string SystemPrompt() {
  return R"(You are an expert in compilers and performance, improving one heuristic in a program.
Each of your replies becomes a candidate, which is built, tuned and measured. The winner is judged
on cases that you never see and is then reviewed by an engineer, so keep it short, plain and general.

Only the lines between the EVOLVE-BLOCK-START and EVOLVE-BLOCK-END markers can change.

Write the structure, and leave the numbers to the tuner. Where you would guess a constant, write a
knob, which is an expression:

    TUNE_INT(name, default, low, high)       an integer, both ends included
    TUNE_FLOAT(name, default, low, high)     a real number
    TUNE_LOG(name, default, low, high)       a positive real number, on a log scale
    TUNE_BOOL(name, default)                 true or false, as the language spells them
    TUNE_CHOICE(name, default, other, ...)   one of the literals

A name is a bare identifier, and all other arguments are plain literals. The tuner has few trials
and starts at the defaults: use few knobs, with your best guess as the default and a plausible range.
Changing only defaults, comments or spacing gives a duplicate, which is not run.

Explain your idea in a few sentences, then give the change in one of two forms. Either edits, whose
SEARCH text matches exactly one place in the current candidate:

<<<<<<< SEARCH
the lines as they are
=======
the lines as they should be
>>>>>>> REPLACE

Or the whole of the block, in a code fence. If the template has several blocks, put a file's path on
the line before the fence, and give all of that file's blocks in order, each with its markers.
)";
}

std::string UserPrompt(const Template& frame, const Briefing& briefing) {
  const CandidateReport& parent = briefing.parent;
  std::string text = absl::StrFormat(
      "# Goal\n\n%s\n\nThe score is `%s`; %s is better. The original scores %.8g.\n",
      absl::StripAsciiWhitespace(briefing.goal), briefing.metric,
      briefing.maximize ? "higher" : "lower", briefing.baseline);
  absl::StrAppend(&text, OthersSection(briefing.others), AttemptsSection(briefing.attempts),
                  "\n# The current candidate: candidate ", parent.id, "\n\n", Summary(parent),
                  CasesSection(briefing));
  for (const std::string& line : parent.failed_trials) absl::StrAppend(&text, line, "\n");
  for (const SourceFile& file : frame.Fill(parent.blocks)) {
    absl::StrAppend(&text, "\n", file.path, "\n", Fenced(file.content));
  }
  return text + "\n# Task\n\nChange the current candidate so that it scores better.\n";
}

}  // namespace elcano
