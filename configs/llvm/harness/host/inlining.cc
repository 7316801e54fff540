// Records and replays inlining. A trace has a character, an InlineGuard::Outcome, for each call
// that the guard leaves to the policy, in the inliner's order.

#include <optional>

#include "guarded_advisor.h"
#include "host.h"
#include "inline_policy.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#if LLVM_VERSION_MAJOR >= 22
#include "features_advisor.h"
#endif

namespace elcano {
namespace {

using Outcome = plugin::InlineGuard::Outcome;

constexpr llvm::StringLiteral kInlinerPass = "ModuleInlinerWrapperPass";

// What feedback needs to know of each decision, in the form that decisions.cc reads.
class DecisionNotes {
 public:
  void Add(llvm::CallBase& call, Outcome outcome, llvm::FunctionAnalysisManager& analyses) {
    llvm::Function& caller = *call.getCaller();
    const llvm::Function& callee = *call.getCalledFunction();
    const int caller_number = NumberOf(caller);
    const int callee_number = NumberOf(callee);
    uint64_t count = 0;
    if (caller.hasProfileData()) {
      auto& frequencies = analyses.getResult<llvm::BlockFrequencyAnalysis>(caller);
      count = frequencies.getBlockProfileCount(call.getParent()).value_or(0);
    }
    out_ << static_cast<char>(outcome) << ' ' << caller_number << ' ' << callee_number << ' '
         << callee.getInstructionCount() << ' ' << callee.getNumUses() << ' ' << count << ' '
         << LinkageOf(callee) << '\n';
  }

  llvm::StringRef text() const { return text_; }

 private:
  static const char* LinkageOf(const llvm::Function& function) {
    if (function.hasLocalLinkage()) return "local";
    if (function.hasAvailableExternallyLinkage()) return "imported";
    return function.isDiscardableIfUnused() ? "shared" : "external";
  }

  int NumberOf(const llvm::Function& function) {
    const auto [entry, is_new] = numbers_.try_emplace(function.getName(), numbers_.size());
    if (is_new) out_ << "f " << function.getName().split('\n').first << '\n';
    return entry->second;
  }

  llvm::StringMap<int> numbers_;
  std::string text_;
  llvm::raw_string_ostream out_{text_};
};

// The inlining of one module.
class Inlining {
 public:
  Inlining(Mode mode, bool resumes) : mode_(mode), skipping_(resumes && mode != Mode::kPrepare) {}

  void set_module_analyses(llvm::ModuleAnalysisManager& analyses) { module_analyses_ = &analyses; }

  bool ShouldRun(llvm::StringRef pass, const llvm::Any& unit) {
    if (pass != kInlinerPass) return !skipping_;
    skipping_ = mode_ == Mode::kPrepare;
    if (skipping_) SaveBitcode(*llvm::any_cast<const llvm::Module*>(unit));
    return !skipping_;
  }

  llvm::InlineAdvisor* MakeAdvisor(llvm::Module& module, llvm::FunctionAnalysisManager& analyses,
                                   const llvm::InlineParams& params, llvm::InlineContext context) {
    module_ = &module;
    const auto observer = [this, &analyses](llvm::CallBase& call, Outcome outcome) {
      trace_ += static_cast<char>(outcome);
      if (mode_ == Mode::kStock || mode_ == Mode::kReplay) notes_.Add(call, outcome, analyses);
    };
    const auto following = [&](plugin::GuardedAdvisor::Policy policy) {
      return new plugin::GuardedAdvisor(module, analyses, params, context, std::move(policy),
                                        observer);
    };
    if (mode_ == Mode::kStock) {
      return following([](auto& call, auto& guard) { return guard.StockInlines(call); });
    }
    if (mode_ == Mode::kReplay) {
      given_ = Read(FileOf(module, ".trace"));
      return following([this](auto&, auto&) {
        if (trace_.size() == given_.size()) Mismatch();
        return given_[trace_.size()] != static_cast<char>(Outcome::kKept);
      });
    }
    library_.emplace();
    if (auto* policy = library_->Find<decltype(ShouldInline)>("ShouldInline")) {
      return following([policy](auto& call, auto& guard) {
        return policy(call, guard.analyses(), guard.StockInlines(call));
      });
    }
#if LLVM_VERSION_MAJOR >= 22
    if (auto* policy = library_->Find<decltype(ShouldInlineCall)>("ShouldInlineCall")) {
      return new plugin::FeaturesAdvisor(module, *module_analyses_, params, context, policy,
                                         observer);
    }
#endif
    Fail("The policy defines neither ShouldInline nor, from LLVM 22, ShouldInlineCall.");
  }

