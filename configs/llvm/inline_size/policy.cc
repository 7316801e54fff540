// An inlining policy for clang -Oz, on LLVM 22's C++ API.
//
// The inliner works bottom-up, so a callee is already optimised, and it sees one source file at a
// time. It asks only about direct calls that may legally be inlined and need not be, again for the
// calls that inlining exposes: thousands of times a file. A limit on growth applies afterwards.
// Read the IR freely, but never change it: only the answers are kept.
//
// inline_policy.h brings <algorithm>, <cmath>, <optional> and LLVM's AssumptionCache,
// BlockFrequencyInfo, Dominators, InlineCost, InstIterator, Instructions, IntrinsicInst, LoopInfo,
// Module, ProfileSummaryInfo, TargetLibraryInfo, TargetTransformInfo and ValueTracking headers.

#include "inline_policy.h"

using namespace llvm;  // NOLINT(google-build-using-namespace): as in LLVM's own sources.

// LLVM's estimate of the code that inlining adds here, after simplifying with the arguments and net
// of the call itself. An instruction costs 5 and a call 25 more. The only call to a local function
// gets a bonus of 15000. Stock inlines below 5.
static std::optional<int> EstimateCost(CallBase& call, FunctionAnalysisManager& analyses) {
  const auto assumptions = [&](Function& function) -> AssumptionCache& {
    return analyses.getResult<AssumptionAnalysis>(function);
  };
  auto& target = analyses.getResult<TargetIRAnalysis>(*call.getCalledFunction());
  return getInliningCostEstimate(call, target, assumptions);
}

// `stock_inlines` is LLVM's own answer; returning it scores exactly 0.
bool ShouldInline(CallBase& call, FunctionAnalysisManager& analyses, bool stock_inlines) {
  const std::optional<int> estimate = EstimateCost(call, analyses);
  if (!estimate) return stock_inlines;

  Function& callee = *call.getCalledFunction();
  const int uses = callee.getNumUses();  // In this file, this call included.
  // A local or shared body is dropped once its last use is inlined. But a shared one (an inline
  // function or a template) stays in the program if any other file still calls it.
  const bool is_local = callee.hasLocalLinkage();
  const bool is_shared = callee.hasLinkOnceODRLinkage();
  const int constant_args = count_if(call.args(), [](Value* arg) { return isa<Constant>(arg); });
  const int stack_args = count_if(call.args(), [](Value* arg) { return isa<AllocaInst>(arg); });
  const int callee_calls = count_if(instructions(callee), [](Instruction& instruction) {
    return isa<CallBase>(instruction) && !isa<IntrinsicInst>(instruction);
  });

  // EVOLVE-BLOCK-START
  double cost = *estimate;
  cost += TUNE_INT(branch_penalty, 0, -10, 30) * (callee.size() > 1);

  // Each use gets its share of what dropping the body would save.
  const double share = std::max(0.0, *estimate + 40.0) / uses;
  double threshold = TUNE_INT(base_threshold, 5, -10, 30);
  if (is_local) threshold += TUNE_FLOAT(local_credit, 0.0, 0.0, 1.5) * share;
  if (is_shared) threshold += TUNE_FLOAT(shared_credit, 0.0, 0.0, 1.5) * share;
  return cost < threshold;
  // EVOLVE-BLOCK-END
}
