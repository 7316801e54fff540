// Records and replays the register allocator's priorities. A trace has a float for each question,
// which is just what LLVM reads as answers. Any numbers give a correct program.

#include <unistd.h>

#include <fstream>
#include <optional>

#include "host.h"
#include "priority_channel.h"

namespace elcano {
namespace {

// Zeros follow a trace, as LLVM would wait for ever at the end of one that is too short.
constexpr off_t kPadding = 16 << 20;

// The channel's thread uses these only while the compiler waits for an answer.
std::optional<PolicyLibrary> priority_library;
decltype(&Priority) priority_policy = nullptr;
std::ofstream priority_trace;

float RecordPriority(const LiveRange& range) {
  const float priority = plugin::ClampPriority(priority_policy(range));
  priority_trace.write(reinterpret_cast<const char*>(&priority), sizeof priority);
  return priority;
}

void RecordPriorities(const llvm::Module& module) {
  priority_policy = priority_library.emplace().Find<decltype(Priority)>("Priority");
  if (priority_policy == nullptr) Fail("The policy does not define Priority.");
  priority_trace = std::ofstream(FileOf(module, ".trace"), std::ios::binary);
  static plugin::PriorityChannel channel(RecordPriority);
}

void ReplayPriorities(const llvm::Module& module) {
  const std::string trace = Read(FileOf(module, ".trace"));
  Write("answers.in", trace);
  unlink("answers.out");
  if (truncate("answers.in", trace.size() + kPadding) != 0 ||
      symlink("/dev/null", "answers.out") != 0) {
    Fail("Cannot write the answers.");
  }
  plugin::AskForPrioritiesAt("answers");
}

struct BeginModulePass : llvm::PassInfoMixin<BeginModulePass> {
  static bool isRequired() { return true; }

  llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager&) const {
    if (mode == Mode::kRecord || mode == Mode::kLive) RecordPriorities(module);
    if (mode == Mode::kReplay) ReplayPriorities(module);
    return llvm::PreservedAnalyses::all();
  }

  Mode mode;
};

}  // namespace

void HostPriorities(llvm::PassBuilder& builder, Mode mode) {
  // The module is already optimised.
  builder.getPassInstrumentationCallbacks()->registerShouldRunOptionalPassCallback(
      [](llvm::StringRef, const llvm::Any&) { return false; });
  builder.registerPipelineStartEPCallback(
      [mode](llvm::ModulePassManager& passes, llvm::OptimizationLevel) {
        passes.addPass(BeginModulePass{.mode = mode});
      });
}

}  // namespace elcano
