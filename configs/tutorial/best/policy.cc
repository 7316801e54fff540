#include "harness/spill.h"

// The value with the greatest priority is spilled. A Value has:
//   age          instructions since it was last used
//   next_use     instructions until it is next used
//   uses_left    how often it will still be used
//   in_memory    whether it was stored before, and so needs no second store
//   is_constant  whether it can be remade, with no store and no load
double SpillPriority(const Value& value) {
  // EVOLVE-BLOCK-START
  double priority = value.age + 0.971 * value.next_use + 0.46 * value.next_use * value.uses_left;
  return priority;
  // EVOLVE-BLOCK-END
}
