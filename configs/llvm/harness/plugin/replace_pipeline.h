// Runs a pipeline, given as text, in place of clang's own. A plug-in can only add passes, so the
// stock ones are skipped as they come. A few that cannot be skipped still run afterwards, and find
// nothing to do.
#ifndef PLUGIN_REPLACE_PIPELINE_H_
#define PLUGIN_REPLACE_PIPELINE_H_

#include <memory>
#include <string>
#include <utility>

#include "llvm/Support/ErrorHandling.h"
#include "plugin_api.h"

namespace plugin {

class ReplacementPass : public llvm::PassInfoMixin<ReplacementPass> {
 public:
  ReplacementPass(llvm::ModulePassManager passes, std::shared_ptr<bool> inside)
      : passes_(std::move(passes)), inside_(std::move(inside)) {}

  static bool isRequired() { return true; }

  llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& analyses) {
    *inside_ = true;
    llvm::PreservedAnalyses preserved = passes_.run(module, analyses);
    *inside_ = false;
    return preserved;
  }

 private:
  llvm::ModulePassManager passes_;
  std::shared_ptr<bool> inside_;
};

inline void ReplacePipeline(llvm::PassBuilder& builder, const std::string& text) {
  const auto inside = std::make_shared<bool>(false);
  builder.getPassInstrumentationCallbacks()->registerShouldRunOptionalPassCallback(
      [inside](llvm::StringRef, const llvm::Any&) { return *inside; });
  builder.registerPipelineStartEPCallback(
      [&builder, text, inside](llvm::ModulePassManager& stock, llvm::OptimizationLevel) {
        // A `default<Oz>` in the text calls back here as it is parsed.
        if (std::exchange(*inside, true)) return;
        llvm::ModulePassManager passes;
        if (llvm::Error error = builder.parsePassPipeline(passes, text)) {
          llvm::report_fatal_error(std::move(error), /*gen_crash_diag=*/false);
        }
        *inside = false;
        stock.addPass(ReplacementPass(std::move(passes), inside));
      });
}

}  // namespace plugin

#endif  // PLUGIN_REPLACE_PIPELINE_H_
