// Starts a step's first process.
#ifndef ELCANO_EVALUATOR_WARDEN_LAUNCH_H_
#define ELCANO_EVALUATOR_WARDEN_LAUNCH_H_

#include <sys/types.h>

#include "evaluator/warden/protocol.h"

namespace elcano::warden {

struct Launched {
  pid_t pid = -1;
  // The broker's descriptor, or -1.
  int listener = -1;
};

// For a sandboxed step, the warden gives up its own capabilities too, so that what it does on the
// step's behalf has no more power than the step. Ends the warden on failure.
Launched Launch(const Order& order);

}  // namespace elcano::warden

#endif  // ELCANO_EVALUATOR_WARDEN_LAUNCH_H_
