#include "tests/benchmarks/ablation/search.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "google/protobuf/text_format.h"
#include "tests/benchmarks/offline.h"

namespace elcano::ablation {
namespace {

// Held-out cases run a few times in a search, so they can be this many times larger.
constexpr int kHeldOutScale = 8;

std::string TrainName(int place) { return absl::StrCat("train", place); }

absl::StatusOr<v1::SubmitExperimentRequest> Request(const Task& task,
                                                    const SearchSettings& settings) {
  v1::SubmitExperimentRequest request;
  request.set_name(task.name);
  request.set_seed(settings.seed);
  v1::File& file = *request.mutable_spec()->add_templates();
  file.set_path("heuristic.cc");
  file.set_content(
      absl::StrCat(task.result_type, " Decide(double ", absl::StrJoin(task.features, ", double "),
                   ") {\n  // EVOLVE-BLOCK-START", task.seed, "\n  // EVOLVE-BLOCK-END\n}\n"));

  v1::ExperimentConfig& config = *request.mutable_spec()->mutable_config();
  config.set_goal("Lower the cost.");
  config.add_template_(file.path());
  config.mutable_run()->set_command("interpret");
  for (int i = 0; i < settings.cases; ++i) config.mutable_cases()->add_train(TrainName(i));
  config.mutable_cases()->add_validation("validation");
  if (settings.use_test) config.mutable_cases()->add_test("test");
  config.add_objectives()->set_maximize("gain");
  settings.candidates > 0 ? config.mutable_budget()->set_candidates(settings.candidates)
                          : config.mutable_budget()->set_trials(settings.trials);
  config.mutable_mutations()->mutable_expressions()->Assign(task.features.begin(),
                                                            task.features.end());
  if (!google::protobuf::TextFormat::MergeFromString(settings.overrides, &config)) {
    return absl::InvalidArgumentError(
        absl::StrCat("`", settings.overrides, "` is not an ExperimentConfig in text format"));
  }
  return request;
}

class Worker {
 public:
  Worker(const Problem& problem, SearchResult& tally) : problem_(problem), tally_(tally) {}

  v1::JobResult operator()(const v1::Job& job) {
    v1::JobResult outcome;
    if (const absl::StatusOr<v1::CaseResult> result = Measure(job); result.ok()) {
      *outcome.mutable_case_result() = *result;
    } else {
      outcome.mutable_failure()->set_kind(v1::Failure::STEP_FAILED);
      outcome.mutable_failure()->set_message(result.status().message());
    }
    return outcome;
  }

 private:
  absl::StatusOr<v1::CaseResult> Measure(const v1::Job& job) {
    const auto found = problem_.cases.find(job.case_name());
    if (found == problem_.cases.end()) return absl::NotFoundError("the task has no such case");
    absl::StatusOr<Heuristic> heuristic = Heuristic::Compile(job.sources(0).content());
    if (!heuristic.ok()) {
      ++tally_.unreadable;
      return heuristic.status();
    }
    const Measurement measurement = found->second(*heuristic);
    if (!heuristic->all_finite()) {
      ++tally_.non_finite;
      return absl::OutOfRangeError("a result is not finite");
    }
    // The baseline is the first to run on each case.
    const double baseline = baselines_.try_emplace(job.case_name(), measurement.cost).first->second;
    v1::CaseResult result;
    (*result.mutable_metrics())["gain"] = 100 * (1 - measurement.cost / baseline);
    (*result.mutable_metrics())["behaviour"] = measurement.behaviour;
    return result;
  }

  const Problem& problem_;
  SearchResult& tally_;
  std::map<std::string, double> baselines_;
};

}  // namespace

Problem::Problem(Task task) : task(std::move(task)) {
  for (int i = 0; i < kMostTrainCases; ++i) {
    cases[TrainName(i)] = this->task.generate(Random::For({1 + 10ULL * i}), 1);
  }
  cases["validation"] = this->task.generate(Random::For({2}), kHeldOutScale);
  cases["test"] = this->task.generate(Random::For({3}), kHeldOutScale);
}

absl::StatusOr<SearchResult> RunSearch(const Problem& problem, const SearchSettings& settings) {
  ASSIGN_OR_RETURN(const v1::SubmitExperimentRequest request, Request(problem.task, settings));
  SearchResult result;
  ASSIGN_OR_RETURN(const v1::Experiment experiment, RunOffline(request, {Worker(problem, result)}));
  const v1::Standing& winner = experiment.best();
  result.train_gain = winner.score();
  result.held_out_gain = (settings.use_test ? winner.test() : winner.validation()).score();
  result.candidates = experiment.progress().candidates();
  result.trials = experiment.progress().trials();
  result.runs = static_cast<int>(experiment.progress().runs());
  return result;
}

}  // namespace elcano::ablation
