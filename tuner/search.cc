#include "tuner/search.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>
#include <utility>

#include "tuner/space.h"

namespace elcano::tuner {
namespace {

// Of a choice's values, so many are tried at a time.
constexpr int kMostSwitches = 16;
// Rounding to whole values that are closer together than this costs little.
constexpr double kCoarseStep = 0.02;

struct Probe {
  Point point;
  Position position;
  double worth = 0;
};

// Draws and moves points within a trust region.
class Region {
 public:
  Region(const std::vector<Dimension>& space, const Point& center, double radius, Random& random)
      : space_(space), center_{center, ToUnit(space, center)}, radius_(radius), random_(random) {
    max_switches_ = std::max(1.0, radius * std::ranges::count_if(space, IsCategorical));
  }

  // Changes a random share of the center's knobs: with many knobs, most gains change only a few.
  // `scale` is a share of the radius.
  Probe Sample(double scale) {
    Probe probe = center_;
    const double share = 2 * random_.Unit();
    // Switches are rationed, so no knob may always come first.
    const size_t first = random_.Index(space_.size());
    for (size_t offset = 0; offset < space_.size(); ++offset) {
      const size_t i = (first + offset) % space_.size();
      if (offset > 0 && !random_.Chance(share)) continue;
      if (IsCategorical(space_[i]) && !random_.Chance(scale)) continue;
      const auto [low, high] = Bounds(i, scale * radius_);
      Set(probe, i, std::lerp(low, high, random_.Unit()));
    }
    return probe;
  }

  // Follows the gradient along the ordered knobs, and then tries the neighbours of whole values.
  void Improve(Probe& probe, const Acquisition& acquisition, const std::set<Point>& tried) const {
    const auto consider = [&](Probe next) {
      if (next.point == probe.point || tried.contains(next.point)) return;
      next.worth = acquisition(next.position, false).value;
      if (next.worth > probe.worth) probe = std::move(next);
    };
    const auto try_neighbours = [&](bool categorical) {
      for (size_t i = 0; i < space_.size(); ++i) {
        const Dimension& knob = space_[i];
        if (categorical ? !IsCategorical(knob) : WholeStep(i) < kCoarseStep) continue;
        const double from = probe.point[i];
        const double values = knob.high - knob.low + 1;
        for (int step = 1; step <= (categorical ? std::min<double>(values - 1, kMostSwitches) : 2);
             ++step) {
          const double value = categorical ? std::fmod(from + step, values) : from + 2 * step - 3;
          Probe next = probe;
          Set(next, i, ToUnit(knob, value));
          consider(std::move(next));
        }
      }
    };
    try_neighbours(/*categorical=*/true);
    Climb climb = {
        .start = probe.position, .first_step = 0.025, .tolerance = 1e-3, .iterations = 20};
    for (size_t i = 0; i < space_.size(); ++i) {
      const auto [low, high] = Bounds(i, radius_);
      const Dimension& knob = space_[i];
      climb.low.push_back(std::max(low, ToUnit(knob, knob.low)));
      climb.high.push_back(std::max(climb.low.back(), std::min(high, ToUnit(knob, knob.high))));
    }
    const Position top =
        MaximizeByRprop([&](const Position& x) { return acquisition(x, true); }, climb);
    Probe next = probe;
    for (size_t i = 0; i < space_.size(); ++i) {
      if (!IsCategorical(space_[i])) Set(next, i, top[i]);
    }
    consider(std::move(next));
    try_neighbours(/*categorical=*/false);
    try_neighbours(/*categorical=*/true);
  }

 private:
  // The distance between neighbouring integers; 0 for other kinds.
  double WholeStep(size_t i) const {
    return space_[i].kind == Dimension::Kind::kInt ? 1 / (space_[i].high - space_[i].low + 1) : 0;
  }

  std::pair<double, double> Bounds(size_t i, double radius) const {
    const double reach = IsCategorical(space_[i]) ? 1 : std::max(radius, WholeStep(i));
    return {std::max(center_.position[i] - reach, 0.0), std::min(center_.position[i] + reach, 1.0)};
  }

  // Does nothing if that would switch too many categorical knobs.
  void Set(Probe& probe, size_t i, double unit) const {
    if (IsCategorical(space_[i])) {
      int switches = 1;
      for (size_t j = 0; j < space_.size(); ++j) {
        switches += j != i && IsCategorical(space_[j]) && probe.point[j] != center_.point[j];
      }
      if (switches > max_switches_) return;
    }
    probe.point[i] = FromUnit(space_[i], unit);
    probe.position[i] = ToUnit(space_[i], probe.point[i]);
  }

  const std::vector<Dimension>& space_;
  const Probe center_;
  const double radius_;
  Random& random_;
  double max_switches_;
};

}  // namespace

std::optional<Point> Search(const std::vector<Dimension>& space, const std::set<Point>& tried,
                            const Acquisition& acquisition, const SearchOptions& options,
                            Random& random) {
  std::vector<Probe> probes;
  const auto consider = [&](Probe probe) {
    if (tried.contains(probe.point)) return;
    probe.worth = acquisition(probe.position, false).value;
    probes.push_back(std::move(probe));
  };
  Region region(space, options.center, options.radius, random);
  for (int i = 0; i < options.samples; ++i) consider(region.Sample(1));
  for (int i = 0; i < options.close_samples; ++i)
    consider(region.Sample(std::pow(20, -random.Unit())));
  if (probes.empty() && options.radius < 1) {
    SearchOptions wider = options;
    wider.radius *= 2;
    return Search(space, tried, acquisition, wider, random);
  }
  if (probes.empty()) {
    // Chance can miss the last few points. This many include one, if any is left.
    for (const Point& point : FirstPoints(space, tried.size() + 1)) {
      consider({point, ToUnit(space, point)});
    }
    if (probes.empty()) return std::nullopt;
  }

  std::ranges::stable_sort(probes, std::greater(), &Probe::worth);
  for (Probe& probe : probes | std::views::take(options.climbs)) {
    region.Improve(probe, acquisition, tried);
  }
  return std::ranges::max_element(probes, {}, &Probe::worth)->point;
}

}  // namespace elcano::tuner
