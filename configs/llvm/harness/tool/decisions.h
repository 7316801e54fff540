// The inlining decisions of one build, from the notes that the host plug-in wrote.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_TOOL_DECISIONS_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_TOOL_DECISIONS_H_

#include <cstdint>
#include <map>
#include <string>

#include "program.h"

namespace elcano {

// The calls from one function to another.
struct Calls {
  int inlined = 0;
  int kept = 0;
  // How often the kept ones ran, by the profile.
  uint64_t kept_runs = 0;
  // The callee, when the first was decided.
  int instructions = 0;
  int uses = 0;
  std::string linkage;
};

struct Decisions {
  // Empty for a study that does not inline.
  static Decisions Load(const Program& program, const fs::path& folder);

  // Caller -> callee -> calls.
  std::map<std::string, std::map<std::string, Calls>> by_caller;
  // From all callers.
  std::map<std::string, Calls> by_callee;
  int inlined = 0;
  int kept = 0;
  // Those of the kept that the policy chose, but the limit on growth refused.
  int refused = 0;
};

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_TOOL_DECISIONS_H_
