#include "harness/spill.h"

// The value with the greatest priority is spilled. A Value has:
//   age          instructions since it was last used
//   next_use     instructions until it is next used
//   uses_left    how often it will still be used
//   in_memory    whether it was stored before, and so needs no second store
//   is_constant  whether it can be remade, with no store and no load
double SpillPriority(const Value& value) {
  // EVOLVE-BLOCK-START
  double priority = value.age + TUNE_FLOAT(lookahead, 0.0, 0.0, 1.0) * value.next_use;
  if (value.in_memory) priority += TUNE_INT(stored_bonus, 0, 0, 30);
  if (value.uses_left > 4) priority -= 2;
  return priority;
  // EVOLVE-BLOCK-END
}
