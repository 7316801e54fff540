// The values that knobs may take, and their positions in the unit cube that the model sees.
#ifndef ELCANO_TUNER_SPACE_H_
#define ELCANO_TUNER_SPACE_H_

#include <cstddef>
#include <vector>

#include "tuner/tuner.h"

namespace elcano::tuner {

// Where a point lies: ToUnit of each of its values.
using Position = std::vector<double>;

// Whether the knob's values have no order, so that any two are equally far apart.
bool IsCategorical(const Dimension& knob);

// Maps a value into [0, 1]. Each whole value owns an equal share, and maps to its middle.
double ToUnit(const Dimension& knob, double value);
Position ToUnit(const std::vector<Dimension>& space, const Point& point);

// The allowed value nearest to `unit`, which may lie outside [0, 1]. Values end up as literals in
// source, so a real is a bound or has four significant digits of its range (for a log knob, of its
// value if that is smaller). Every space is therefore finite.
double FromUnit(const Dimension& knob, double unit);

// The first `count` points of the space in a fixed order, or all if it has fewer.
std::vector<Point> FirstPoints(const std::vector<Dimension>& space, size_t count);

// The gap along one axis between two positions.
inline double Gap(bool categorical, double a, double b) {
  return categorical ? static_cast<double>(a != b) : a - b;
}

}  // namespace elcano::tuner

#endif  // ELCANO_TUNER_SPACE_H_
