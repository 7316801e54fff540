// The harness's plug-in for clang and lld. It records a policy's decisions on each module, or
// builds the module from such a trace. A trace can hold nothing but decisions, so whatever a policy
// does to its own process, the replay is sound.
//
// $HOST_STUDY and $HOST_MODE say what to do. A module N.bc has its trace in N.trace.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_HOST_HOST_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_HOST_HOST_H_

#include <memory>
#include <string>

#include "../files.h"
#include "../study.h"
#include "plugin_api.h"

namespace elcano {

// The file of this module that has this extension.
std::string FileOf(const llvm::Module& module, llvm::StringRef extension);

// The candidate's code, in $HOST_POLICY. Each module loads it afresh, as a compiler of its own
// would.
class PolicyLibrary {
 public:
  PolicyLibrary();

  // Null if it has no such function.
  template <typename Function>
  Function* Find(const char* name) const {
    return reinterpret_cast<Function*>(Address(name));
  }

 private:
  void* Address(const char* name) const;

  std::shared_ptr<void> handle_;
};

// Each sets up the passes of one module. With `resumes`, those before the inliner have been run.
void HostInlining(llvm::PassBuilder& builder, Mode mode, bool resumes);
void HostPriorities(llvm::PassBuilder& builder, Mode mode);

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_HOST_HOST_H_
