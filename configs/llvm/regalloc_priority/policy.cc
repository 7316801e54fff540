// The order in which LLVM's greedy register allocator takes live ranges.
//
// Stock knows more than this policy is told. It takes ranges that span blocks first, the largest
// first; then those within one block, in the order of their instructions; and those that wait to be
// split last. Among the first two it prefers ranges that are copied to or from a fixed register.

#include "priority_policy.h"

double Priority(const LiveRange& range) {
  const double size = range.size;
  const double weight = std::min(range.weight, 1e6F);

  // EVOLVE-BLOCK-START
  if (range.stage == kSplit) return size;
  double priority = 1e6;
  if (size > TUNE_LOG(local_size, 200.0, 16.0, 4000.0)) priority += size;
  return priority;
  // EVOLVE-BLOCK-END
}
