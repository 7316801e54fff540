// What `score` keeps across trials, in $ELCANO_SCRATCH.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_TOOL_SCRATCH_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_TOOL_SCRATCH_H_

#include <optional>
#include <string>

#include "llvm/Support/CachePruning.h"
#include "system.h"

namespace elcano {

class Scratch {
 public:
  // `key` is a digest of all that determines the content, which may vanish at any time.
  std::optional<std::string> Find(const std::string& key) const { return ReadIfThere(PathOf(key)); }
  void Keep(const std::string& key, llvm::StringRef content) const { Write(PathOf(key), content); }

  // A place for a file that is never dropped.
  fs::path Lasting(const std::string& key) const { return folder_ / key; }

  // Drops what was used longest ago.
  void Prune() const {
    llvm::CachePruningPolicy policy;
    policy.Interval = std::chrono::minutes(1);
    policy.MaxSizeBytes = uint64_t{1} << 30;
    policy.MaxSizeFiles = 4000;
    (void)llvm::pruneCache(folder_.native(), policy);
  }

 private:
  // LLVM prunes only files of such names.
  fs::path PathOf(const std::string& key) const { return folder_ / ("llvmcache-" + key); }

  fs::path folder_ = Variable("ELCANO_SCRATCH");
};

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_TOOL_SCRATCH_H_
