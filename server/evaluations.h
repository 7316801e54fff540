// Turns trials into jobs, and the jobs' results into scores.
#ifndef ELCANO_SERVER_EVALUATIONS_H_
#define ELCANO_SERVER_EVALUATIONS_H_

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/context.h"
#include "server/pairs.h"
#include "server/race.h"

namespace elcano {

class Evaluations {
 public:
  struct Outcome {
    v1::Stage stage;
    // As stored, with that stage done.
    v1::Trial trial;
  };

  Evaluations(Context& context, Pairs& pairs) : context_(context), pairs_(pairs) {}

  // Orders the jobs whose results are not stored yet. The trial is stored, and the stage not done.
  void Start(const Program& program, const v1::Trial& trial, v1::Stage stage);

  // Whether a stage other than SEARCH is done, or has nothing to run. If not, starts it, unless it
  // is under way.
  absl::StatusOr<bool> Require(const v1::Trial& trial, v1::Stage stage);

  // A trial in a race runs one case at a time. This lets up to `count` more start, over all trials.
  void Hasten(int count);

  // Stores the result. If that ends the evaluation, as any failure, closed gate or lost race does,
  // returns its outcome.
  std::optional<Outcome> OnResult(const std::string& job_id, const v1::JobResult& result);

 private:
  struct Running {
    // How many runs a case's result still lacks.
    int Lacks(int position) const;
    int jobs_started() const { return missing - static_cast<int>(waiting.size()); }

    // Begins the id of each of its jobs.
    std::string prefix;
    std::shared_ptr<const v1::Job> common;
    // Set if an objective is noisy.
    std::shared_ptr<const v1::Job> heat;
    // The runs that each case gets.
    int runs = 1;
    // Whether its score is too good to believe unless it is measured afresh.
    bool confirming = false;
    // By position: those of the split, and then those that only the cascade runs.
    std::vector<std::string> cases;
    // The positions that run together: each stage of the cascade, and last the whole split.
    std::vector<std::vector<int>> waves;
    // One for each wave but the last.
    std::vector<v1::Gate> gates;
    // For the last wave.
    std::optional<Race> race;
    size_t wave = 0;
    // How many of that wave's jobs have no result, and those of them that may not start yet.
    int missing = 0;
    std::deque<std::string> waiting;
    bool building = false;
    std::map<int, v1::CaseResult> results;
    std::vector<std::string> job_ids;
  };
  struct Purpose {
    EvaluationKey key;
    v1::Job::Kind kind;
    // Of its case.
    int position = 0;
  };

  void Plan(const EvaluationKey& key, Running& running);
  void Recall(const EvaluationKey& key, Running& running);
  // Orders the cases of the present wave that lack runs. Returns whether there were any.
  bool OrderWave(const EvaluationKey& key);
  void Order(const Purpose& purpose);
  // Starts the waiting jobs that are due.
  void Release(Running& running);
  void StartNext(Running& running);
  // These two are absent if it goes on.
  std::optional<v1::Evaluation> OnCase(const Purpose& purpose, const v1::JobResult& result);
  std::optional<v1::Evaluation> OnWave(const EvaluationKey& key);
  v1::Evaluation Total(const EvaluationKey& key);
  // Starts over, if this noisy result would make it the leader. Returns whether it did.
  bool Confirm(const EvaluationKey& key, const v1::Evaluation& evaluation);
  Outcome Finish(const EvaluationKey& key, v1::Evaluation evaluation);

  Context& context_;
  Pairs& pairs_;
  Races races_{context_};
  std::map<EvaluationKey, Running> running_;
  absl::flat_hash_map<std::string, Purpose> purposes_;
};

}  // namespace elcano

#endif  // ELCANO_SERVER_EVALUATIONS_H_
