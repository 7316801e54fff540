#include "server/search/prompt.h"

#include <algorithm>
#include <ranges>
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
// For all of the parent's cases together, unless the prompt is a large one.
constexpr size_t kFeedbackBytes = 8000;
constexpr size_t kDetailBytes = 1500;
constexpr size_t kEvidenceBytes = 6000;
// For a fence, and the note of a cut.
constexpr size_t kQuotingBytes = 48;
// Beside a block: enough for its markers.
constexpr size_t kLeastSurroundings = 200;

size_t Less(size_t bytes, size_t used) { return bytes - std::min(bytes, used); }

// A fence that the text cannot close, so that what a candidate prints stays quoted.
std::string Fenced(std::string_view text) {
  std::string fence = "```";
  while (absl::StrContains(text, fence)) fence += fence;
  return absl::StrCat(fence, "\n", text, absl::EndsWith(text, "\n") ? "" : "\n", fence, "\n");
}

std::string Excerpt(std::string_view text, size_t limit) {
  return text.empty() ? "" : Fenced(Abridge(text, limit));
}

// The limit on each of some texts that keeps their sum within `bytes`, and cuts only the longest.
size_t FairLimit(std::vector<size_t> sizes, size_t bytes) {
  std::ranges::sort(sizes);
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (const size_t share = bytes / (sizes.size() - i); sizes[i] > share) return share;
    bytes -= sizes[i];
  }
  return std::string::npos;
}

// Hands out what is left of the budget, to the first that ask.
class Room {
 public:
  explicit Room(size_t bytes) : left_(bytes) {}

  size_t left() const { return left_; }

  std::string Need(std::string text) {
    left_ = Less(left_, text.size());
    return text;
  }

  // The items that fit whole, under the heading if there is any.
  std::string Fit(std::string_view heading, const std::vector<std::string>& items) {
    std::string text;
    for (const std::string& item : items) {
      const std::string_view before = text.empty() ? heading : "";
      if (before.size() + item.size() <= left_) text += Need(absl::StrCat(before, item));
    }
    return text;
  }

 private:
  size_t left_;
};

template <typename Items, typename Format>
std::vector<std::string> Each(const Items& items, Format format) {
  std::vector<std::string> texts;
  texts.reserve(std::ranges::size(items));
  for (const auto& item : items) texts.push_back(format(item));
  return texts;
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

std::string Scores(const CandidateReport& report) {
  if (!report.score) return "";
  return absl::StrFormat("Score: %.8g\nMetrics: %s\n", *report.score, Metrics(report.metrics));
}

std::string Rival(const CandidateReport& report, size_t bytes) {
  const auto quote = [&](const std::string& block) {
    return Fenced(Abridge(block, bytes / report.blocks.size()));
  };
  return absl::StrCat("\n## Candidate ", report.id, "\n", Scores(report),
                      absl::StrJoin(Each(report.blocks, quote), ""));
}

std::string Attempt(const Precedent& attempt) {
  const std::string change = LinesOnlyIn(attempt.before, attempt.after, "- ") +
                             LinesOnlyIn(attempt.after, attempt.before, "+ ");
  return absl::StrCat("\n## Candidate ", attempt.id, ", from candidate ", attempt.parent_id, "\n",
                      Excerpt(change, kDetailBytes), attempt.outcome, "\n",
                      Excerpt(attempt.detail, kDetailBytes));
}

std::string Cases(const std::vector<CaseReport>& all, Room& room) {
  const auto cases = all | std::views::take(kCases);
  std::vector<size_t> sizes;
  for (const CaseReport& report : cases) sizes.push_back(report.feedback.size());
  const size_t limit =
      FairLimit(sizes, std::clamp(kFeedbackBytes, room.left() / 6, room.left() / 3));
  return room.Fit(absl::StrCat("\nIts ", all.size() > 1 ? "cases, the worst first" : "case", ":\n"),
                  Each(cases, [&](const CaseReport& report) {
                    return absl::StrCat("Case ", report.name, ": ", Metrics(report.metrics), "\n",
                                        Excerpt(report.feedback, limit));
                  }));
}

// The template's files around whole blocks. Of a long stretch between them, the middle is cut.
std::string Files(const Template& frame, const Blocks& blocks, size_t bytes) {
  for (const std::string& block : blocks) bytes = Less(bytes, block.size());
  std::vector<size_t> sizes;
  for (const Template::File& file : frame.files()) {
    for (const std::string& part : file.parts) sizes.push_back(part.size());
    bytes = Less(bytes, file.path.size() + file.parts.size() * kQuotingBytes);
  }
  // The blocks leave half of the rest for their surroundings.
  const size_t limit = std::max(FairLimit(sizes, bytes / 2), kLeastSurroundings);
  std::string text;
  for (const Template::File& file : frame.files()) {
    std::string content = Abridge(file.parts[0], limit);
    for (size_t i = 0; i < file.block_count(); ++i) {
      absl::StrAppend(&content, blocks[file.first_block + i], Abridge(file.parts[i + 1], limit));
    }
    absl::StrAppend(&text, "\n", file.path, "\n", Fenced(content));
  }
  return text;
}

}  // namespace

