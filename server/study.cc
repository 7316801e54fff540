#include "server/study.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "server/knob_values.h"
#include "server/scores.h"
#include "tuner/importance.h"

namespace elcano {
namespace {

constexpr int kGenerations = 4;
constexpr size_t kTrialsForImportance = 4;

// Absent if `to` cannot take that value.
std::optional<double> Carry(const Knob& from, double value, const Knob& to) {
  if (from.literals.empty() != to.literals.empty()) return std::nullopt;
  if (!to.literals.empty()) {
    const auto same = std::ranges::find(to.literals, from.literals.at(static_cast<size_t>(value)));
    if (same == to.literals.end()) return std::nullopt;
    return same - to.literals.begin();
  }
  if (to.kind == Knob::Kind::kInt) value = std::round(value);
  if (value < to.low || value > to.high) return std::nullopt;
  return value;
}

// Absent if they share no knob. A trial is left out if any of its values cannot be carried over.
std::optional<std::vector<tuner::Observation>> Translate(
    const Program& ancestor, const std::vector<tuner::Observation>& trials,
    const Program& program) {
  const std::vector<Knob>& old_knobs = ancestor.knobs();
  std::vector<std::pair<size_t, size_t>> shared;
  for (size_t i = 0; i < program.knobs().size(); ++i) {
    const Knob& knob = program.knobs()[i];
    const auto old = std::ranges::find(old_knobs, knob.name, &Knob::name);
    if (old != old_knobs.end() && old->literals.empty() == knob.literals.empty()) {
      shared.emplace_back(old - old_knobs.begin(), i);
    }
  }
  if (shared.empty()) return std::nullopt;
  std::vector<tuner::Observation> carried;
  for (const auto& [old_point, value] : trials) {
    tuner::Point point = program.defaults();
    const auto carry = [&](const std::pair<size_t, size_t>& places) {
      const auto [from, to] = places;
      const std::optional<double> same =
          Carry(old_knobs[from], old_point[from], program.knobs()[to]);
      point[to] = same.value_or(0);
      return same.has_value();
    };
    if (old_point.size() == old_knobs.size() && std::ranges::all_of(shared, carry)) {
      carried.push_back({point, value});
    }
  }
  return carried;
}

}  // namespace

tuner::Study StudyOf(const v1::Objective& objective, const Program& program,
                     const std::vector<v1::Trial>& trials) {
  tuner::Study study = {.space = SpaceOf(program.knobs())};
  std::vector<double> merits;
  for (const v1::Trial& trial : trials) {
    if (const std::optional<double> score = LikelyScore(trial.search())) {
      merits.push_back(Merit(objective, *score));
    }
  }
  const auto [worst, best] = std::ranges::minmax(merits.empty() ? std::vector{0.0} : merits);
  const double step = best > worst ? best - worst : std::abs(worst) + 1;
  for (const v1::Trial& trial : trials) {
    const v1::Evaluation& result = trial.search();
    const double below = worst - step * (1 + result.shortfall());
    if (const std::optional<double> score = LikelyScore(result)) {
      study.history.push_back({ValuesOf(trial), Merit(objective, *score)});
    } else if (FellShort(result) && std::isfinite(below)) {
      study.history.push_back({ValuesOf(trial), below});
    } else if (result.has_failure()) {
      study.history.push_back({ValuesOf(trial), std::nullopt});
    } else {
      study.pending.push_back(ValuesOf(trial));
    }
  }
  return study;
}

std::vector<std::vector<tuner::Observation>> AncestorsOf(const Context& context,
                                                         const v1::Candidate& candidate,
                                                         const Program& program) {
  std::vector<std::vector<tuner::Observation>> ancestors;
  if (candidate.id() == 0 || program.knobs().empty() ||
      !Uses(context.config, v1::SearchConfig::WARM_START)) {
    return ancestors;
  }
  int id = candidate.parent_ids().empty() ? context.record.best().id() : candidate.parent_ids(0);
  // A recording may name any parents.
  for (int child = candidate.id(); id >= 0 && id < child && ancestors.size() < kGenerations;) {
    const v1::Candidate ancestor = context.history.Candidate(id);
    const absl::StatusOr<Program> older = ProgramOf(context.frame, ancestor);
    if (!older.ok()) break;
    const auto trials = Translate(
        *older, StudyOf(context.record.objective(), *older, context.history.Trials(id)).history,
        program);
    if (!trials) break;
    ancestors.push_back(*trials);
    child = std::exchange(id, ancestor.parent_ids().empty() ? -1 : ancestor.parent_ids(0));
  }
  return ancestors;
}

std::vector<v1::KnobReport> ReportKnobs(const v1::Objective& objective, const Program& program,
                                        const v1::Candidate& candidate,
                                        const std::vector<v1::Trial>& trials) {
  const std::vector<Knob>& knobs = program.knobs();
  const auto fits = [&](const v1::Trial& trial) { return trial.point_size() == std::ssize(knobs); };
  if (!candidate.has_score() || candidate.best_trial() >= std::ssize(trials) ||
      !std::ranges::all_of(trials, fits)) {
    return {};
  }
  const tuner::Study study = StudyOf(objective, program, trials);
  const std::vector<double> shares = study.history.size() >= kTrialsForImportance
                                         ? tuner::Importance(study)
                                         : std::vector<double>();
  const KnobValues best = ValuesOf(trials[candidate.best_trial()]);
  std::vector<v1::KnobReport> reports(knobs.size());
  for (size_t i = 0; i < knobs.size(); ++i) {
    const Knob& knob = knobs[i];
    v1::KnobReport& report = reports[i];
    report.set_name(knob.name);
    if (!shares.empty()) report.set_importance(shares[i]);
    if (!knob.literals.empty()) continue;
    report.set_low(knob.low);
    report.set_high(knob.high);
    if (knob.low == knob.high) continue;
    if (best[i] == knob.low) report.set_at_bound(v1::KnobReport::LOWER);
    if (best[i] == knob.high) report.set_at_bound(v1::KnobReport::UPPER);
  }
  return reports;
}

}  // namespace elcano
