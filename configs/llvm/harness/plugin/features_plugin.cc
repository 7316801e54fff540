// A pass plug-in for clang that lets policy.cc choose, from MLGO's features, which calls are
// inlined.

#include "features_advisor.h"
#include "plugin_api.h"

namespace plugin {
namespace {

// LLVM does not hand it to MakeAdvisor. Each of ThinLTO's threads has its own.
thread_local llvm::ModuleAnalysisManager* module_analyses = nullptr;

llvm::InlineAdvisor* MakeAdvisor(llvm::Module& module, llvm::FunctionAnalysisManager& analyses,
                                 llvm::InlineParams params, llvm::InlineContext context) {
  if (PrecedesProfile(context)) {
    return new llvm::DefaultInlineAdvisor(module, analyses, params, context);
  }
  return new FeaturesAdvisor(module, *module_analyses, params, context, ShouldInlineCall);
}

void Register(llvm::PassBuilder& builder) {
  builder.registerAnalysisRegistrationCallback([](llvm::ModuleAnalysisManager& analyses) {
    module_analyses = &analyses;
    analyses.registerPass([] { return llvm::PluginInlineAdvisorAnalysis(MakeAdvisor); });
  });
}

}  // namespace
}  // namespace plugin

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "features-policy", "1", plugin::Register};
}
