#include "tuner/search.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "tuner/space.h"

namespace elcano::tuner {
namespace {

// How many of the best samples are refined.
constexpr size_t kClimbs = 3;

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
  Probe Sample() {
    Probe probe = center_;
    const double share = 2 * random_.Unit();
    // Switches are rationed, so no knob may always come first.
    const size_t first = random_.Index(space_.size());
    for (size_t offset = 0; offset < space_.size(); ++offset) {
      const size_t i = (first + offset) % space_.size();
      if (offset > 0 && !random_.Chance(share)) continue;
      const auto [low, high] = Bounds(i);
      Set(probe, i, std::lerp(low, high, random_.Unit()));
    }
    return probe;
  }

  // Changes one knob, by anything from the region's width down to a fiftieth of it.
  Probe Step(Probe probe) {
    const size_t i = random_.Index(space_.size());
    const auto [low, high] = Bounds(i);
    double unit = random_.Unit();
    if (!IsCategorical(space_[i])) {
      const double stride = std::max((high - low) * std::pow(50, -random_.Unit()), WholeStep(i));
      unit = std::clamp(probe.position[i] + (unit < 0.5 ? -stride : stride), low, high);
    }
    Set(probe, i, unit);
    return probe;
  }

 private:
  // The distance between neighbouring integers; 0 for other kinds.
  double WholeStep(size_t i) const {
    return space_[i].kind == Dimension::Kind::kInt ? 1 / (space_[i].high - space_[i].low + 1) : 0;
  }

  std::pair<double, double> Bounds(size_t i) const {
    const double reach = IsCategorical(space_[i]) ? 1 : std::max(radius_, WholeStep(i));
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
    probe.worth = acquisition(probe.position);
    probes.push_back(std::move(probe));
  };
  Region region(space, options.center, options.radius, random);
  for (int i = 0; i < options.samples; ++i) consider(region.Sample());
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
  probes.resize(std::min(probes.size(), kClimbs));
  for (Probe& probe : probes) {
    for (int i = 0; i < options.steps; ++i) {
      Probe next = region.Step(probe);
      if (next.point == probe.point || tried.contains(next.point)) continue;
      next.worth = acquisition(next.position);
      if (next.worth > probe.worth) probe = std::move(next);
    }
  }
  return std::ranges::max_element(probes, {}, &Probe::worth)->point;
}

}  // namespace elcano::tuner
