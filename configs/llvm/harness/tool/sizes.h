// Measures a linked program, or an object.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_TOOL_SIZES_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_TOOL_SIZES_H_

#include <cstdint>
#include <map>
#include <string>

#include "system.h"

namespace elcano {

// A function's name -> its bytes, or the instructions that ran in it.
using Amounts = std::map<std::string, int64_t>;

// Without what ThinLTO adds to the name of a local function.
inline std::string FunctionName(llvm::StringRef symbol) {
  return symbol.split(".llvm.").first.str();
}

struct Sizes {
  // What the loader takes from the file.
  int64_t loaded = 0;
  int64_t text = 0;
  // Unwind and exception tables.
  int64_t unwind = 0;
  Amounts functions;
  // For an object: the base name of what it was compiled from.
  std::string source_file;
};

Sizes Measure(const fs::path& executable);

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_TOOL_SIZES_H_
