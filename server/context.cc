#include "server/context.h"

#include "absl/strings/str_format.h"
#include "base/digest.h"
#include "base/durations.h"
#include "server/scores.h"

namespace elcano {

absl::StatusOr<Program> ProgramOf(const Template& frame, const v1::Candidate& candidate) {
  if (candidate.blocks_size() != std::ssize(frame.seed())) {
    return absl::DataLossError("a stored candidate does not fit its template");
  }
  return Program::Parse(frame, BlocksOf(candidate));
}

absl::StatusOr<KnobValues> ValuesFor(const Program& program, const v1::Trial& trial) {
  if (trial.point_size() != std::ssize(program.knobs())) {
    return absl::DataLossError("a stored trial does not fit its candidate");
  }
  return ValuesOf(trial);
}

Random Context::RandomFor(Stream stream, int candidate) const {
  return Random::For(
      {record.seed(), static_cast<uint64_t>(stream), static_cast<uint64_t>(candidate)});
}

double Context::MeritOf(double score) const { return Merit(record.objective(), score); }

void Context::Assign(const Program& program, v1::Candidate& candidate) {
  candidate.mutable_blocks()->Assign(program.blocks().begin(), program.blocks().end());
  candidate.set_length(program.Length());
}

v1::Candidate Context::NewCandidate() {
  progress().set_candidates(progress().candidates() + 1);
  v1::Candidate candidate;
  candidate.set_id(progress().candidates());
  candidate.set_state(v1::Candidate::PROPOSING);
  *candidate.mutable_create_time() = ToProto(world.now);
  return candidate;
}

void Context::Save(const v1::Candidate& candidate) {
  history.PutCandidate(
      candidate, candidate.has_score() ? std::optional(MeritOf(candidate.score())) : std::nullopt);
}

void Context::Finish(v1::Candidate& candidate) {
  const bool failed = candidate.has_failure();
  candidate.set_state(failed ? v1::Candidate::FAILED : v1::Candidate::SCORED);
  candidate.set_finish_order(++finish_order);
  Save(candidate);
  if (!failed) population.Add({candidate.id(), MeritOf(candidate.score()), candidate.length()});
  if (candidate.id() == 0) return;
  progress().set_finished_candidates(progress().finished_candidates() + 1);
  progress().set_failed_candidates(progress().failed_candidates() + failed);
  barren_streak = candidate.trial_count() == 0 ? barren_streak + 1 : 0;
}

std::optional<int> Context::FindTwin(const Program& program) const {
  const std::optional<int> twin = history.FindForm(FormDigest(program));
  return twin ? twin : history.FindForm(FailedFormDigest(program));
}

std::string Context::FormDigest(const Program& program) { return Digest(program.CanonicalForm()); }

std::string Context::FailedFormDigest(const Program& program) const {
  DigestBuilder digest;
  digest.Add(program.CanonicalForm()).Add(harness_digest);
  for (const Knob& knob : program.knobs()) {
    digest.Add(knob.literals.empty() ? absl::StrFormat("%a", knob.default_value)
                                     : knob.literals[static_cast<size_t>(knob.default_value)]);
  }
  return digest.Finish();
}

v1::Trial Context::BestTrial(int candidate) const {
  return history.Trial(candidate, history.Candidate(candidate).best_trial());
}

void Context::UpdateBest() {
  for (const Rank& leader : history.Ranking(1))
    *record.mutable_best() = StandingOf(BestTrial(leader.id));
}

}  // namespace elcano
