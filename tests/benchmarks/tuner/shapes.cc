#include "tests/benchmarks/tuner/shapes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace elcano::tuner_benchmark {
namespace {

using std::numbers::pi;

double Square(double x) { return x * x; }

// `term` takes an offset and its knob's place, from 0 to 1.
template <typename Term>
double Sum(const Offset& z, Term term) {
  double sum = 0;
  for (size_t i = 0; i < z.size(); ++i) sum += term(z[i], i / (z.size() - 1.0));
  return sum;
}

double Sphere(const Offset& z) {
  return Sum(z, [](double x, double) { return x * x; });
}

template <size_t kKnobs>
struct Hartmann {
  using Row = std::array<double, kKnobs>;

  double Depth(const Offset& z) const {
    constexpr double kDepths[] = {1, 1.2, 3, 3.2};
    double depth = 0;
    for (size_t well = 0; well < centers.size(); ++well) {
      double distance = 0;
      for (size_t i = 0; i < kKnobs; ++i) {
        distance += steepness[well][i] * Square(optimum[i] + z[i] - centers[well][i]);
      }
      depth += kDepths[well] * std::exp(-distance);
    }
    return depth;
  }
  double operator()(const Offset& z) const {
    return std::max(Depth(Offset(kKnobs)) - Depth(z), 0.0);
  }

  std::array<Row, 4> steepness;
  std::array<Row, 4> centers;
  Row optimum;
};

double Cone(const Offset& z) { return std::sqrt(Sphere(z)); }

double Wedges(const Offset& z) {
  return Sum(z, [](double x, double place) { return std::abs(x) * std::pow(10, -place); });
}

double Powers(const Offset& z) {
  return std::sqrt(
      Sum(z, [](double x, double place) { return std::pow(std::abs(4 * x), 2 + 2 * place); }));
}

double Lopsided(const Offset& z) {
  return Sum(z, [](double x, double) { return Square(x > 0 ? 4 * x : x); });
}

double Zakharov(const Offset& z) {
  const double tilt = Sum(z, [](double x, double place) { return x * (0.5 + 2 * place); });
  return Sphere(z) + Square(tilt) + Square(Square(tilt));
}

double Ripples(const Offset& z) {
  return Sum(z, [](double x, double) { return x * x + 0.015 * (1 - std::cos(10 * pi * x)); });
}

double Well(const Offset& z) { return 1 - std::exp(-14 * Sphere(z) / std::sqrt(z.size())); }

double Dips(const Offset& z) {
  return Sum(z,
             [](double x, double place) { return (1 - std::exp(-20 * x * x)) / (1 + 4 * place); });
}

double Valley(const Offset& z) {
  double sum = Square(z[0]);
  for (size_t i = 1; i < z.size(); ++i) sum += 3 * Square(z[i] - 0.3 * std::sin(4 * z[i - 1]));
  return sum;
}

// Each knob has a second, shallower dip.
double TwoDips(const Offset& z) {
  return Sum(z, [](double x, double) { return std::min(x * x, 0.02 + Square(x - 0.45)); });
}

// Three broad wells beside the deepest.
double Peaks(const Offset& z) {
  double depth = 1 - Well(z);
  for (int well = 1; well <= 3; ++well) {
    Offset moved = z;
    for (size_t i = 0; i < z.size(); ++i) moved[i] += 0.45 * std::sin(well * (2.4 + 1.7 * i));
    depth = std::max(depth, (0.9 - 0.2 * well) * std::sqrt(1 - Well(moved)));
  }
  return 1 - depth;
}

double Worst(const Offset& z) { return std::abs(std::ranges::max(z, {}, Square)) + 0.1 * Cone(z); }

}  // namespace

double Branin(const Offset& z) {
  const double x = pi + 15 * z[0], y = 2.275 + 15 * z[1];
  return Square(y - 5.1 * Square(x / (2 * pi)) + 5 * x / pi - 6) +
         10 * (1 - 1 / (8 * pi)) * (std::cos(x) + 1);
}

double Hartmann3(const Offset& z) {
  constexpr Hartmann<3> kWells = {
      .steepness = {{{3, 10, 30}, {0.1, 10, 35}, {3, 10, 30}, {0.1, 10, 35}}},
      .centers = {{{0.3689, 0.1170, 0.2673},
                   {0.4699, 0.4387, 0.7470},
                   {0.1091, 0.8732, 0.5547},
                   {0.0381, 0.5743, 0.8828}}},
      .optimum = {0.114614, 0.555649, 0.852547}};
  return kWells(z);
}

double Hartmann6(const Offset& z) {
  constexpr Hartmann<6> kWells = {
      .steepness = {{{10, 3, 17, 3.5, 1.7, 8},
                     {0.05, 10, 17, 0.1, 8, 14},
                     {3, 3.5, 1.7, 10, 17, 8},
                     {17, 8, 0.05, 10, 0.1, 14}}},
      .centers = {{{0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886},
                   {0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991},
                   {0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650},
                   {0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381}}},
      .optimum = {0.20169, 0.150011, 0.476874, 0.275332, 0.311652, 0.6573}};
  return kWells(z);
}

double Ackley(const Offset& z) {
  constexpr double kRange = 20;
  const double waves = Sum(z, [](double x, double) { return std::cos(2 * pi * kRange * x); });
  return 20 - 20 * std::exp(-0.2 * kRange * std::sqrt(Sphere(z) / z.size())) + std::exp(1) -
         std::exp(waves / z.size());
}

double Ellipsoid(const Offset& z) {
  return Sum(z, [](double x, double place) { return x * x * std::pow(30, place); });
}

double Levy(const Offset& z) {
  double sum = Square(std::sin(5 * pi * z[0]));
  for (size_t i = 0; i < z.size(); ++i) {
    const double w = 1 + 5 * z[i];
    sum += Square(w - 1) * (i + 1 < z.size() ? 1 + 10 * Square(std::sin(pi * w + 1))
                                             : 1 + Square(std::sin(2 * pi * w)));
  }
  return sum;
}

double Rosenbrock(const Offset& z) {
  double sum = 0;
  for (size_t i = 0; i + 1 < z.size(); ++i) {
    sum += 100 * Square(1 + 4 * z[i + 1] - Square(1 + 4 * z[i])) + Square(4 * z[i]);
  }
  return sum;
}

// As with a compiler's thresholds: too low forgoes a bounded gain, and too high costs ever more.
double Thresholds(const Offset& z) {
  return Sum(z, [](double x, double place) {
    return (x < 0 ? std::min(-x, 0.3) : x + 3 * x * x) * std::pow(8, -place);
  });
}

Shape DevelopmentShape(Random& random) {
  constexpr Shape kShapes[] = {Sphere, Cone, Wedges, Powers,  Lopsided, Zakharov, Ripples,
                               Well,   Dips, Valley, TwoDips, Peaks,    Worst};
  return random.Pick(kShapes);
}

}  // namespace elcano::tuner_benchmark
