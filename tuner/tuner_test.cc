#include "tuner/tuner.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <set>

#include "absl/strings/str_format.h"
#include "base/random.h"
#include "base/testing.h"
#include "tuner/acquisition.h"
#include "tuner/gaussian_process.h"
#include "tuner/importance.h"
#include "tuner/likelihood.h"
#include "tuner/rprop.h"
#include "tuner/space.h"
#include "tuner/training_set.h"
#include "tuner/warp.h"

namespace elcano::tuner {
namespace {

using enum Dimension::Kind;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::SizeIs;
using Objective = std::function<std::optional<double>(const Point&)>;

constexpr double kMax = std::numeric_limits<double>::max();
constexpr double kMin = std::numeric_limits<double>::denorm_min();

std::vector<Dimension> MixedSpace() {
  return {{kInt, -50, 400, 175},
          {kFloat, -1, 1, 0},
          {kLog, 0.001, 1000, 1},
          {kBool, 0, 1, 0},
          {kChoice, 0, 3, 0}};
}

Point RandomPoint(const std::vector<Dimension>& space, Random& random) {
  Point point;
  for (const Dimension& knob : space) point.push_back(FromUnit(knob, random.Unit()));
  return point;
}

void ExpectAllowed(const std::vector<Dimension>& space, const Point& point) {
  ASSERT_EQ(point.size(), space.size());
  for (size_t i = 0; i < space.size(); ++i) {
    EXPECT_GE(point[i], space[i].low);
    EXPECT_LE(point[i], space[i].high);
    if (space[i].kind == kFloat || space[i].kind == kLog) continue;
    EXPECT_EQ(point[i], std::round(point[i]));
  }
}

// Runs a study to its budget or the end of its space, checking each suggestion.
Study Tune(Study study, const Objective& objective, size_t slots = 1) {
  std::set<Point> seen;
  while (true) {
    while (study.pending.size() < slots && std::ssize(seen) < study.budget) {
      const std::optional<Point> point = Suggest(study);
      if (!point) break;
      ExpectAllowed(study.space, *point);
      if (!seen.insert(*point).second) {
        ADD_FAILURE() << "repeated " << testing::PrintToString(*point);
        return study;
      }
      study.pending.push_back(*point);
    }
    if (study.pending.empty()) return study;
    study.history.push_back({study.pending.front(), objective(study.pending.front())});
    study.pending.erase(study.pending.begin());
  }
}

// Objectives that give the model nothing sensible to fit.
std::vector<Objective> AwkwardObjectives(Random& random) {
  return {[](const Point&) { return std::nullopt; },
          [](const Point&) { return 7.0; },
          [&](const Point&) { return random.Chance(0.5) ? std::optional(0.0) : std::nullopt; },
          [&](const Point&) { return (2 * random.Unit() - 1) * kMax; },
          [&](const Point&) { return random.Index(3) * kMin; },
          [&](const Point&) { return random.Chance(0.2) ? 1e300 : random.Unit(); }};
}

// Two generations, of which the older has the opposite slope along the second knob.
TrainingSet RandomTrainingSet(Random& random) {
  Study study = {.space = {{kFloat, 0, 1, 0.2}, {kFloat, 0, 1, 0.5}, {kChoice, 0, 2, 1}},
                 .ancestors = {{}}};
  for (int i = 0; i < 40; ++i) {
    const Point point = RandomPoint(study.space, random);
    (i < 30 ? study.history : study.ancestors[0])
        .push_back({point, std::sin(6 * point[0]) + (i < 30 ? 0.1 : -0.1) * point[1]});
  }
  return *ScoresOf(study);
}

void ExpectGradient(const std::function<ValueAndGradient(const std::vector<double>&)>& function,
                    const std::vector<double>& x, size_t count) {
  const std::vector<double> gradient = function(x).gradient;
  for (size_t i = 0; i < count; ++i) {
    const auto shifted = [&](double by) {
      std::vector<double> moved = x;
      moved[i] += by;
      return function(moved).value;
    };
    EXPECT_NEAR(gradient[i], (shifted(1e-4) - shifted(-1e-4)) / 2e-4,
                1e-3 * (1 + std::abs(gradient[i])))
        << i;
  }
}

TEST(SpaceTest, RealsAreShortLiterals) {
  EXPECT_EQ(FromUnit({kFloat, 0, 3}, 1.0 / 7), 0.429);
  EXPECT_EQ(FromUnit({kFloat, 1000, 1003}, 1.0 / 7), 1000.429);
  EXPECT_EQ(FromUnit({kFloat, 0, 3e300}, 1.0 / 7), 4.29e299);
  EXPECT_EQ(FromUnit({kLog, 1e-9, 1}, 0.5), 3.162e-5);
  EXPECT_EQ(FromUnit({kLog, 1, 1.0002}, 1.0 / 3), 1.0000667);
  EXPECT_EQ(FromUnit({kFloat, 0.123456, 3}, 0), 0.123456);
  EXPECT_EQ(absl::StrFormat("%g", FromUnit({kFloat, -1, 1}, 0.49999)), "0");
  EXPECT_EQ(absl::StrFormat("%g", FromUnit({kInt, -5, 5}, 0.49)), "0");
}

TEST(SpaceTest, EnumeratesTheValuesThatItDecodes) {
  Random random(1);
  for (const Dimension& knob : std::vector<Dimension>{
           {kInt, -3, 9}, {kFloat, -0.33337, 0.7}, {kLog, 0.87654, 2.3}, {kFloat, 0, 5 * kMin}}) {
    const std::vector<Point> points = FirstPoints({knob}, 10'000);
    EXPECT_EQ(points.back()[0], knob.high);
    for (const Point& point : points) EXPECT_EQ(FromUnit(knob, ToUnit(knob, point[0])), point[0]);
    for (int i = 0; i < 1000; ++i) {
      EXPECT_TRUE(std::ranges::binary_search(points, RandomPoint({knob}, random)));
    }
  }
}

TEST(WarpTest, EachKeepsOrderAndKnowsItsSlope) {
  const std::vector<double> shortfalls = {0, 1e-6, 0.3, 0.3 + 1e-6, 0.3, 0.3 + 1e-6, 1 - 1e-6, 1};
  for (const Warped& warped : Warp(shortfalls)) {
    double log_slope = 0;
    for (size_t i = 0; i < shortfalls.size(); i += 2) {
      log_slope += std::log((warped.values[i] - warped.values[i + 1]) / 1e-6) / 4;
    }
    EXPECT_NEAR(warped.log_slope, log_slope, 1e-4);
  }
}

TEST(TrainingSetTest, NeedsADifferenceWithinAGeneration) {
  Study study = {.space = {{kFloat, 0, 1, 0}}, .ancestors = {{{{0}, 9}, {{1}, 9}}}};
  EXPECT_FALSE(ScoresOf(study));
  study.history = {{{0}, 3}, {{0.5}, 3}, {{1}, std::nullopt}};
  EXPECT_FALSE(ScoresOf(study));
  EXPECT_THAT(SuccessesOf(study)->targets[0].values, ElementsAre(1, 1, -1));
  study.ancestors[0][0].value = -kMax;
  EXPECT_THAT(ScoresOf(study)->generations, ElementsAre(0, 0, 1, 1));
  study.ancestors[0][0].value = 3;
  EXPECT_THAT(ScoresOf(study)->generations, ElementsAre(0, 0, 0, 0));
}

TEST(RpropTest, FindsTheMaximumWithinItsBounds) {
  const auto bowl = [](const std::vector<double>& x) -> ValueAndGradient {
    return {-100 * std::pow(x[0] - 1, 2) - std::pow(x[1] + 9, 2),
            {-200 * (x[0] - 1), -2 * (x[1] + 9)}};
  };
  EXPECT_THAT(MaximizeByRprop(bowl, {{0, 0}, {-2, -2}, {2, 2}, 0.3, 0.01, 40}),
              ElementsAre(DoubleNear(1, 0.02), -2));
}

TEST(GaussianProcessTest, GradientsMatchFiniteDifferences) {
  Random random(1);
  for (int round = 0; round < 10; ++round) {
    const TrainingSet data = RandomTrainingSet(random);
    const Likelihood likelihood(data);
    std::vector<double> hyperparameters(likelihood.size());
    for (double& value : hyperparameters) value = random.Normal();
    Fit fit;
    ExpectGradient([&](const auto& x) { return likelihood.At(x, fit); }, hyperparameters,
                   likelihood.size());
    const GaussianProcess model(data, fit);
    ExpectGradient([&](const auto& x) { return LogExpectedImprovement(model.Predict(x, true), 1); },
                   {random.Unit(), random.Unit(), 0.5}, /*count=*/2);
  }
}

TEST(GaussianProcessTest, PredictsUnseenPositionsAndLearnsFromOneMore) {
  Random random(2);
  TrainingSet data = RandomTrainingSet(random);
  data.targets.resize(1);
  GaussianProcess model(data, Likelihood(data).Maximize());
  const auto rise = [&](double x) {
    return model.Predict({x, 0.5, 0.5}).mean - model.Predict({0.5, 0.5, 0.5}).mean;
  };
  EXPECT_NEAR(rise(0.25) / rise(0.75),
              (std::sin(1.5) - std::sin(3)) / (std::sin(4.5) - std::sin(3)), 0.05);

  const Prediction before = model.Predict({2, 2, 0.5});
  model.Observe({2, 2, 0.5}, before.mean + 1);
  EXPECT_NEAR(model.Predict({2, 2, 0.5}).mean, before.mean + 1, 0.01);
  EXPECT_LT(model.Predict({2, 2, 0.5}).deviation, before.deviation / 10);
}

TEST(LogExpectedImprovementTest, MatchesTheDefinitionInWiderArithmetic) {
  for (const long double z : {5.0, 0.0, -1.0, -10.0, -24.99, -25.01, -40.0, -100.0}) {
    const long double density =
        std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi_v<long double>);
    const long double expected = std::log(2 * (density + z * std::erfc(-z / std::sqrt(2.0L)) / 2));
    EXPECT_NEAR(LogExpectedImprovement({.mean = 3, .deviation = 2}, 3 - 2 * z).value, expected,
                1e-7);
  }
}

TEST(LogExpectedImprovementTest, KeepsFallingFarIntoTheTail) {
  double last = 0;
  for (int power = 0; power < 300; ++power) {
    const double value =
        LogExpectedImprovement({.mean = 0, .deviation = 1}, std::pow(1.1, power)).value;
    ASSERT_TRUE(std::isfinite(value));
    ASSERT_LT(value, last);
    last = value;
  }
}

TEST(SuggestTest, StartsAtTheDefaultsUnrounded) {
  EXPECT_EQ(Suggest({.space = {{kFloat, 0, 1, 0.123456789}, {kInt, 0, 9, 7}}}),
            (Point{0.123456789, 7}));
}

TEST(SuggestTest, ExhaustsSmallSpaces) {
  const std::vector<std::pair<std::vector<Dimension>, int>> cases = {
      {{}, 1},
      {{{kInt, 3, 3, 3}, {kFloat, 0.12345, 0.12345, 0.12345}, {kLog, 2, 2, 2}, {kChoice}}, 1},
      {{{kBool, 0, 1, 1}, {kFloat, 5, 5, 5}, {kChoice, 0, 2, 1}, {kInt, -2, 2, 0}}, 30},
      {{{kFloat, 1, std::nextafter(1.0, 2), 1}, {kLog, kMin, 3 * kMin, kMin}}, 6},
      {{{kInt, 0x1p53 - 4, 0x1p53, 0x1p53}}, 5}};
  Random random(1);
  for (const auto& [space, size] : cases) {
    for (const Objective& objective : AwkwardObjectives(random)) {
      const Study study = Tune({.space = space, .budget = 99}, objective, 1 + random.Index(4));
      EXPECT_THAT(study.history, SizeIs(size));
    }
  }
}

TEST(SuggestTest, FindsTheLastUntriedPoint) {
  Study study = {.space = {{kFloat, 0, 1, 0}}};
  for (int i = 0; i <= 1000; ++i) {
    if (i != 617) study.pending.push_back({i / 1000.0});
  }
  EXPECT_EQ(Suggest(study), Point{0.617});
  study.pending.push_back({0.617});
  EXPECT_EQ(Suggest(study), std::nullopt);
}

TEST(SuggestTest, GivesAllowedNewRepeatablePointsInAnySpace) {
  std::vector<Dimension> knobs = {{kInt, -0x1p53, 0x1p53, 0},   {kInt, 4, 4, 4},
                                  {kFloat, -kMax, kMax, 1e300}, {kFloat, 0, 1e-300, 0},
                                  {kLog, kMin, kMax, 1},        {kFloat, 1e15, 1e15 + 9, 1e15}};
  std::ranges::copy(MixedSpace(), std::back_inserter(knobs));
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Study study = {.space = {knobs[seed % 2 * 2]}, .budget = 20, .seed = seed};
    for (size_t i = seed < 6 ? 120 : random.Index(6); i > 0; --i) {
      study.space.push_back(random.Pick(knobs));
    }
    if (seed % 4 == 3)
      study.ancestors = {Tune(study, random.Pick(AwkwardObjectives(random))).history};
    study = Tune(study, AwkwardObjectives(random)[seed % 6], 1 + random.Index(5));
    EXPECT_THAT(study.history, SizeIs(20));
    const std::optional<Point> next = Suggest(study);
    EXPECT_EQ(Suggest(study), next);
  }
}

TEST(SuggestTest, TheSeedChangesSuggestions) {
  Study study = {.space = MixedSpace()};
  study.pending.push_back(*Suggest(study));
  const std::optional<Point> first = Suggest(study);
  ++study.seed;
  EXPECT_NE(Suggest(study), first);
}

TEST(SuggestTest, RemembersTheBestOfAThousandTrials) {
  Random random(1);
  Study study = {.space = {{kFloat, 0, 1, 0}, {kFloat, 0, 1, 0}}, .budget = 2000};
  const auto distance = [](const Point& p) { return std::hypot(p[0] - 0.7, p[1] - 0.2); };
  for (int i = 0; i < 1001; ++i) {
    const Point point = i == 0 ? Point{0, 0} : RandomPoint(study.space, random);
    study.history.push_back({point, -distance(point)});
  }
  EXPECT_LT(distance(*Suggest(study)), 0.05);
}

TEST(SuggestTest, BeatsRandomSearchOnAShiftedSteppedProblem) {
  const std::vector<Dimension> space = MixedSpace();
  for (const int budget : {10, 30}) {
    int wins = 0;
    for (uint64_t seed = 0; seed < 40; ++seed) {
      Random random(seed);
      const Position optimum = ToUnit(space, RandomPoint(space, random));
      const auto objective = [&](const Point& point) {
        double score = 0;
        for (size_t i = 0; i < space.size(); ++i) {
          const double gap = ToUnit(space[i], point[i]) - optimum[i];
          score -= IsCategorical(space[i]) ? 2 * (gap != 0) : std::abs(std::round(20 * gap));
        }
        return score;
      };
      const Study study = Tune({.space = space, .budget = budget, .seed = seed}, objective);
      double tuned = *study.history[0].value;
      double sampled = tuned;
      for (int i = 1; i < budget; ++i) {
        tuned = std::max(tuned, *study.history[i].value);
        sampled = std::max(sampled, objective(RandomPoint(space, random)));
      }
      wins += (tuned > sampled) - (tuned < sampled);
    }
    EXPECT_GE(wins, budget == 10 ? 12 : 30) << "net wins at a budget of " << budget;
  }
}

TEST(SuggestTest, LearnsFromAnAncestorAndOutgrowsOneThatMisleads) {
  const auto hill = [](double top, double height) {
    return [=](const Point& p) { return height - std::hypot(p[0] - top, p[1] - top, p[2] - 0.5); };
  };
  // The logarithm of the regrets' product.
  const auto regret = [&](std::optional<double> parents_top, int budget) {
    double sum = 0;
    for (uint64_t seed = 0; seed < 20; ++seed) {
      Study study = {.space = std::vector<Dimension>(3, {.high = 1, .default_value = 0.4}),
                     .budget = 12,
                     .seed = seed};
      if (parents_top) study.ancestors = {Tune(study, hill(*parents_top, 5)).history};
      study.budget = budget;
      sum += std::log(
          -*std::ranges::max(Tune(study, hill(0.8, 0)).history, {}, &Observation::value).value +
          0.01);
    }
    return sum / 20;
  };
  EXPECT_LT(regret(0.78, 4), regret(std::nullopt, 8));
  EXPECT_LT(regret(0.1, 16), regret(std::nullopt, 12));
}

TEST(SuggestTest, AvoidsAFailingRegion) {
  // The slope leads towards the failures, which cover 60% of the space.
  const auto objective = [](const Point& p) {
    return p[0] > 0.4 ? std::nullopt : std::optional(-std::hypot(p[0] - 0.35, p[1] - 0.8));
  };
  int failures = 0;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const Study study =
        Tune({.space = {{kFloat, 0, 1, 0.5}, {kFloat, 0, 1, 0.5}}, .budget = 30, .seed = seed},
             objective);
    failures += std::count_if(study.history.begin() + 10, study.history.end(),
                              [](const Observation& trial) { return !trial.value; });
    EXPECT_GT(std::ranges::max(study.history, {}, &Observation::value).value, -0.15);
  }
  EXPECT_LT(failures, 200 / 4);
}

