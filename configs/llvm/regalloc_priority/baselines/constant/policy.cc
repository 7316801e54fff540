// The same priority for every live range, so that they go in the order of their virtual registers.

#include "priority_policy.h"

double Priority(const LiveRange& range) {
  // EVOLVE-BLOCK-START
  return 0;
  // EVOLVE-BLOCK-END
}
