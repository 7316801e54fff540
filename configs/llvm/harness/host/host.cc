#include "host.h"

#include <dlfcn.h>

#include <cstdlib>

#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "replace_pipeline.h"

namespace elcano {
namespace {

const char* Setting(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) Fail(llvm::Twine(name) + " is not set.");
  return value;
}

void Register(llvm::PassBuilder& builder) {
  const auto mode = static_cast<Mode>(std::stoi(Setting("HOST_MODE")));
  switch (static_cast<Study>(std::stoi(Setting("HOST_STUDY")))) {
    case Study::kInlineSize:
      return HostInlining(builder, mode, /*resumes=*/true);
    case Study::kInlineSpeed:
      return HostInlining(builder, mode, /*resumes=*/false);
    case Study::kPriority:
      return HostPriorities(builder, mode);
    case Study::kPipeline:
      if (mode == Mode::kReplay) plugin::ReplacePipeline(builder, Setting("HOST_PIPELINE"));
  }
}

}  // namespace

std::string FileOf(const llvm::Module& module, llvm::StringRef extension) {
  // A module that comes from source has the name of that.
  if (const char* stem = std::getenv("HOST_STEM")) return (stem + extension).str();
  return (llvm::sys::path::stem(module.getModuleIdentifier()) + extension).str();
}

PolicyLibrary::PolicyLibrary() {
  // If the policy crashes, pages of clang's own stack would bury that fact.
  llvm::CrashRecoveryContext::Disable();
  llvm::sys::unregisterHandlers();
  void* handle = dlopen(Setting("HOST_POLICY"), RTLD_NOW);
  if (handle == nullptr) Fail(llvm::Twine("Cannot load the policy: ") + dlerror());
  handle_.reset(handle, dlclose);
}

void* PolicyLibrary::Address(const char* name) const { return dlsym(handle_.get(), name); }

}  // namespace elcano

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "elcano-host", "1", elcano::Register};
}
