#include "tests/benchmarks/tuner/comparison.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/random.h"
#include "base/statistics.h"

namespace elcano::tuner_benchmark {
namespace {

constexpr int kResamples = 2000;

// How many seeds of that cell's problem it has. They count from 0.
int SeedsOf(const Regrets& regrets, Cell cell) {
  for (cell.seed = 0; regrets.contains(cell);) ++cell.seed;
  return cell.seed;
}

double Median(const Regrets& regrets, Cell cell, int seeds) {
  std::vector<double> values(seeds);
  for (cell.seed = 0; cell.seed < seeds; ++cell.seed) values[cell.seed] = regrets.at(cell).regret;
  return Quantile(values, 0.5);
}

// With its 95% interval, by resampling the problems.
std::string GeometricMean(const std::vector<double>& logs) {
  Random random(0);
  std::vector<double> means(kResamples);
  for (double& mean : means) {
    for (size_t i = 0; i < logs.size(); ++i) mean += random.Pick(logs) / logs.size();
  }
  return absl::StrFormat("%.2f (%.2f to %.2f)", std::exp(Mean(logs)),
                         std::exp(Quantile(means, 0.025)), std::exp(Quantile(means, 0.975)));
}

// Each ratio is of medians over the seeds that the peer has.
std::string RatioRow(const Regrets& own, const Field& peers, Cell cell) {
  std::map<std::string, double> worst;
  std::string row;
  for (const auto& [name, regrets] : peers) {
    std::vector<double> logs;
    int studies = 0;
    for (const std::string& problem : FinalNames()) {
      cell.problem = problem;
      const int seeds = SeedsOf(regrets, cell);
      if (seeds == 0) continue;
      studies += seeds;
      logs.push_back(std::log(Median(own, cell, seeds) / Median(regrets, cell, seeds)));
      double& most = worst.try_emplace(problem, logs.back()).first->second;
      most = std::max(most, logs.back());
    }
    absl::StrAppend(
        &row,
        logs.empty() ? "not run" : absl::StrFormat("%.2f (%d)", std::exp(Mean(logs)), studies),
        " | ");
  }
  std::vector<double> logs;
  logs.reserve(worst.size());
  for (const auto& [problem, log] : worst) logs.push_back(log);
  return logs.empty() ? ""
                      : absl::StrCat("| ", cell.budget, " | ", cell.pending, " | ", row,
                                     GeometricMean(logs), " |\n");
}

// The share of problems on which `rival` has the smaller median, over the seeds that both have.
// Absent if there are none.
std::optional<double> ShareLost(const Regrets& own, const Regrets& rival, Cell cell) {
  std::vector<double> losses;
  for (const std::string& problem : FinalNames()) {
    cell.problem = problem;
    const int seeds = std::min(SeedsOf(own, cell), SeedsOf(rival, cell));
    if (seeds == 0) continue;
    // The files keep four digits.
    const double ratio = Median(rival, cell, seeds) / Median(own, cell, seeds);
    losses.push_back(ratio < 0.999 ? 1 : ratio < 1.001 ? 0.5 : 0);
  }
  return losses.empty() ? std::nullopt : std::optional(Mean(losses));
}

// A tuner's tie with itself makes up the first rank.
std::string RankRow(const Field& field, const Cell& cell) {
  std::string row = absl::StrCat("| ", cell.budget, " | ", cell.pending, " |");
  for (const auto& [name, own] : field) {
    double rank = 0.5;
    for (const auto& [other, rival] : field) rank += ShareLost(own, rival, cell).value_or(0);
    row += rank < 1 ? " |" : absl::StrFormat(" %.2f |", rank);
  }
  return row + "\n";
}

std::string CpuRow(const Field& field, int budget) {
  std::string row = absl::StrCat("| ", budget, " |");
  for (const auto& [name, regrets] : field) {
    std::vector<double> times;
    for (const auto& [cell, outcome] : regrets) {
      if (cell.budget == budget) times.push_back(1000 * outcome.cpu_seconds);
    }
    row += times.empty() ? " |" : absl::StrFormat(" %.1f |", Mean(times));
  }
  return row + "\n";
}

std::string Header(std::string titles, const Field& field, std::string_view last = "") {
  for (const auto& [name, regrets] : field) absl::StrAppend(&titles, " ", name, " |");
  absl::StrAppend(&titles, last, "\n|");
  for (auto bars = std::ranges::count(titles, '|'); bars > 2; --bars) titles += "---|";
  return titles + "\n";
}

}  // namespace

std::string Compare(Field peers) {
  Regrets own, chance;
  for (const auto& [name, regrets] : peers) {
    for (const auto& [cell, outcome] : regrets) {
      if (own.contains(cell)) continue;
      own[cell] = Measure(cell, AskElcano).at(cell);
      chance[cell] = Measure(cell, AskChance).at(cell);
    }
  }
  peers["random"] = chance;
  Field field = peers;
  field["Elcano"] = own;
  std::string ratios = Header("| Trials | Pending |", peers, " The best on each problem |");
  std::string ranks = Header("| Trials | Pending |", field), times = Header("| Trials |", field);
  for (const int budget : kBudgets) {
    for (const int pending : kPendings) {
      ratios += RatioRow(own, peers, {budget, pending});
      ranks += RankRow(field, {budget, pending});
    }
    times += CpuRow(field, budget);
  }
  return absl::StrCat("Elcano's median regret over the peer's, and the number of studies:\n\n",
                      ratios, "\nMean rank:\n\n", ranks, "\nCPU milliseconds of a suggestion:\n\n",
                      times);
}

}  // namespace elcano::tuner_benchmark
