// Makes new candidates: from a model's replies, or else by the built-in mutations.
#ifndef ELCANO_SERVER_PROPOSALS_H_
#define ELCANO_SERVER_PROPOSALS_H_

#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/context.h"
#include "server/tuning.h"

namespace elcano {

class Proposals {
 public:
  Proposals(Context& context, Tuning& tuning) : context_(context), tuning_(tuning) {}

  // Carries on with a stored candidate that is PROPOSING. A stored reply is never asked for again.
  void Resume(v1::Candidate candidate);

  // Begins a candidate. The population is not empty.
  absl::Status Propose();

  // Uses the stored replies, and asks again for those that were lost.
  absl::Status Advance();

  // Only stores the outcome, for Advance to use once it is on disk. Returns how long the model
  // took, or its error. Absent if the call is no longer wanted.
  std::optional<absl::StatusOr<absl::Duration>> OnReply(const TaskKey& key,
                                                        const absl::StatusOr<Reply>& reply);
  void OnRetry(const TaskKey& key, const std::string& reason);

  // Records the calls in flight as lost, and has them stopped.
  void Abandon();
  // As Abandon, and fails the candidates that have no reply.
  void GiveUp();

  int candidates() const { return static_cast<int>(pending_.size()); }
  int calls_in_flight() const;
  // Why a call is being retried, if one is.
  std::string trouble() const;

 private:
  struct Pending {
    v1::Candidate candidate;
    // The latest.
    v1::ModelCall call;
    std::string trouble;
  };

  Pending* FindSent(const TaskKey& key);
  void Lose(Pending& pending);
  absl::Status Make(v1::Candidate candidate);
  absl::Status AskModel(v1::Candidate candidate, const Selection& selection);
  absl::Status MutateParent(v1::Candidate candidate, const Selection& selection, Random& random);
  absl::Status UseReply(Pending pending);
  void Accept(v1::Candidate candidate, const Program& program);
  void Reject(v1::Candidate candidate, v1::Failure::Kind kind, std::string_view message);

  Context& context_;
  Tuning& tuning_;
  std::map<int, Pending> pending_;
};

}  // namespace elcano

#endif  // ELCANO_SERVER_PROPOSALS_H_
