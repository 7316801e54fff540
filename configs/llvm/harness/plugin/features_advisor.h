// Has LLVM's own MLInlineAdvisor work out the features of each call, for a policy in place of a
// model.
#ifndef PLUGIN_FEATURES_ADVISOR_H_
#define PLUGIN_FEATURES_ADVISOR_H_

#include <memory>
#include <utility>
#include <vector>

#include "features_policy.h"
#include "guarded_advisor.h"
#include "llvm/Analysis/MLInlineAdvisor.h"
#include "llvm/Analysis/MLModelRunner.h"

namespace plugin {

class FeaturesAdvisor final : public llvm::MLInlineAdvisor {
 public:
  using Policy = decltype(&ShouldInlineCall);

  FeaturesAdvisor(llvm::Module& module, llvm::ModuleAnalysisManager& analyses,
                  const llvm::InlineParams& params, llvm::InlineContext context, Policy policy,
                  InlineGuard::Observer observer = nullptr)
      : MLInlineAdvisor(
            module, analyses,
            [&](const std::vector<llvm::TensorSpec>& inputs) {
              return std::make_unique<Runner>(module.getContext(), inputs, policy);
            },
            [](llvm::CallBase&) { return false; }),
        guard_(module, FAM, params, context, std::move(observer)) {}

 private:
  // LLVM writes each feature straight into its field.
  class Runner final : public llvm::MLModelRunner {
   public:
    Runner(llvm::LLVMContext& context, const std::vector<llvm::TensorSpec>& inputs, Policy policy)
        : MLModelRunner(context, Kind::Release, inputs.size()), policy_(policy) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        setUpBufferForTensor(i, inputs[i], FieldOf(inputs[i].name()));
      }
    }

   private:
    int64_t* FieldOf(llvm::StringRef feature) {
#define MATCH_FEATURE(name) \
  if (feature == #name) return &features_.name;
      CALL_FEATURES(MATCH_FEATURE)
#undef MATCH_FEATURE
      return nullptr;
    }

    void* evaluateUntyped() override {
      answer_ = policy_(features_);
      return &answer_;
    }

    Policy policy_;
    CallFeatures features_;
    int64_t answer_ = 0;
  };

  std::unique_ptr<llvm::InlineAdvice> getAdviceImpl(llvm::CallBase& call) override {
    const bool inlines = guard_.Decide(call, [&] {
      chosen_ = false;
      MLInlineAdvisor::getAdviceImpl(call)->recordUnattemptedInlining();
      return chosen_;
    });
    // This keeps the features up to date, whatever the reason for inlining.
    return getMandatoryAdvice(call, inlines);
  }

  // The guard has the last word, so the advice itself is not used.
  std::unique_ptr<llvm::MLInlineAdvice> getAdviceFromModel(
      llvm::CallBase& call, llvm::OptimizationRemarkEmitter& remarks) override {
    chosen_ = ModelRunner->evaluate<int64_t>() != 0;
    return std::make_unique<llvm::MLInlineAdvice>(this, call, remarks, false);
  }

  InlineGuard guard_;
  bool chosen_ = false;
};

}  // namespace plugin

#endif  // PLUGIN_FEATURES_ADVISOR_H_
