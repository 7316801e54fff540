#include "server/search/simplify/simplifier.h"

#include <utility>

namespace elcano {
namespace {

// A trial tells most if it is as likely to hold as not. Two changes are better tried together from
// a chance of 0.38 for both.
constexpr double kLeastChance = 0.4;

}  // namespace

Simplifier::Simplifier(Program start)
    : best_(std::move(start)),
      tallies_{{Kind::kTidy, {19, 20}}, {Kind::kTwoDigits, {9, 10}}, {Kind::kOneDigit, {2, 3}}} {}

std::optional<Program> Simplifier::Next() {
  if (chain_.empty()) BuildChain();
  if (chain_.empty()) {
    std::erase_if(refused_,
                  [&](const auto& entry) { return entry.second.value_or(cuts_) < cuts_; });
    BuildChain();
  }
  if (chain_.empty()) return std::nullopt;
  return chain_[probe() - 1].program;
}

std::vector<std::string> Simplifier::Report(bool holds) {
  const auto untried = chain_.begin() + static_cast<std::ptrdiff_t>(probe());
  std::vector<std::string> kept;
  if (holds) {
    for (auto link = chain_.begin(); link != untried; ++link) {
      const Kind kind = link->change.kind;
      ++tallies_[kind].kept;
      ++tallies_[kind].tried;
      cuts_ += kind == Kind::kStatement || kind == Kind::kOperand || kind == Kind::kTerm;
      kept.push_back(link->change.description);
      best_ = link->program;
    }
    chain_.erase(chain_.begin(), untried);
  } else {
    chain_.erase(untried, chain_.end());
    chain_fails_ = true;
  }
  if (chain_fails_ && chain_.size() == 1) {
    const Simplification& culprit = chain_[0].change;
    ++tallies_[culprit.kind].tried;
    refused_[culprit.key] = culprit.kind == Kind::kStatement ? std::optional(cuts_) : std::nullopt;
    chain_.clear();
    chain_fails_ = false;
  }
  return kept;
}

std::optional<Simplifier::Link> Simplifier::FirstUntried(const Program& program) const {
  for (Simplification& change : ListSimplifications(program)) {
    if (refused_.contains(change.key)) continue;
    if (std::optional<Program> simpler = Simplified(program, change)) {
      return Link{std::move(change), *std::move(simpler)};
    }
  }
  return std::nullopt;
}

void Simplifier::BuildChain() {
  double chance = 1;
  while (std::optional<Link> link = FirstUntried(chain_.empty() ? best_ : chain_.back().program)) {
    const Tally& tally = tallies_[link->change.kind];
    chance *= tally.kept / tally.tried;
    if (!chain_.empty() && chance < kLeastChance) return;
    chain_.push_back(*std::move(link));
  }
}

}  // namespace elcano
