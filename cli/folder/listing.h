// Decides which files are part of an experiment, without reading them.
#ifndef ELCANO_CLI_FOLDER_LISTING_H_
#define ELCANO_CLI_FOLDER_LISTING_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/files.h"

namespace elcano {

// The most that an experiment's files may hold together. Every step gets a copy of them.
inline constexpr int64_t kMaxFolderBytes = int64_t{2} << 30;

struct ListingRequest {
  fs::path folder;
  // Name -> a folder to place under it.
  std::map<std::string, fs::path> includes;
  // As in .gitignore: one without a `/` matches a name at any depth, and one with a `/` matches
  // the path in the experiment, where `**` spans folders.
  std::vector<std::string> exclude_patterns;
  // Left out, by whatever path they are reached.
  std::vector<fs::path> excluded;
};

struct ListedFile {
  fs::path source;
  bool executable = false;
};

// Path in the experiment -> file. Follows links. Leaves out what must not travel, and what changes
// without changing any score. A broken link, a cycle or a tree past the limits is InvalidArgument.
absl::StatusOr<std::map<std::string, ListedFile>> ListFiles(const ListingRequest& request);

}  // namespace elcano

#endif  // ELCANO_CLI_FOLDER_LISTING_H_
