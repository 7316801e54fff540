// A case: one program, as set-up leaves it for the trials.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_TOOL_PROGRAM_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_TOOL_PROGRAM_H_

#include <string>
#include <vector>

#include "../study.h"
#include "system.h"

namespace elcano {

// Its folder holds program.json, N.bc for each module N, the folder `stock` with that build, and
// for a recipe's program the folder `recipe`.
struct Program {
  struct Module {
    // Its flags for `clang -cc1`, without the input and the output.
    Words backend;
    // Its object's name in ThinLTO's cache, if lld gave it one.
    std::string cache_entry;
  };

  static Program Load(const fs::path& folder);
  void Save() const;

  std::string name() const { return folder.filename(); }
  fs::path stock() const { return folder / "stock"; }

  // Whether it is built on the pinned libraries, and must print what its stock build does.
  bool has_recipe() const { return fs::exists(folder / "recipe"); }

  fs::path folder;
  Study study = Study::kInlineSize;
  std::vector<Module> modules;
  // For a user's own code: what tells the linker's driver of its target and its libraries.
  Words link_flags;
  // Shell commands. Without `link` the objects are only measured.
  std::string link;
  std::string check;
  double stock_cpu_seconds = 0;
};

// Such as `3.trace`.
inline std::string ModuleFile(size_t module, const char* extension) {
  return std::to_string(module) + extension;
}

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_TOOL_PROGRAM_H_
