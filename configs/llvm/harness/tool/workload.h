// Runs a built program: to check it, to count its instructions, or to time it.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_TOOL_WORKLOAD_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_TOOL_WORKLOAD_H_

#include <string>

#include "program.h"

namespace elcano {

struct RunOptions {
  // A folder of generated documents: `measure` or `profile`.
  std::string input = "measure";
  // The words before the program's own.
  Words wrapper;
  Words variables;
};

// Runs the check command on `executable`, in a fresh folder. Fails if it does.
Exit RunWorkload(const Program& program, const fs::path& executable,
                 const RunOptions& options = {});

// Fails unless the run printed what the stock build's did, where that is required.
void CheckOutput(const Program& program, const Exit& exit);

// Runs and checks it under cachegrind. Returns a line `COUNT NAME` for each function.
std::string CountInstructions(const Program& program, const fs::path& executable);

// The executable's CPU time over the stock build's, from runs of the two in turn. Checks each.
double TimeRatio(const Program& program, const fs::path& executable);

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_TOOL_WORKLOAD_H_
