// Keeps a pipeline to the passes that preserve a program's meaning. Others could shrink it by
// dropping what no check would miss, as lower-invoke drops exception handlers.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_TOOL_PASSES_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_TOOL_PASSES_H_

#include <string>

#include "llvm/ADT/StringRef.h"

namespace elcano {

// The candidate's pipeline, on one line.
inline constexpr char kPipelineFile[] = "pipeline.line";

// The text without its line end. Fails if it names a pass that harness/passes.txt does not, or
// lacks one that some programs need.
std::string CheckedPipeline(llvm::StringRef text);

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_TOOL_PASSES_H_
