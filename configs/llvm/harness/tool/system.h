// Files and processes. Any fault ends the tool with a message, which fails the step.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_TOOL_SYSTEM_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_TOOL_SYSTEM_H_

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "../files.h"

namespace elcano {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Words operator+(Words left, const Words& right);

// Empty if it is not set.
std::string Variable(const char* name);

// $ELCANO_CACHE.
fs::path Cache();

std::optional<std::string> ReadIfThere(const fs::path& path);
void WriteScript(const fs::path& path, llvm::StringRef commands);

// In hexadecimal.
std::string Digest(std::initializer_list<llvm::StringRef> parts);

// As a line for sh.
std::string Quoted(const Words& words);

struct Command {
  Words words;
  fs::path folder = ".";
  // As NAME=VALUE. They are added to the tool's own, unless `bare`.
  Words variables;
  bool bare = false;
  // For each of its processes. 0 is no limit.
  int cpu_limit = 0;
};

struct Exit {
  bool ok() const { return status == 0; }

  // As a shell gives it.
  int status = 0;
  std::string out;
  std::string err;
  double cpu_seconds = 0;
};

// Thread-safe.
Exit Run(const Command& command);

// If the command fails, so does the tool, with its output and its status. `what` begins a sentence.
Exit RunOrFail(const Command& command, const llvm::Twine& what);

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_TOOL_SYSTEM_H_
