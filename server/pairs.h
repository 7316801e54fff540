// Measures a trial with a noisy objective: run by run beside the baseline, as often as it needs.
#ifndef ELCANO_SERVER_PAIRS_H_
#define ELCANO_SERVER_PAIRS_H_

#include <map>
#include <string>
#include <tuple>

#include "elcano/v1/job.pb.h"
#include "server/context.h"
#include "server/estimate.h"

namespace elcano {

// The cases on which a gain is claimed: test, or else validation, or else train.
v1::Stage DecidingStage(const v1::Cases& cases);

// The most runs for the winner's interval on a split, or for the heats on the validation cases.
int FinalRuns(const Context& context, v1::Stage stage);

// The pairs on each case that a trial of the search gets, at first or to confirm that it leads.
int SearchPairs(const v1::ExperimentConfig& config, bool confirming);

// How many runs a case's result holds.
int RunsIn(const v1::CaseResult& result);

class Pairs {
 public:
  explicit Pairs(const Context& context) : context_(context) {}

  // The runs on each case that an evaluation begins with.
  int FirstRuns(const v1::Trial& trial, v1::Stage stage) const;
  // Those that it should have next, now that it has this result. No more, if it is done.
  int NextRuns(const EvaluationKey& key, const v1::Evaluation& evaluation) const;

  // Adds a heat, in which no runner failed, to a case's named result.
  void Add(const EvaluationKey& key, const v1::JobResult& heat, v1::CaseResult& result);
  // For an evaluation that has a score from these results. Does nothing unless that is noisy.
  void AddInterval(const EvaluationKey& key, const std::map<int, v1::CaseResult>& results,
                   v1::Evaluation& evaluation);

  // By the baseline's own runs, which are complete.
  const Scale& ScaleOf(v1::Stage stage, const std::string& case_name, const std::string& metric);

 private:
  CaseOffsets OffsetsOf(const EvaluationKey& key, const v1::CaseResult& result,
                        const std::string& metric);

  const Context& context_;
  std::map<std::tuple<v1::Stage, std::string, std::string>, Scale> scales_;
};

}  // namespace elcano

#endif  // ELCANO_SERVER_PAIRS_H_
