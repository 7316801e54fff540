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
  // At an exponent of 1 this is the range's uses, weighted by block frequency.
  const double cost = (size + 400) * std::pow(weight, 1.193);
  const auto rank = [](double c) { return 1e4 * std::log2(1 + c); };  // Below 1e6.

  // Ranges that have failed to get a register go last, and compete by cost for what is left.
  if (range.stage == kSplit) return rank(cost);
  // That includes the remainder of a split. It is expected to live on the stack, so it should not
  // fill gaps that a costlier range could be split into.
  if (range.stage == kSpill && size > 692.0)
    return rank(cost * 1.303);

  // LLVM scales the weight of a range with a copy hint by 1.01. Static block frequencies are often
  // multiples of 1/512, so a range is likely hinted if undoing that factor leaves such a multiple.
  const double uses = (size + 400) * weight / 1.01;
  const bool hinted = weight < 1 && std::abs(std::remainder(512 * uses, 1.0)) < 0.009;
  // Long ranges go first, the costliest first. A hint counts as about 66 times the cost.
  if (size > 1100) return 2e6 + rank(cost) + (hinted ? rank(65) : 0);

  // Modulo 4, slot indexes are 2 at defs and uses and 0 at block boundaries, so this shows a
  // segment that ends on a boundary.
  const bool spans_blocks = range.size % 4 == 2 && size > 120;
  // Hinted and block-spanning ranges come next, the largest first. The rest tie, and so go roughly
  // in instruction order.
  return (hinted || spans_blocks) ? 1e6 + size : 1e6;
  // EVOLVE-BLOCK-END
}
