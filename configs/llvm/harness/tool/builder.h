// Builds a program from its saved bitcode, with the real clang and lld and the host plug-in.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_TOOL_BUILDER_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_TOOL_BUILDER_H_

#include <numeric>
#include <string>
#include <vector>

#include "program.h"

namespace elcano {

// In a build's folder: the linked program, and lld's cache of ThinLTO's objects.
inline constexpr char kProgramFile[] = "program";
inline constexpr char kThinCache[] = "thinlto";

// The LLVM under study, as the sandbox sees it, and the variable that it needs.
fs::path Clang();
std::string LibraryPath();

// What the host plug-in needs.
std::string HostPlugin();
Words HostVariables(Study study, Mode mode);

// Where a module's object is, in a build's folder.
fs::path ObjectFile(const Program& program, size_t module);

inline std::vector<size_t> AllModules(const Program& program) {
  std::vector<size_t> modules(program.modules.size());
  std::iota(modules.begin(), modules.end(), 0);
  return modules;
}

// Compiles these modules, in one process if they share their flags. Unless it only records, it then
// links them with the others, whose objects must be there. Returns the CPU seconds that it took.
double Build(const Program& program, Mode mode, const fs::path& folder,
             const std::vector<size_t>& modules);

// Runs the program's link command on the folder's N.o. `flags` go to each call of $CXX.
Exit Link(const Program& program, const Words& flags, Command command);

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_TOOL_BUILDER_H_
