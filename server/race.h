// Stops a trial that is too far behind, on the cases that it has run, to win with the rest.
//
// How far is too far is learned from a panel of finished trials: it is more than the rest of the
// cases have given back between close rivals there.
#ifndef ELCANO_SERVER_RACE_H_
#define ELCANO_SERVER_RACE_H_

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "server/context.h"

namespace elcano {

// A trial that has a score.
struct Finisher {
  double merit = 0;
  // The score's metric on each train case.
  std::vector<double> values;
  // The standard error of a noisy score.
  double error = 0;
};

struct Race {
  // Positions of the train cases. Those on which the panel differs most tend to come first.
  std::vector<int> Order(Random random) const;
  // `results` are a trial's so far. Absent if it may go on, and else its failure.
  std::optional<v1::Evaluation> Judge(const v1::Objective& objective,
                                      const std::map<int, v1::CaseResult>& results) const;

  // What the trial must beat.
  std::shared_ptr<const Finisher> rival;
  // By falling merit.
  std::vector<std::shared_ptr<const Finisher>> panel;
  // The panel's standard deviation on each case.
  std::vector<double> spreads;
};

class Races {
 public:
  explicit Races(const Context& context) : context_(context) {}

  // A trial must beat its candidate's best. Until that has a score, it must beat the candidate's
  // parent, or be fit for the finals. Absent if it is to run all its cases whatever they show.
  std::optional<Race> Begin(const v1::Trial& trial);

 private:
  // All three may be null.
  std::shared_ptr<const Finisher> RivalOf(const v1::Candidate& candidate,
                                          const std::vector<Rank>& leaders);
  std::shared_ptr<const Finisher> BestOf(int candidate);
  std::shared_ptr<const Finisher> FinisherOf(int candidate, int trial);

  const Context& context_;
  std::map<EvaluationKey, std::shared_ptr<const Finisher>> finishers_;
};

}  // namespace elcano

#endif  // ELCANO_SERVER_RACE_H_
