#include "server/origin.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "server/context.h"
#include "server/definition.h"

namespace elcano {
namespace {

constexpr size_t kLeaders = 5;
// Among which that many scores are looked for.
constexpr int kRanks = 100;

absl::Status Misfit(std::string_view what, size_t blocks, const Template& frame) {
  return absl::InvalidArgumentError(
      absl::StrCat(what, " is of another template: its evolve blocks ", "number ", blocks,
                   ", and this one's ", frame.seed().size()));
}

}  // namespace

absl::StatusOr<std::vector<v1::Candidate>> InheritLeaders(const Store& store,
                                                          const v1::Experiment& source,
                                                          const Template& frame) {
  const History history = store.HistoryOf(source.uid());
  ASSIGN_OR_RETURN(const Template theirs, ParseTemplate(history.Spec(), /*needs_blocks=*/false));
  if (theirs.seed().size() != frame.seed().size()) {
    return Misfit(source.name(), theirs.seed().size(), frame);
  }
  std::vector<Rank> ranking = history.Ranking(kRanks);
  if (ranking.empty()) {
    return absl::InvalidArgumentError(source.name() + " has no scored candidate to begin with");
  }
  // A noisy search's winner need not be among the luckiest.
  if (source.has_verdict()) {
    std::erase_if(ranking, [&](const Rank& rank) { return rank.id == source.best().id(); });
    ranking.insert(ranking.begin(), {.id = source.best().id(), .merit = HUGE_VAL});
  }
  std::vector<v1::Candidate> leaders;
  std::set<double> merits;
  for (const Rank& rank : ranking) {
    if (leaders.size() == kLeaders || !merits.insert(rank.merit).second) continue;
    ASSIGN_OR_RETURN(const Program tuned,
                     TunedProgram(theirs, history, history.Candidate(rank.id)));
    ASSIGN_OR_RETURN(const Program program, Program::Parse(frame, tuned.blocks()));
    if (program.blocks() == frame.seed()) continue;
    v1::Candidate& leader = leaders.emplace_back();
    leader.set_id(static_cast<int>(leaders.size()));
    leader.set_state(v1::Candidate::PROPOSING);
    leader.set_proposer(absl::StrCat("from/", source.name(), "/", rank.id));
    Context::Assign(program, leader);
  }
  return leaders;
}

absl::Status CheckRecording(const v1::Recording& recording, const Template& frame) {
  for (int id = 1; id <= recording.candidates_size(); ++id) {
    const v1::Recording::Entry& entry = recording.candidates(id - 1);
    const std::string what = absl::StrCat("candidate ", id, " of the recording");
    if (std::ranges::any_of(entry.parent_ids(),
                            [&](int other) { return other < 0 || other >= id; })) {
      return absl::InvalidArgumentError(what + " has a parent that does not come before it");
    }
    std::vector<size_t> counts = {static_cast<size_t>(entry.blocks_size())};
    for (const v1::Recording::Pair& pair : entry.pairs()) counts.push_back(pair.blocks_size());
    for (const size_t count : counts) {
      if (count != 0 && count != frame.seed().size()) return Misfit(what, count, frame);
    }
  }
  return absl::OkStatus();
}

}  // namespace elcano
