// A pass plug-in, for clang or lld, that lets policy.cc choose which calls are inlined.

#include "guarded_advisor.h"
#include "inline_policy.h"
#include "plugin_api.h"

namespace plugin {
namespace {

llvm::InlineAdvisor* MakeAdvisor(llvm::Module& module, llvm::FunctionAnalysisManager& analyses,
                                 llvm::InlineParams params, llvm::InlineContext context) {
  if (PrecedesProfile(context)) {
    return new llvm::DefaultInlineAdvisor(module, analyses, params, context);
  }
  const auto policy = [](llvm::CallBase& call, InlineGuard& guard) {
    return ShouldInline(call, guard.analyses(), guard.StockInlines(call));
  };
  return new GuardedAdvisor(module, analyses, params, context, policy);
}

void Register(llvm::PassBuilder& builder) {
  builder.registerAnalysisRegistrationCallback([](llvm::ModuleAnalysisManager& analyses) {
    analyses.registerPass([] { return llvm::PluginInlineAdvisorAnalysis(MakeAdvisor); });
  });
}

}  // namespace
}  // namespace plugin

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "inline-policy", "1", plugin::Register};
}
