// What a priority policy for the greedy register allocator defines, and what it sees.
#ifndef PLUGIN_PRIORITY_POLICY_H_
#define PLUGIN_PRIORITY_POLICY_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

// How far the allocator has got with a live range. A range is queued again after it is evicted,
// and so are the pieces of one that is split or spilled.
enum Stage : int64_t {
  kNew,
  kAssign,  // It will try a free register, and then eviction. Every range begins here.
  kSplit,   // That failed, so it will be split.
  kSplit2,  // A piece that may only be split in ways that surely make progress.
  kSpill,   // It will be spilled if it finds no register.
  kDone,    // Nothing more can be done for it.
};

// All that LLVM's interface for priority models tells of a live range.
struct LiveRange {
  // The sum of its segments' lengths, at 16 for an instruction.
  int64_t size = 0;
  Stage stage = kNew;
  // The cost of spilling it: its uses, weighted by block frequency, over its size plus 400. Mostly
  // from 0.001 to 10, and infinite if it cannot be spilled. A range evicts only lighter ones.
  float weight = 0;
};

// The highest priority is allocated first, and ties go to the lowest virtual register, which is
// mostly the earliest. The result is clamped to [0, 2^31], rounded to a float, and its fraction is
// dropped.
extern "C" double Priority(const LiveRange& range);

#endif  // PLUGIN_PRIORITY_POLICY_H_
