#include "server/search/population.h"

#include <algorithm>
#include <cstddef>
#include <tuple>

namespace elcano {
namespace {

constexpr size_t kElites = 8;
constexpr size_t kOthers = 2;
constexpr double kExploreChance = 0.2;
// Going down the elites, each is taken with this chance.
constexpr double kTakeChance = 0.5;

}  // namespace

void Population::Add(const Member& member) {
  const auto place = std::ranges::lower_bound(ids_, member.id);
  if (place == ids_.end() || *place != member.id) ids_.insert(place, member.id);

  std::erase_if(elites_, [&](const Member& elite) { return elite.id == member.id; });
  elites_.push_back(member);
  std::ranges::sort(elites_, {},
                    [](const Member& m) { return std::tuple(-m.merit, m.length, m.id); });
  const auto ties = std::ranges::unique(elites_, {}, &Member::merit);
  elites_.erase(ties.begin(), ties.end());
  if (elites_.size() > kElites) elites_.pop_back();
}

std::optional<Selection> Population::Select(Random& random) const {
  if (ids_.empty()) return std::nullopt;
  Selection selection;
  if (random.Chance(kExploreChance)) {
    selection.parent = random.Pick(ids_);
  } else {
    size_t rank = 0;
    while (!random.Chance(kTakeChance)) ++rank;
    selection.parent = elites_[rank % elites_.size()].id;
  }
  std::vector<int>& others = selection.others;
  for (const Member& elite : elites_) {
    if (elite.id != selection.parent) others.push_back(elite.id);
  }
  // The best of them always stays.
  while (others.size() > kOthers)
    others.erase(others.begin() + 1 + random.Index(others.size() - 1));
  return selection;
}

}  // namespace elcano
