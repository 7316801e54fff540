// Tells the model where a build differs from stock, and which decisions made it so.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_TOOL_FEEDBACK_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_TOOL_FEEDBACK_H_

#include <string>

#include "decisions.h"
#include "sizes.h"

namespace elcano {

template <typename T>
struct BesideStock {
  T stock;
  T now;
};

int64_t Total(const Amounts& amounts);

// The totals, and the functions that grew and shrank most.
std::string SizeFeedback(const BesideStock<Sizes>& sizes, const BesideStock<Decisions>& decisions);

// The functions whose instruction counts changed most, and the hottest calls that are left.
std::string SpeedFeedback(const BesideStock<Amounts>& counts,
                          const BesideStock<Decisions>& decisions);

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_TOOL_FEEDBACK_H_
