// A worker's files on disk. The workers of one machine share a cache folder:
//
//   files/DIGEST       what was fetched from coordinators
//   setups/KEY/N/      $ELCANO_CACHE, for one harness and one fingerprint
//   daemons/ID/        one process's builds, scratch folders and jobs, removed when it ends
#ifndef ELCANO_WORKERS_CACHE_FOLDER_H_
#define ELCANO_WORKERS_CACHE_FOLDER_H_

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/files.h"
#include "elcano/v1/job.pb.h"

namespace elcano {

// `worker` under $ELCANO_TOOLS_DIR, or else under the user's cache folder's `elcano`.
fs::path DefaultCacheFolder();

// Thread-safe.
class CacheFolder {
 public:
  using Fetch = std::function<absl::StatusOr<std::string>(const std::string& digest,
                                                          const std::stop_token& stop)>;
  // Runs a step on the folder that is to be $ELCANO_CACHE.
  using SetupStep = absl::FunctionRef<absl::StatusOr<v1::JobResult>(const fs::path& cache)>;

  struct Setup {
    fs::path cache;
    // A failure, or the cases and the fingerprint.
    v1::JobResult result;
  };

  // Also removes what dead workers left.
  static absl::StatusOr<std::unique_ptr<CacheFolder>> Open(const fs::path& root, Fetch fetch);
  ~CacheFolder();

  const fs::path& root() const { return root_; }

  absl::StatusOr<TempFolder> NewFolder() const { return TempFolder::Create(own_); }

  // Fetches it only if it is not here, or is damaged.
  absl::StatusOr<std::string> File(const std::string& digest, const std::stop_token& stop) const;

  // An earlier set-up under this key that `inspect` still finds as it was, or else a new one from
  // `fill`. Earlier ones are never changed, as other workers may be using them.
  absl::StatusOr<Setup> SetUp(const std::string& key, SetupStep fill, SetupStep inspect,
                              const std::stop_token& stop) const;

 private:
  CacheFolder(fs::path root, fs::path own, Descriptor lock, Fetch fetch);

  const fs::path root_;
  const fs::path own_;
  const Descriptor lock_;
  const Fetch fetch_;
};

}  // namespace elcano

#endif  // ELCANO_WORKERS_CACHE_FOLDER_H_
