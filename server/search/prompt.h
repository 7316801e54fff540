// What the model is told.
#ifndef ELCANO_SERVER_SEARCH_PROMPT_H_
#define ELCANO_SERVER_SEARCH_PROMPT_H_

#include <map>
#include <string>
#include <vector>

#include "server/program/template.h"

namespace elcano {

struct CaseReport {
  std::string name;
  std::map<std::string, double> metrics;
  std::string feedback;
};

// A candidate at its best trial, on the train cases.
struct CandidateReport {
  int id = 0;
  // With the tuned values as defaults.
  Blocks blocks;
  double score = 0;
  std::map<std::string, double> metrics;
  // As `name = value, ...`.
  std::string tuned_values;
  std::vector<CaseReport> cases;
  // Why other trials failed, a line each.
  std::vector<std::string> failed_trials;
};

// A recent candidate, whatever became of it.
struct Precedent {
  int id = 0;
  int parent_id = 0;
  // Both empty if its edit did not apply.
  Blocks before;
  Blocks after;
  // Its score and tuned values, or its failure.
  std::string outcome;
  // The harness's feedback, or the log of the failure.
  std::string detail;
};

struct Briefing {
  std::string goal;
  // The score's metric.
  std::string metric;
  bool maximize = true;
  double baseline = 0;
  CandidateReport parent;
  std::vector<CandidateReport> others;
  std::vector<Precedent> attempts;
};

// The rules of the game. The same for every call, so that providers can cache it.
std::string SystemPrompt();

std::string UserPrompt(const Template& frame, const Briefing& briefing);

}  // namespace elcano

#endif  // ELCANO_SERVER_SEARCH_PROMPT_H_
