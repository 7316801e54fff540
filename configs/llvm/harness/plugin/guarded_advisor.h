// The rules that no inlining policy can break. LLVM's inliner does whatever its advisor says.
#ifndef PLUGIN_GUARDED_ADVISOR_H_
#define PLUGIN_GUARDED_ADVISOR_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "llvm/Analysis/InlineAdvisor.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Module.h"

namespace plugin {

// Settles the calls that must or must not be inlined, lets a policy choose for the rest, and limits
// growth. One serves one run of the inliner, so ThinLTO's threads share nothing.
class InlineGuard {
 public:
  enum class Outcome : char { kKept = '0', kInlined = '1', kTooMuchGrowth = '-' };
  // Is told what became of each call that was left to the policy.
  using Observer = std::function<void(llvm::CallBase&, Outcome)>;

  InlineGuard(llvm::Module& module, llvm::FunctionAnalysisManager& analyses,
              const llvm::InlineParams& params, llvm::InlineContext context, Observer observer)
      : analyses_(analyses),
        stock_(module, analyses, params, context),
        observer_(std::move(observer)),
        allowance_(kCopiesPerInstruction * module.getInstructionCount() + kFreeCopies) {}

  bool Decide(llvm::CallBase& call, llvm::function_ref<bool()> choose) {
    llvm::Function& callee = *call.getCalledFunction();
    if (AttributesDecide(call)) return StockInlines(call);
    const bool viable = &callee != call.getCaller() && llvm::isInlineViable(callee).isSuccess();
    // Stock can prove more: that what forbids inlining is dead code at this call.
    if (!viable && !StockInlines(call)) return false;

    Outcome outcome = Outcome::kKept;
    if (choose()) outcome = Afford(callee) ? Outcome::kInlined : Outcome::kTooMuchGrowth;
    if (observer_) observer_(call, outcome);
    return outcome == Outcome::kInlined;
  }

  bool StockInlines(llvm::CallBase& call) {
    const std::unique_ptr<llvm::InlineAdvice> advice = stock_.getAdvice(call);
    advice->recordUnattemptedInlining();
    return advice->isInliningRecommended();
  }

  llvm::FunctionAnalysisManager& analyses() { return analyses_; }

 private:
  // Without a limit on the instructions copied, recursion and deep call trees never finish.
  static constexpr int64_t kCopiesPerInstruction = 3;
  static constexpr int64_t kFreeCopies = 1000;

  // True for always_inline, noinline, a weak callee, one for another target, and the like.
  bool AttributesDecide(llvm::CallBase& call) {
    llvm::Function* callee = call.getCalledFunction();
    const auto library = [&](llvm::Function& function) -> const llvm::TargetLibraryInfo& {
      return analyses_.getResult<llvm::TargetLibraryAnalysis>(function);
    };
    auto& target = analyses_.getResult<llvm::TargetIRAnalysis>(*callee);
    return llvm::getAttributeBasedInliningDecision(call, callee, target, library).has_value();
  }

  bool Afford(const llvm::Function& callee) {
    // Such a body moves, and is not copied.
    if (callee.isDiscardableIfUnused() && callee.hasOneUse()) return true;
    const int64_t copies = callee.getInstructionCount();
    if (copies > allowance_) return false;
    allowance_ -= copies;
    return true;
  }

  llvm::FunctionAnalysisManager& analyses_;
  llvm::DefaultInlineAdvisor stock_;
  Observer observer_;
  int64_t allowance_;
};

// Follows a policy, within the guard's rules.
class GuardedAdvisor final : public llvm::InlineAdvisor {
 public:
  using Policy = std::function<bool(llvm::CallBase&, InlineGuard&)>;

  GuardedAdvisor(llvm::Module& module, llvm::FunctionAnalysisManager& analyses,
                 const llvm::InlineParams& params, llvm::InlineContext context, Policy policy,
                 InlineGuard::Observer observer = nullptr)
      : InlineAdvisor(module, analyses, context),
        guard_(module, analyses, params, context, std::move(observer)),
        policy_(std::move(policy)) {}

 private:
  std::unique_ptr<llvm::InlineAdvice> getAdviceImpl(llvm::CallBase& call) override {
    const bool inlines = guard_.Decide(call, [&] { return policy_(call, guard_); });
    return std::make_unique<llvm::InlineAdvice>(this, call, getCallerORE(call), inlines);
  }

  InlineGuard guard_;
  Policy policy_;
};

// Whether this is the small inliner that runs before a profile is taken or read. It must stay as
// it is, or the profile would not fit.
inline bool PrecedesProfile(llvm::InlineContext context) {
  return context.Pass == llvm::InlinePass::EarlyInliner;
}

}  // namespace plugin

#endif  // PLUGIN_GUARDED_ADVISOR_H_
