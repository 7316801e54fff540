// What clang -Oz -mllvm -inline-threshold=N does, with N as the only knob.

#include "inline_policy.h"

using namespace llvm;  // NOLINT(google-build-using-namespace): as in LLVM's own sources.

bool ShouldInline(CallBase& call, FunctionAnalysisManager& analyses, bool) {
  // EVOLVE-BLOCK-START
  InlineParams params = getInlineParams(TUNE_CHOICE(threshold, 5, -5, 0, 10, 15, 25, 45, 75));
  // EVOLVE-BLOCK-END
  // The flag overrides these.
  params.OptMinSizeThreshold = params.OptSizeThreshold = params.ColdThreshold = std::nullopt;
  return static_cast<bool>(getInlineCost(
      call, params, analyses.getResult<TargetIRAnalysis>(*call.getCalledFunction()),
      [&](Function& f) -> AssumptionCache& { return analyses.getResult<AssumptionAnalysis>(f); },
      [&](Function& f) -> TargetLibraryInfo& {
        return analyses.getResult<TargetLibraryAnalysis>(f);
      },
      [&](Function& f) -> BlockFrequencyInfo& {
        return analyses.getResult<BlockFrequencyAnalysis>(f);
      }));
}