TEST(SuggestTest, LeavesAPlateau) {
  const auto objective = [](const Point& p) { return static_cast<double>(p[0] > 75); };
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const Study study = Tune(
        {.space = {{kInt, 0, 100, 10}, {kInt, 0, 100, 10}}, .budget = 15, .seed = seed}, objective);
    EXPECT_EQ(std::ranges::max(study.history, {}, &Observation::value).value, 1);
  }
}

TEST(SuggestTest, SpreadsPendingTrials) {
  const auto objective = [](const Point& p) { return -std::hypot(p[0] - 0.7, p[1] - 0.3); };
  for (uint64_t seed = 0; seed < 20; ++seed) {
    // Half of the studies have no history.
    Study study = Tune({.space = {{kFloat, 0, 1, 0.5}, {kFloat, 0, 1, 0.5}},
                        .budget = seed % 2 == 0 ? 0 : 6,
                        .seed = seed},
                       objective);
    for (int i = 0; i < 4; ++i) {
      const Point next = *Suggest(study);
      for (const Point& other : study.pending) {
        EXPECT_GT(std::hypot(next[0] - other[0], next[1] - other[1]), 0.02) << seed;
      }
      study.pending.push_back(next);
    }
  }
}

TEST(Importance, FindsTheKnobThatMattersEvenAtItsOptimumsBothSides) {
  int found = 0;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Study study = {.space = std::vector<Dimension>(3, {.high = 1, .default_value = 0.5}),
                   .seed = seed};
    EXPECT_TRUE(Importance(study).empty());
    for (int trial = 0; trial < 10; ++trial) {
      const Point point = *Suggest(study);
      study.history.push_back({point, -std::pow(point[seed % 3] - 0.55, 2)});
    }
    found += Importance(study).at(seed % 3) > 0.5;
  }
  EXPECT_GE(found, 18);
}

}  // namespace
}  // namespace elcano::tuner
