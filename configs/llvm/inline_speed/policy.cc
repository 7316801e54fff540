// An inlining policy for ThinLTO's link at -O3 with a profile, on LLVM 22's C++ API.
//
// Each file has been through the stock inliner once, when it was compiled. Now it also has the
// bodies that it imports from others, as available_externally copies, and what only it uses has
// become local. The inliner works bottom-up, so a callee is already optimised. It asks only about
// direct calls that may legally be inlined and need not be, again for the calls that inlining
// exposes. A limit on growth applies afterwards. Read the IR freely, but never change it. Keep no
// state either: once deployed, this runs on several threads.
//
// inline_policy.h brings <algorithm>, <cmath>, <optional> and LLVM's AssumptionCache,
// BlockFrequencyInfo, Dominators, InlineCost, InstIterator, Instructions, IntrinsicInst, LoopInfo,
// Module, ProfileSummaryInfo, TargetLibraryInfo, TargetTransformInfo and ValueTracking headers.

#include "inline_policy.h"

using namespace llvm;  // NOLINT(google-build-using-namespace): as in LLVM's own sources.

// LLVM's estimate of the code that inlining adds here, after simplifying with the arguments and net
// of the call itself. An instruction costs 5 and a call 25 more. The only call to a local function
// gets a bonus of 15000. Stock inlines a cold call below 45, and most others below 250; for a hot
// one it weighs the cycles saved against the size.
static std::optional<int> EstimateCost(CallBase& call, FunctionAnalysisManager& analyses) {
  const auto assumptions = [&](Function& function) -> AssumptionCache& {
    return analyses.getResult<AssumptionAnalysis>(function);
  };
  auto& target = analyses.getResult<TargetIRAnalysis>(*call.getCalledFunction());
  return getInliningCostEstimate(call, target, assumptions);
}

// `stock_inlines` is LLVM's own answer; returning it scores exactly 0.
bool ShouldInline(CallBase& call, FunctionAnalysisManager& analyses, bool stock_inlines) {
  Function& caller = *call.getCaller();
  Function& callee = *call.getCalledFunction();
  const auto* profile = analyses.getResult<ModuleAnalysisManagerFunctionProxy>(caller)
                            .getCachedResult<ProfileSummaryAnalysis>(*caller.getParent());
  const std::optional<int> estimate = EstimateCost(call, analyses);
  if (!estimate || profile == nullptr || !profile->hasProfileSummary()) return stock_inlines;

  // How often this call ran in the profile, and how often for each entry to the caller.
  auto& blocks = analyses.getResult<BlockFrequencyAnalysis>(caller);
  const double runs = blocks.getBlockProfileCount(call.getParent()).value_or(0);
  const double frequency =
      static_cast<double>(blocks.getBlockFreq(call.getParent()).getFrequency()) /
      blocks.getEntryFreq().getFrequency();
  // The sum of the whole program's counters, of which the hot ones make up 99%.
  const std::unique_ptr<ProfileSummary> summary(
      ProfileSummary::getFromMD(caller.getParent()->getProfileSummary(/*IsCS=*/false)));
  const double all_runs = std::max<uint64_t>(1, summary->getTotalCount());
  const bool is_hot = profile->isHotCount(runs);
  const bool is_last_use = callee.hasLocalLinkage() && callee.hasOneUse();

  // EVOLVE-BLOCK-START
  if (stock_inlines) return true;
  const double limit = TUNE_FLOAT(hot_limit, 0.0, 0.0, 3000.0) * is_hot;
  return *estimate > 0 && *estimate < limit;
  // EVOLVE-BLOCK-END
}
