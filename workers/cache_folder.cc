#include "workers/cache_folder.h"

#include <sys/stat.h>

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "base/cancellation.h"
#include "base/digest.h"
#include "base/status_macros.h"

namespace elcano {
namespace {

fs::path LockOf(const fs::path& folder) { return folder.native() + ".lock"; }

void RemoveDaemon(const fs::path& folder) {
  if (RemoveTree(folder).ok()) RemoveTree(LockOf(folder)).IgnoreError();
}

void RemoveDeadDaemons(const fs::path& daemons) {
  std::error_code error;
  for (fs::directory_iterator it(daemons, error), end; !error && it != end; it.increment(error)) {
    // A daemon takes its lock before it makes its folder.
    if (it->path().has_extension()) continue;
    if (const auto lock = TryLock(LockOf(it->path())); lock.ok()) RemoveDaemon(it->path());
  }
}

absl::StatusOr<Descriptor> AwaitLock(const fs::path& path, const std::stop_token& stop) {
  while (true) {
    absl::StatusOr<Descriptor> lock = TryLock(path);
    if (!absl::IsUnavailable(lock.status())) return lock;
    if (!SleepUnlessStopped(absl::Milliseconds(50), stop)) return absl::CancelledError();
  }
}

}  // namespace

fs::path DefaultCacheFolder() {
  const auto variable = [](const char* name) {
    const char* const value = std::getenv(name);
    return fs::path(value == nullptr ? "" : value);
  };
  if (const fs::path tools = variable("ELCANO_TOOLS_DIR"); !tools.empty()) return tools / "worker";
  const fs::path caches = variable("XDG_CACHE_HOME");
  return (caches.empty() ? variable("HOME") / ".cache" : caches) / "elcano/worker";
}

absl::StatusOr<std::unique_ptr<CacheFolder>> CacheFolder::Open(const fs::path& root, Fetch fetch) {
  if (const absl::Status made = MakeFolders(root / "daemons"); !made.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat(made.message(), "; choose the worker's cache folder with --cache"));
  }
  const fs::path real_root = fs::canonical(root);
  // They hold the user's source.
  for (const char* part : {"daemons", "files", "setups"}) {
    RETURN_IF_ERROR(MakeFolders(real_root / part));
    chmod((real_root / part).c_str(), 0700);
  }
  RemoveDeadDaemons(real_root / "daemons");
  const fs::path own = real_root / "daemons" / RandomHex(6);
  ASSIGN_OR_RETURN(Descriptor lock, TryLock(LockOf(own)));
  RETURN_IF_ERROR(MakeFolders(own));
  return std::unique_ptr<CacheFolder>(
      new CacheFolder(real_root, own, std::move(lock), std::move(fetch)));
}

CacheFolder::CacheFolder(fs::path root, fs::path own, Descriptor lock, Fetch fetch)
    : root_(std::move(root)),
      own_(std::move(own)),
      lock_(std::move(lock)),
      fetch_(std::move(fetch)) {}

CacheFolder::~CacheFolder() { RemoveDaemon(own_); }

absl::StatusOr<std::string> CacheFolder::File(const std::string& digest,
                                              const std::stop_token& stop) const {
  if (!IsDigest(digest)) return absl::InvalidArgumentError("a file's digest is malformed");
  const fs::path path = root_ / "files" / digest;
  if (auto kept = ReadFile(path); kept.ok() && Digest(*kept) == digest) return kept;
  ASSIGN_OR_RETURN(std::string content, fetch_(digest, stop));
  if (Digest(content) != digest) return absl::DataLossError("file " + digest + " arrived damaged");
  // Readers check the digest, so a half-written file does no harm.
  RETURN_IF_ERROR(WriteFile(path, content));
  return content;
}

absl::StatusOr<CacheFolder::Setup> CacheFolder::SetUp(const std::string& key, SetupStep fill,
                                                      SetupStep inspect,
                                                      const std::stop_token& stop) const {
  if (!IsDigest(key)) return absl::InvalidArgumentError("a set-up's key is malformed");
  // Short, since conda refuses long prefixes and `#!` lines have a limit.
  const fs::path folder = root_ / "setups" / key.substr(0, 20);
  RETURN_IF_ERROR(MakeFolders(folder));
  ASSIGN_OR_RETURN(const Descriptor lock, AwaitLock(folder / "lock", stop));
  for (int number = 0;; ++number) {
    Setup setup = {.cache = folder / absl::StrCat(number)};
    const fs::path seal = setup.cache.native() + ".fingerprint";
    const absl::StatusOr<std::string> sealed = ReadFile(seal);
    const bool is_new = !sealed.ok() || !fs::is_directory(setup.cache);
    if (is_new) {
      RETURN_IF_ERROR(RemoveTree(seal));
      RETURN_IF_ERROR(RemoveTree(setup.cache));
      RETURN_IF_ERROR(MakeFolders(setup.cache));
      ASSIGN_OR_RETURN(setup.result, fill(setup.cache));
      if (setup.result.has_failure()) return setup;
    }
    ASSIGN_OR_RETURN(setup.result, inspect(setup.cache));
    const bool failed = setup.result.has_failure();
    if (is_new && !failed) RETURN_IF_ERROR(WriteFileAtomically(seal, setup.result.fingerprint()));
    if (is_new || (!failed && setup.result.fingerprint() == *sealed)) return setup;
  }
}

}  // namespace elcano
