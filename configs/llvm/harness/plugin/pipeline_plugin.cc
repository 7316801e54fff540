// A pass plug-in for clang that runs the pipeline PIPELINE, a string, in place of the stock one.

#include "replace_pipeline.h"

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "pipeline", "1",
          [](llvm::PassBuilder& builder) { plugin::ReplacePipeline(builder, PIPELINE); }};
}
