// A clang plug-in that records an inlining policy's decisions on one module, or replays them.
//
// With $INLINE_POLICY, it loads that library, writes the trace to $INLINE_TRACE and ends the
// compile. Without, it builds the module from that trace, and prints a line about the decisions.
// A trace is a `0` or `1` for each call that GuardedAdvisor leaves open, in the inliner's order. It
// can say nothing else, so whatever a policy does to its own process, the replay is sound.

#include <dlfcn.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <utility>

#include "guarded_advisor.h"
#include "inline_policy.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

namespace elcano {
namespace {

// LLVM's fatal errors would ask the user to report a bug in clang.
[[noreturn]] void Fail(const llvm::Twine& message) {
  llvm::errs() << message << "\n";
  std::_Exit(EXIT_FAILURE);
}

const char* PolicyPath() { return std::getenv("INLINE_POLICY"); }

llvm::StringRef TracePath() {
  const char* path = std::getenv("INLINE_TRACE");
  if (path == nullptr) Fail("INLINE_TRACE must name the trace.");
  return path;
}

class Recorder final : public GuardedAdvisor {
 public:
  using GuardedAdvisor::GuardedAdvisor;

  // LLVM drops its advisor when inlining ends, and the rest of the compile would be thrown away.
  ~Recorder() override {
    llvm::Error error = llvm::writeToOutput(TracePath(), [&](llvm::raw_ostream& out) {
      out << trace_;
      return llvm::Error::success();
    });
    if (error) Fail(llvm::toString(std::move(error)));
    std::_Exit(EXIT_SUCCESS);
  }

 private:
  using Policy = decltype(&ShouldInline);

  static Policy LoadPolicy() {
    // If the policy crashes, pages of clang's own stack would bury that fact.
    llvm::CrashRecoveryContext::Disable();
    llvm::sys::unregisterHandlers();
    void* library = dlopen(PolicyPath(), RTLD_NOW);
    void* function = library == nullptr ? nullptr : dlsym(library, "ShouldInline");
    if (function == nullptr) Fail(llvm::Twine("Cannot load the policy: ") + dlerror());
    return reinterpret_cast<Policy>(function);
  }

  bool Choose(llvm::CallBase& call, bool stock_inlines) override {
    const bool inlines = policy_(call, FAM, stock_inlines);
    trace_ += inlines ? '1' : '0';
    return inlines;
  }

  Policy policy_ = LoadPolicy();
  std::string trace_;
};

class Replayer final : public GuardedAdvisor {
 public:
  using GuardedAdvisor::GuardedAdvisor;

  ~Replayer() override {
    if (asked_ != trace_.size()) FailMismatch("more");
    llvm::outs() << llvm::formatv(
        "{0}.cc: of {1} calls, yes to {2} that stock keeps, no to {3} that it inlines",
        llvm::sys::path::stem(TracePath()), asked_, added_, dropped_);
    if (refused() > 0) llvm::outs() << ", " << refused() << " refused by the growth limit";
    llvm::outs() << ".\n";
    llvm::outs().flush();
  }

 private:
  static std::string ReadTrace() {
    const auto file = llvm::MemoryBuffer::getFile(TracePath());
    if (!file) Fail("Cannot read " + TracePath() + ": " + file.getError().message());
    const llvm::StringRef trace = (*file)->getBuffer();
    if (trace.find_first_not_of("01") != llvm::StringRef::npos) {
      Fail(TracePath() + " holds something other than decisions.");
    }
    return trace.str();
  }

  [[noreturn]] static void FailMismatch(llvm::StringRef amount) {
    Fail(TracePath() + " has " + amount +
         " decisions than the module has calls. A policy must not change the IR.");
  }

  bool Choose(llvm::CallBase& /*call*/, bool stock_inlines) override {
    if (asked_ == trace_.size()) FailMismatch("fewer");
    const bool inlines = trace_[asked_++] == '1';
    if (inlines != stock_inlines) ++(inlines ? added_ : dropped_);
    return inlines;
  }

  std::string trace_ = ReadTrace();
  size_t asked_ = 0;
  int added_ = 0;
  int dropped_ = 0;
};

llvm::InlineAdvisor* MakeAdvisor(llvm::Module& module, llvm::FunctionAnalysisManager& analyses,
                                 llvm::InlineParams params, llvm::InlineContext context) {
  if (PolicyPath() != nullptr) return new Recorder(module, analyses, params, context);
  return new Replayer(module, analyses, params, context);
}

void Register(llvm::PassBuilder& builder) {
  builder.registerAnalysisRegistrationCallback([](llvm::ModuleAnalysisManager& analyses) {
    analyses.registerPass([] { return llvm::PluginInlineAdvisorAnalysis(MakeAdvisor); });
  });
}

}  // namespace
}  // namespace elcano

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "elcano-inline", "1", elcano::Register};
}
