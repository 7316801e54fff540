// Measures what each mechanism of the search is worth, with the built-in mutations as proposer.

#include <algorithm>
#include <iostream>
#include <thread>

#include "CLI/CLI.hpp"
#include "tests/benchmarks/ablation/grid.h"

int main(int argc, char** argv) {
  using elcano::ablation::Task;
  elcano::ablation::Grid grid;
  grid.threads = static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
  std::vector<std::string> arms, tasks;
  for (const Task& task : grid.tasks) tasks.push_back(task.name);
  std::string split = "validation";

  CLI::App app("Compares settings of the search at an equal budget, and prints a Markdown table.");
  app.option_defaults()->always_capture_default();
  app.add_option("--seeds", grid.seeds, "Searches for each arm and task")
      ->check(CLI::Range(1, 10'000));
  app.add_option("--first-seed", grid.first_seed, "The seeds count up from this");
  app.add_option("--trials", grid.trials, "The budget of a search")
      ->check(CLI::Range(1, 1'000'000));
  app.add_option("--candidates", grid.candidates, "A budget in place of --trials")
      ->check(CLI::Range(0, 100'000));
  app.add_option("--cases", grid.cases, "Train cases")
      ->check(CLI::Range(1, elcano::ablation::kMostTrainCases));
  app.add_option("--threads", grid.threads, "Searches at once")->check(CLI::Range(1, 1024));
  app.add_option("--tasks", tasks, "Separated by commas")
      ->delimiter(',')
      ->check(CLI::IsMember(tasks));
  app.add_option("--arm", arms, "Replaces the standard arms; the first is the reference")
      ->type_name("NAME=TEXTPROTO")
      ->check([](const std::string& arm) {
        return arm.find('=') == std::string::npos ? "write it as NAME=TEXTPROTO" : "";
      });
  app.add_option("--common", grid.common, "Settings for every arm")->type_name("TEXTPROTO");
  app.add_option("--split", split, "The held-out case to report; tune on validation only")
      ->check(CLI::IsMember({"validation", "test"}));
  CLI11_PARSE(app, argc, argv);

  grid.use_test = split == "test";
  std::erase_if(grid.tasks,
                [&](const Task& task) { return std::ranges::count(tasks, task.name) == 0; });
  if (!arms.empty()) grid.arms.clear();
  for (const std::string& arm : arms) {
    const size_t sign = arm.find('=');
    grid.arms.push_back({arm.substr(0, sign), arm.substr(sign + 1)});
  }
  const auto results = RunGrid(grid);
  if (!results.ok()) {
    std::cerr << results.status().message() << "\n";
    return 1;
  }
  std::cout << Report(grid, *results);
}
