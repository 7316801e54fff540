// Reads a compile_commands.json, as written for any GCC-like compiler, into flags for clang.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_TOOL_COMPILE_COMMANDS_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_TOOL_COMPILE_COMMANDS_H_

#include <string>
#include <vector>

#include "system.h"

namespace elcano {

struct Source {
  // Where the compiler runs.
  fs::path folder;
  // As the command names it, and in full.
  std::string file;
  fs::path path;
  // `c` or `c++`.
  std::string language;
  // Without the file, or anything that the harness sets itself: outputs, warnings, debug
  // information, optimisation levels, LTO, profiles and sanitizers.
  Words flags;
  // Why it is left out. Empty if it is not.
  std::string skipped;
};

// In the file's order. `pattern` is a regular expression that a path must hold, or empty.
std::vector<Source> ReadCompileCommands(const fs::path& path, const std::string& pattern);

// Those of a source's flags that its link needs too.
Words ToolchainFlags(const Words& flags);

// Takes out of `flags`, and returns, those that clang has rejected with these errors.
Words DropRejectedFlags(Words& flags, llvm::StringRef errors);

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_TOOL_COMPILE_COMMANDS_H_
