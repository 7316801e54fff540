#include "tests/benchmarks/tuner/landscape.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tuner/space.h"

namespace elcano::tuner_benchmark {
namespace {

using tuner::Dimension;
using Kind = Dimension::Kind;

constexpr double kCliffDistance = 0.06;
// The deviation of defaults that are near the optimum.
constexpr double kNear = 0.15;

constexpr Dimension kMixedKnobs[] = {
    {Kind::kFloat, -2, 3}, {Kind::kInt, 0, 200}, {Kind::kChoice, 0, 3}, {Kind::kLog, 1e-3, 10},
    {Kind::kBool, 0, 1},   {Kind::kInt, 1, 9},   {Kind::kFloat, 0, 1}};

double Dot(const Offset& a, const Offset& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Offset Direction(int size, Random& random) {
  Offset direction(size);
  for (double& x : direction) x = random.Normal();
  const double length = std::sqrt(Dot(direction, direction));
  for (double& x : direction) x /= length;
  return direction;
}

Landscape::Axis NewAxis(const Dimension& knob, Random& random) {
  const double best = tuner::FromUnit(knob, std::lerp(0.1, 0.9, random.Unit()));
  Landscape::Axis axis = {.optimum = tuner::ToUnit(knob, best),
                          .sign = random.Chance(0.5) ? 1.0 : -1.0};
  for (int value = 0; tuner::IsCategorical(knob) && value <= knob.high; ++value) {
    const double size = std::lerp(0.1, 0.5, random.Unit());
    axis.offsets.push_back(value == best ? 0 : random.Chance(0.5) ? size : -size);
  }
  return axis;
}

}  // namespace

Landscape::Landscape(const Recipe& recipe, Random& random) : recipe(recipe), active(recipe.knobs) {
  for (int i = 0; i < recipe.knobs; ++i) {
    space.push_back(kMixedKnobs[recipe.mixed ? i % std::size(kMixedKnobs) : 0]);
    axes.push_back(NewAxis(space.back(), random));
  }
  std::iota(active.begin(), active.end(), 0);
  random.Shuffle(active);
  active.resize(recipe.active);
  for (int i = 0; recipe.rotated && i < recipe.active; ++i) {
    mirrors.push_back(Direction(recipe.active, random));
  }
  for (int i = 0; i < recipe.cliffs; ++i) normals.push_back(Direction(recipe.active, random));
}

std::optional<double> Landscape::Cost(const tuner::Point& point) const {
  Offset z;
  for (const int i : active) {
    const Axis& axis = axes[i];
    const double offset = axis.offsets.empty()
                              ? axis.sign * (tuner::ToUnit(space[i], point[i]) - axis.optimum)
                              : axis.offsets[static_cast<size_t>(point[i])];
    z.push_back(recipe.step > 0 ? recipe.step * std::round(offset / recipe.step) : offset);
  }
  for (const Offset& normal : normals) {
    if (Dot(z, normal) > kCliffDistance) return std::nullopt;
  }
  for (const Offset& mirror : mirrors) {
    const double distance = Dot(z, mirror);
    for (size_t i = 0; i < z.size(); ++i) z[i] -= 2 * distance * mirror[i];
  }
  return recipe.shape(z);
}

tuner::Point Landscape::Draw(bool near, Random& random) const {
  tuner::Point point(space.size());
  do {
    for (size_t i = 0; i < space.size(); ++i) {
      const bool keeps = near && (!tuner::IsCategorical(space[i]) || random.Chance(0.5));
      const double spread = tuner::IsCategorical(space[i]) ? 0 : kNear;
      point[i] = tuner::FromUnit(
          space[i], keeps ? axes[i].optimum + spread * random.Normal() : random.Unit());
    }
  } while (Cost(point).value_or(0) < 1e-9);
  return point;
}

}  // namespace elcano::tuner_benchmark
