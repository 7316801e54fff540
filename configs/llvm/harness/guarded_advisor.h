// The rules that no inlining policy can break. LLVM's inliner does whatever its advisor says.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_GUARDED_ADVISOR_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_GUARDED_ADVISOR_H_

#include <cstdint>
#include <memory>

#include "llvm/Analysis/InlineAdvisor.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Module.h"

namespace elcano {

// Settles the calls that must or must not be inlined, asks Choose about the rest, and limits
// growth.
class GuardedAdvisor : public llvm::InlineAdvisor {
 public:
  GuardedAdvisor(llvm::Module& module, llvm::FunctionAnalysisManager& analyses,
                 const llvm::InlineParams& params, llvm::InlineContext context)
      : InlineAdvisor(module, analyses, context),
        stock_(module, analyses, params, context),
        allowance_(kCopiesPerInstruction * module.getInstructionCount() + kFreeCopies) {}

 protected:
  virtual bool Choose(llvm::CallBase& call, bool stock_inlines) = 0;

  // The calls that were chosen, but would have passed the growth limit.
  int refused() const { return refused_; }

 private:
  // Without a limit on the instructions copied, recursion and deep call trees never finish.
  static constexpr int64_t kCopiesPerInstruction = 3;
  static constexpr int64_t kFreeCopies = 1000;

  std::unique_ptr<llvm::InlineAdvice> getAdviceImpl(llvm::CallBase& call) final {
    return std::make_unique<llvm::InlineAdvice>(this, call, getCallerORE(call), Decide(call));
  }

  bool Decide(llvm::CallBase& call) {
    llvm::Function& callee = *call.getCalledFunction();
    const bool stock_inlines = AskStock(call);
    if (AttributesDecide(call)) return stock_inlines;
    // Stock can prove more: that what forbids inlining is dead code at this call.
    const bool legal =
        stock_inlines || (&callee != call.getCaller() && llvm::isInlineViable(callee).isSuccess());
    return legal && Choose(call, stock_inlines) && Afford(callee);
  }

  bool AskStock(llvm::CallBase& call) {
    const std::unique_ptr<llvm::InlineAdvice> advice = stock_.getAdvice(call);
    advice->recordUnattemptedInlining();
    return advice->isInliningRecommended();
  }

  // True for always_inline, noinline, a weak callee, one for another target, and the like.
  bool AttributesDecide(llvm::CallBase& call) {
    llvm::Function* callee = call.getCalledFunction();
    const auto library = [&](llvm::Function& function) -> const llvm::TargetLibraryInfo& {
      return FAM.getResult<llvm::TargetLibraryAnalysis>(function);
    };
    auto& target = FAM.getResult<llvm::TargetIRAnalysis>(*callee);
    return llvm::getAttributeBasedInliningDecision(call, callee, target, library).has_value();
  }

  bool Afford(const llvm::Function& callee) {
    // Such a body moves, and is not copied.
    if (callee.isDiscardableIfUnused() && callee.hasOneUse()) return true;
    const int64_t copies = callee.getInstructionCount();
    if (copies > allowance_) {
      ++refused_;
      return false;
    }
    allowance_ -= copies;
    return true;
  }

  llvm::DefaultInlineAdvisor stock_;
  int64_t allowance_;
  int refused_ = 0;
};

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_GUARDED_ADVISOR_H_
