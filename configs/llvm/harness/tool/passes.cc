#include "passes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "system.h"

namespace elcano {
namespace {

// It travels in a variable.
constexpr size_t kMaxPipelineBytes = 100'000;

llvm::StringRef WithoutParameters(llvm::StringRef pass) { return pass.split('<').first; }

}  // namespace

std::string CheckedPipeline(llvm::StringRef text) {
  if (text.size() > kMaxPipelineBytes) Fail("The pipeline is longer than 100,000 bytes.");
  const std::string list = Read("harness/passes.txt");
  llvm::StringSet<> allowed;
  for (const llvm::StringRef line : llvm::split(list, '\n')) {
    llvm::SmallVector<llvm::StringRef> passes;
    llvm::SplitString(line.split('#').first, passes);
    for (const llvm::StringRef pass : passes) allowed.insert(WithoutParameters(pass));
  }
  // LLVM cuts the text at these too, even within a pass's parameters.
  llvm::SmallVector<llvm::StringRef> passes;
  llvm::SplitString(text.trim(), passes, ",()");
  for (const llvm::StringRef pass : passes) {
    if (!allowed.contains(WithoutParameters(pass))) {
      Fail("`" + pass + "` is not one of the passes in harness/passes.txt.");
    }
  }
  return text.trim().str();
}

}  // namespace elcano
