// A pass plug-in for clang that lets policy.cc order the greedy register allocator's queue.

#include "plugin_api.h"
#include "priority_channel.h"

namespace plugin {
namespace {

void Register(llvm::PassBuilder&) {
  static PriorityChannel channel(
      [](const LiveRange& range) { return ClampPriority(Priority(range)); });
}

}  // namespace
}  // namespace plugin

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "priority-policy", "1", plugin::Register};
}
