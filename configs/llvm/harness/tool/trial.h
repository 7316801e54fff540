// The steps of a trial. Each works in the step's own folder, beside policy.so or pipeline.line.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_TOOL_TRIAL_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_TOOL_TRIAL_H_

#include "program.h"

namespace elcano {

// Runs the policy on each module N, and leaves its decisions in N.trace.
void Record(const Program& program);

// Builds the program from those traces, with no candidate code, runs it, and prints its metrics.
void Score(const Program& program);

// Fails unless a compiler that holds the policy, as a deployed one does, builds what was scored.
// A pipeline must build the same program twice.
void Verify(const Program& program);

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_TOOL_TRIAL_H_
