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
  if (!caller.getEntryCount()) return stock_inlines;

  // Constant and stack arguments let the body simplify once it is inlined.
  int constant_args = 0;
  int stack_args = 0;
  for (const Value* arg : call.args()) {
    constant_args += isa<Constant>(arg);
    stack_args += isa<AllocaInst>(getUnderlyingObject(arg));
  }

  // Keep bulky, rare paths out of hot functions, which then stay cheap to enter and to inline.
  // Small functions and imported copies have the most to lose, so be stricter in them.
  const int caller_size = caller.getInstructionCount();
  const bool keep_light =
      caller_size < 94 || caller.hasAvailableExternallyLinkage();
  const double rare = keep_light ? 0.262 : 0.02;
  const int body_size = *estimate + (is_last_use ? 15000 : 0);
  if (frequency < rare && body_size > 250 && stack_args == 0 &&
      profile->isFunctionEntryHot(&caller))
    return false;

  // Tiny callees, and those whose original may go away, cost next to no size.
  if (stock_inlines && (*estimate <= 15 || callee.hasOneUse())) return true;

  // Inlining saves the call and the callee's frame, of up to six pushes and six pops. What the
  // caller's frame lacks is only moved there, and is then paid once for each entry.
  const auto frame = [](const Function& function) {
    return std::min(12.0, function.getInstructionCount() / 4.0);
  };
  const double callee_frame = frame(callee);
  const double moved = std::max(0.0, callee_frame - frame(caller)) / std::max(1.0, frequency);
  const double overhead = 4 + callee_frame - moved;

  // The program may grow in proportion to the share of the run that is saved. The number of
  // profile counters stands in for the program's size.
  const double growth_per_instruction =
      151.67 * summary->getNumCounts() / all_runs;
  // The floor keeps calls that look free, but hardly ever run, out of line.
  const double growth = std::max(*estimate, 15);

  // Inlining every call to a local function deletes the original, so one copy is free, and all
  // of its entries pay for the others.
  const auto entries = callee.getEntryCount();
  if (entries && callee.hasLocalLinkage() && !callee.hasAddressTaken()) {
    const double extra_copies = callee.getNumUses() - 1.0;
    const double allowance = growth_per_instruction * overhead * entries->getCount();
    const double deletion_credit = 2.2;
    if (growth * extra_copies < allowance * deletion_credit) return true;
  }

  // Otherwise this call pays for its own copy. Stock's choices get credit for what it sees.
  const double saved = overhead + 4 * (constant_args + stack_args);
  const double credit = stock_inlines ? 2.0 : 1.0;
  return growth < growth_per_instruction * saved * runs * credit;
  // EVOLVE-BLOCK-END
}
