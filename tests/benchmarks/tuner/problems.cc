#include "tests/benchmarks/tuner/problems.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tests/benchmarks/tuner/inlining.h"
#include "tests/benchmarks/tuner/landscape.h"

namespace elcano::tuner_benchmark {
namespace {

constexpr char kInlining[] = "inlining-4";
// The deviation of a parent's optimum from its child's, and its least regret.
constexpr double kDrift = 0.04;
constexpr double kParentsLevel = 0.2;

constexpr std::pair<const char*, Recipe> kRecipes[] = {
    {"hartmann-3", {.shape = Hartmann3, .knobs = 3}},
    {"hartmann-6", {.shape = Hartmann6, .knobs = 6}},
    {"rosenbrock-4", {.shape = Rosenbrock, .knobs = 4}},
    {"ackley-10", {.shape = Ackley, .knobs = 10}},
    {"ellipsoid-30", {.shape = Ellipsoid, .knobs = 30, .rotated = true}},
    {"stepped-5", {.shape = Ellipsoid, .knobs = 5, .step = 0.12}},
    {"stepped-12", {.shape = Thresholds, .knobs = 12, .step = 0.1}},
    {"mixed-7", {.shape = Levy, .knobs = 7, .mixed = true}},
    {"mixed-20", {.shape = Thresholds, .knobs = 20, .mixed = true}},
    {"inert-10", {.shape = Branin, .knobs = 10, .active = 2}},
    {"inert-25", {.shape = Hartmann6, .knobs = 25, .active = 6}},
    {"failing-5", {.shape = Ackley, .knobs = 5, .cliffs = 1}},
    {"failing-8", {.shape = Ellipsoid, .knobs = 8, .rotated = true, .cliffs = 2}},
    {"noisy-4", {.shape = Thresholds, .knobs = 4, .noise = 0.1}},
    {"noisy-8", {.shape = Ellipsoid, .knobs = 8, .mixed = true, .noise = 0.05}}};

Problem ProblemOf(const Recipe& recipe, bool good_defaults, Kin kin, Random& random) {
  Landscape landscape(recipe, random);
  const tuner::Point defaults = landscape.Draw(good_defaults, random);
  Problem problem = {.space = landscape.space, .noise = recipe.noise};
  for (size_t i = 0; i < defaults.size(); ++i) problem.space[i].default_value = defaults[i];
  const double unit = landscape.Cost(defaults).value_or(1);
  if (kin == Kin::kMisleadingParent) landscape = Landscape(recipe, random);
  if (kin != Kin::kSelf) {
    for (Landscape::Axis& axis : landscape.axes) axis.optimum += kDrift * random.Normal();
  }
  if (kin == Kin::kSmallerParent) {
    tuner::Dimension& lacked = problem.space[random.Index(defaults.size())];
    lacked.low = lacked.high = lacked.default_value;
  }
  problem.regret = [landscape, unit,
                    level = kin == Kin::kSelf ? 0 : kParentsLevel](const tuner::Point& point) {
    std::optional<double> cost = landscape.Cost(point);
    if (cost) *cost = *cost / unit + level;
    return cost;
  };
  return problem;
}

}  // namespace

std::vector<std::string> FinalNames() {
  std::vector<std::string> names = {kInlining};
  for (const auto& [name, recipe] : kRecipes) names.emplace_back(name);
  return names;
}

Problem FinalProblem(const std::string& name, uint64_t seed, Kin kin) {
  if (name == kInlining) return InliningProblem(seed);
  const auto* const found =
      std::ranges::find(kRecipes, name, [](const auto& item) { return std::string(item.first); });
  const uint64_t place = found - kRecipes;
  Random random = Random::For({place, seed});
  return ProblemOf(found->second, /*good_defaults=*/(place + seed) % 2 == 0, kin, random);
}

Problem DevelopmentProblem(uint64_t seed, Kin kin) {
  Random random = Random::For({seed});
  Recipe recipe = {.shape = DevelopmentShape(random),
                   .knobs = static_cast<int>(3 * std::pow(31.0 / 3, std::pow(random.Unit(), 1.2)))};
  if (random.Chance(0.3)) {
    recipe.active = std::max(2, static_cast<int>(recipe.knobs * (0.15 + 0.5 * random.Unit())));
  }
  recipe.mixed = random.Chance(0.3);
  recipe.rotated = random.Chance(0.25);
  if (random.Chance(0.2)) recipe.step = 0.05 + 0.12 * random.Unit();
  if (random.Chance(0.15)) recipe.cliffs = 1 + random.Chance(0.4);
  if (random.Chance(0.15)) recipe.noise = 0.02 + 0.1 * random.Unit();
  return ProblemOf(recipe, /*good_defaults=*/seed % 2 == 0, kin, random);
}

}  // namespace elcano::tuner_benchmark
