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
  // A corpus may have no coroutines, and so not miss these.
  const auto place = [&](llvm::StringRef name) {
    return llvm::find_if(passes, [&](auto pass) { return WithoutParameters(pass) == name; });
  };
  const bool lowers_coroutines = place("coro-early") < place("coro-split") &&
                                 place("coro-split") < place("coro-cleanup") &&
                                 place("coro-cleanup") != passes.end();
  const bool is_complete = lowers_coroutines && place("always-inline") != passes.end();
  if (!is_complete && place("default") >= place("coro-cleanup")) {
    Fail(
        "Some programs cannot be compiled without always-inline, or without coro-early, coro-split "
        "and coro-cleanup in that order. A pipeline must have them, or default<Oz>.");
  }
  return text.trim().str();
}

}  // namespace elcano
