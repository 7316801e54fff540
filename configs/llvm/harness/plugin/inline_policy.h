// What an inlining policy defines, and the headers that are precompiled for it.
#ifndef PLUGIN_INLINE_POLICY_H_
#define PLUGIN_INLINE_POLICY_H_

#include <algorithm>
#include <cmath>
#include <optional>

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

// Whether to inline a direct call that may legally be inlined and need not be. `stock_inlines` is
// LLVM's own answer. Must leave the IR as it is.
extern "C" bool ShouldInline(llvm::CallBase& call, llvm::FunctionAnalysisManager& analyses,
                             bool stock_inlines);

#endif  // PLUGIN_INLINE_POLICY_H_
