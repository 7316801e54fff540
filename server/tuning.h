// Takes candidates through their trials: the defaults first, then what the tuner suggests.
#ifndef ELCANO_SERVER_TUNING_H_
#define ELCANO_SERVER_TUNING_H_

#include <map>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "server/context.h"
#include "server/evaluations.h"

namespace elcano {

v1::Trial NewTrial(const Program& program, int candidate, int number, const KnobValues& values);

// The trial has a score.
void SetBestTrial(const v1::Trial& trial, v1::Candidate& candidate);

class Tuning {
 public:
  Tuning(Context& context, Evaluations& evaluations)
      : context_(context), evaluations_(evaluations) {}

  // Stores a new candidate, and starts its first trial. For a repaired one, that trial starts over.
  void Admit(v1::Candidate candidate, const Program& program);

  // Carries on with a stored candidate that is TUNING.
  absl::Status Resume(v1::Candidate candidate);

  // Tunes a SCORED candidate further, if `tuner.trials` allows and it deserves it.
  absl::Status Reopen(v1::Candidate candidate);

  // For each candidate with no trial running, asks for the next or finishes it. `spare_trials` is
  // how many more the budget allows. Returns, unfinished, those that did not build, the seed aside.
  [[nodiscard]] std::vector<v1::Candidate> Advance(int spare_trials);

  // Gives up to `count` candidates a trial beside those they have running, the best first. The
  // tuner learns less from such trials, so they only go to slots that would otherwise idle.
  void Overlap(int count);

  void OnSuggestion(const TaskKey& key, const std::optional<tuner::Point>& point);
  void OnTrialDone(const v1::Trial& trial);

  int candidates() const { return static_cast<int>(active_.size()); }
  bool Has(int candidate) const { return active_.contains(candidate); }
  bool HasAnyUpTo(int candidate) const { return active_.begin() != active_.upper_bound(candidate); }
  // Trials that were asked for, and are not begun.
  int suggesting() const;

 private:
  struct Active {
    v1::Candidate candidate;
    Program program;
    std::vector<v1::Trial> trials;
    bool suggesting = false;
    // Read for its first suggestion.
    std::optional<std::vector<std::vector<tuner::Observation>>> ancestors;
  };

  bool WantsTrial(const Active& active) const;
  void AskForTrial(Active& active);
  void BeginTrial(Active& active, const KnobValues& values);
  bool IsBetter(const Active& active, const v1::Trial& trial) const;
  bool RetryWithLiterals(Active& active, v1::Trial& trial);

  Context& context_;
  Evaluations& evaluations_;
  std::map<int, Active> active_;
};

}  // namespace elcano

#endif  // ELCANO_SERVER_TUNING_H_
