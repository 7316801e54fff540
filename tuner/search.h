// Finds the untried point that an acquisition function values most.
#ifndef ELCANO_TUNER_SEARCH_H_
#define ELCANO_TUNER_SEARCH_H_

#include <optional>
#include <set>
#include <vector>

#include "base/random.h"
#include "tuner/acquisition.h"
#include "tuner/tuner.h"

namespace elcano::tuner {

struct SearchOptions {
  // The trust region. Ordered knobs stay within `radius` of `center` in the unit cube, or one whole
  // value if that is more. Of the categorical ones that share may change, or one if that is more.
  // The radius is positive, and 1 covers the space.
  Point center;
  double radius = 1;
  // Random points to score: of the whole region, and of smaller ones around its center.
  int samples = 0;
  int close_samples = 0;
  // How many of the best of them climb the acquisition's gradient.
  int climbs = 0;
};

// The best point found that is not in `tried`. It lies outside the trust region only if no untried
// point was found inside. Absent only if the space, which has at least one knob, has none.
std::optional<Point> Search(const std::vector<Dimension>& space, const std::set<Point>& tried,
                            const Acquisition& acquisition, const SearchOptions& options,
                            Random& random);

}  // namespace elcano::tuner

#endif  // ELCANO_TUNER_SEARCH_H_