  // When the inliner has ended.
  void Finish() {
    if (mode_ == Mode::kReplay && trace_ != given_) Mismatch();
    if (mode_ != Mode::kReplay) Write(FileOf(*module_, ".trace"), trace_);
    if (mode_ == Mode::kStock || mode_ == Mode::kReplay) {
      Write(FileOf(*module_, ".notes"), notes_.text());
    }
    skipping_ = mode_ == Mode::kRecord;
  }

 private:
  // The order of each value's uses steers later passes.
  static void SaveBitcode(const llvm::Module& module) {
    std::string bitcode;
    llvm::raw_string_ostream out(bitcode);
    llvm::WriteBitcodeToFile(module, out, /*ShouldPreserveUseListOrder=*/true);
    Write(FileOf(module, ".bc"), bitcode);
  }

  [[noreturn]] void Mismatch() const {
    Fail("The decisions on " + module_->getSourceFileName() + " do not fit its calls. " + kRules);
  }

  const Mode mode_;
  bool skipping_;
  llvm::Module* module_ = nullptr;
  llvm::ModuleAnalysisManager* module_analyses_ = nullptr;
  std::optional<PolicyLibrary> library_;
  std::string trace_;
  std::string given_;
  DecisionNotes notes_;
};

// lld cannot be told to generate no code, but it can be left none to generate.
struct EmptyModulePass : llvm::PassInfoMixin<EmptyModulePass> {
  static bool isRequired() { return true; }

  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager&) {
    for (llvm::Function& function : module) {
      if (function.isDeclaration()) continue;
      function.dropAllReferences();
      auto* entry = llvm::BasicBlock::Create(module.getContext(), "", &function);
      new llvm::UnreachableInst(module.getContext(), entry);
    }
    return llvm::PreservedAnalyses::none();
  }
};

// An advisor's factory is a plain function, and modules come one at a time.
std::optional<Inlining> inlining;

llvm::InlineAdvisor* MakeAdvisor(llvm::Module& module, llvm::FunctionAnalysisManager& analyses,
                                 llvm::InlineParams params, llvm::InlineContext context) {
  return inlining->MakeAdvisor(module, analyses, params, context);
}

}  // namespace

void HostInlining(llvm::PassBuilder& builder, Mode mode, bool resumes) {
  inlining.emplace(mode, resumes);
  builder.registerAnalysisRegistrationCallback([](llvm::ModuleAnalysisManager& analyses) {
    inlining->set_module_analyses(analyses);
    analyses.registerPass([] { return llvm::PluginInlineAdvisorAnalysis(MakeAdvisor); });
  });
  llvm::PassInstrumentationCallbacks& passes = *builder.getPassInstrumentationCallbacks();
  passes.registerShouldRunOptionalPassCallback(
      [](llvm::StringRef pass, const llvm::Any& unit) { return inlining->ShouldRun(pass, unit); });
  passes.registerAfterPassCallback(
      [](llvm::StringRef pass, const llvm::Any&, const llvm::PreservedAnalyses&) {
        if (pass == kInlinerPass) inlining->Finish();
      });
  if (mode == Mode::kRecord && !resumes) {
    builder.registerOptimizerEarlyEPCallback([](llvm::ModulePassManager& module_passes, auto...) {
      module_passes.addPass(EmptyModulePass());
    });
  }
}

}  // namespace elcano
