// Scores and confidence intervals, from runs that were made beside each other.
#ifndef ELCANO_SERVER_ESTIMATE_H_
#define ELCANO_SERVER_ESTIMATE_H_

#include <vector>

#include "elcano/v1/config.pb.h"
#include "elcano/v1/result.pb.h"

namespace elcano {

// How one case's values of a noisy metric are compared. Those that keep well clear of 0, as times
// do, are compared by ratio, which is the same on a slower machine. Others are by difference.
class Scale {
 public:
  // From the baseline's own runs, of which there is at least one.
  explicit Scale(const std::vector<double>& runs);

  // How far a value lies above the baseline's.
  double OffsetOf(double value) const;
  // The inverse.
  double ValueAt(double offset) const;

 private:
  // Offsets are logarithmic well above this size, and linear well below it.
  double knee_ = 1;
  double origin_ = 0;
};

struct CaseOffsets {
  Scale scale;
  // From the baseline, one for each round.
  std::vector<double> offsets;
};

struct Estimate {
  double score = 0;
  v1::Interval interval;
};

// There is at least one case, and each has at least two rounds.
Estimate EstimateScore(v1::Objective::Aggregate aggregate, const std::vector<CaseOffsets>& cases);

}  // namespace elcano

#endif  // ELCANO_SERVER_ESTIMATE_H_
