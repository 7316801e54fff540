// The probe: a short model-written baseline, whose constants were set by coordinate search on
// tinyxml2, jsoncpp, cJSON and zlib. It inlines when a call's part of the body that would vanish
// pays for the copy.

#include "inline_policy.h"

using namespace llvm;  // NOLINT(google-build-using-namespace): as in LLVM's own sources.

bool ShouldInline(CallBase& call, FunctionAnalysisManager& analyses, bool) {
  // EVOLVE-BLOCK-START
  Function& callee = *call.getCalledFunction();
  const int uses = callee.getNumUses();
  if (uses == 1 && callee.hasLocalLinkage()) return true;

  const std::optional<int> estimate = getInliningCostEstimate(
      call, analyses.getResult<TargetIRAnalysis>(callee),
      [&](Function& f) -> AssumptionCache& { return analyses.getResult<AssumptionAnalysis>(f); });
  if (!estimate) return false;

  const int copy = *estimate + (callee.size() > 1 ? 10 : 0);
  const bool stays = !callee.isDiscardableIfUnused() || callee.hasAvailableExternallyLinkage() ||
                     callee.hasAddressTaken();
  const int body = stays ? 0 : std::max<int>(0, copy + 30 + 5 * call.arg_size());
  return copy < body / uses;
  // EVOLVE-BLOCK-END
}