std::string StablePart(const Charter& charter, size_t bytes) {
  Room room(bytes / 2);
  const std::string goal =
      room.Need(absl::StrCat("# Goal\n\n", absl::StripAsciiWhitespace(charter.goal), "\n\n",
                             absl::StrJoin(charter.terms, " "), "\n"));
  constexpr std::string_view kHeading = "\n# Files that you can read but not change\n";
  size_t left = Less(room.left(), kHeading.size());
  std::vector<size_t> sizes;
  for (const SourceFile& file : charter.context) {
    sizes.push_back(file.content.size());
    left = Less(left, file.path.size() + kQuotingBytes);
  }
  const size_t limit = FairLimit(sizes, left);
  return goal + room.Fit(kHeading, Each(charter.context, [&](const SourceFile& file) {
                           return absl::StrCat("\n", file.path, "\n", Excerpt(file.content, limit));
                         }));
}

std::string VariablePart(const Template& frame, const Briefing& briefing, size_t bytes) {
  const CandidateReport& parent = briefing.parent;
  // In order of need.
  Room room(bytes);
  const std::string task =
      room.Need(absl::StrCat("\n# Task\n\n", absl::StripAsciiWhitespace(briefing.task), "\n"));
  const std::string title = room.Need(
      absl::StrCat("\n# The current candidate: candidate ", parent.id, "\n\n", Scores(parent)));
  const std::string files = room.Need(Files(frame, parent.blocks, room.left()));
  std::string setbacks;
  for (const Setback& setback : briefing.setbacks) {
    setbacks += room.Need(absl::StrCat("\n# What went wrong\n\n", setback.reason, "\n"));
    const size_t limit = std::min(kEvidenceBytes, Less(room.left() / 2, kQuotingBytes));
    setbacks += room.Fit("", {Excerpt(setback.evidence, limit)});
  }
  const std::string partner = briefing.partner
                                  ? room.Fit("\n# The candidate to cross it with\n",
                                             {Rival(*briefing.partner, room.left() * 2 / 3)})
                                  : "";
  const std::string tuning = room.Fit(
      "\nIts tuning:\n", Each(parent.tuning, [](const auto& line) { return "- " + line + "\n"; }));
  const std::string cases = Cases(parent.cases, room);
  const std::string lessons = briefing.lessons.empty()
                                  ? ""
                                  : room.Fit("\n# Lessons so far\n\n", {Fenced(briefing.lessons)});
  const std::string attempts =
      room.Fit("\n# Earlier attempts, the latest first\n", Each(briefing.attempts, Attempt));
  const std::string others =
      room.Fit("\n# Other good candidates\n",
               Each(briefing.others, [&](const auto& other) { return Rival(other, bytes); }));
  // Lessons change least often, so they too may be cached. The task is read last.
  return absl::StrCat(lessons, others, attempts, partner, setbacks, title, tuning, cases, files,
                      task);
}

}  // namespace elcano
