// The files that go into a step's copy of the folder, and those that come out of it.
#ifndef ELCANO_EVALUATOR_TREE_H_
#define ELCANO_EVALUATOR_TREE_H_

#include <cstdint>
#include <ctime>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/files.h"

namespace elcano {

// The most files, folders and links that a step may hand on.
inline constexpr size_t kMaxOutputs = 100'000;

struct Entry {
  enum class Kind { kFile, kFolder, kLink };

  Kind kind = Kind::kFile;
  // For a file, where to copy it from, unless it has `content`. For a link, its target.
  std::string source;
  const std::string* content = nullptr;
  bool executable = false;
  int64_t size = 0;
  // With the size, these tell whether a step has changed a file.
  uint64_t inode = 0;
  timespec modified = {};
};

// By relative path. The folders above an entry need no entries of their own.
using Tree = std::map<std::string, Entry>;

// Lists a folder that no process is changing, without following links, and leaves out special
// files. OutOfRange if it has more than `max_entries`, or a path that is too long to copy.
absl::StatusOr<Tree> ReadTree(const fs::path& folder, size_t max_entries = SIZE_MAX);

// Creates the entries in an empty folder, and notes in each what it is there.
absl::Status WriteTree(Tree& tree, const fs::path& folder);

// Adds the entries of `lower` that clash with none of `tree`.
void AddBeneath(Tree& tree, const Tree& lower);

// What a step that turned `before` into `after` hands on: its new and changed entries, or with
// `patterns` those of them that match. Of links, only those to a file in `after` are kept. They
// then lead straight to it, and bring it along.
Tree SelectOutputs(const Tree& before, const Tree& after, const std::vector<std::string>& patterns);

// Removes links, and files that an interpreter would load just because they are there, unless a
// pattern asks for them by their suffix. Returns the paths of those files.
std::vector<std::string> WithholdCode(Tree& outputs, const std::vector<std::string>& patterns);

// As in a shell, where `**` also spans folders. A pattern for a folder matches what it holds.
bool MatchesPattern(std::string_view pattern, std::string_view path);

}  // namespace elcano

#endif  // ELCANO_EVALUATOR_TREE_H_
