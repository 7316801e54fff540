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

class Tuning {
 public:
  Tuning(Context& context, Evaluations& evaluations)
      : context_(context), evaluations_(evaluations) {}

  // Stores a new candidate, and starts its first trial.
  void Admit(v1::Candidate candidate, const Program& program);

  // Carries on with a stored candidate that is TUNING.
  absl::Status Resume(v1::Candidate candidate);

  // Tunes a SCORED candidate further, if it has had fewer trials than `tuner.trials`.
  absl::Status Reopen(v1::Candidate candidate);

  // For each candidate with no trial running, asks for the next or finishes it. `spare_trials` is
  // how many more the budget allows.
  void Advance(int spare_trials);

  // Gives up to `count` candidates a trial beside those they have running, the best first. The
  // tuner learns less from such trials, so they only go to slots that would otherwise idle.
  void Overlap(int count);

  void OnSuggestion(const TaskKey& key, const std::optional<tuner::Point>& point);
  void OnTrialDone(const v1::Trial& trial);

  int candidates() const { return static_cast<int>(active_.size()); }
  bool Has(int candidate) const { return active_.contains(candidate); }
  // Trials that were asked for, and are not begun.
  int suggesting() const;

 private:
  struct Active {
    v1::Candidate candidate;
    Program program;
    std::vector<v1::Trial> trials;
    bool suggesting = false;
  };

  bool WantsTrial(const Active& active) const;
  void AskForTrial(Active& active);
  void BeginTrial(Active& active, const KnobValues& values);
  bool RetryWithLiterals(Active& active, v1::Trial& trial);

  Context& context_;
  Evaluations& evaluations_;
  std::map<int, Active> active_;
};

}  // namespace elcano

#endif  // ELCANO_SERVER_TUNING_H_
