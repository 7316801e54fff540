#include "evaluator/tree.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/glob.h"
#include "base/status_macros.h"

namespace elcano {
namespace {

using Kind = Entry::Kind;

// Leaves room below PATH_MAX for the folder that it is copied into.
constexpr size_t kMaxPathBytes = 2048;

absl::Status CopyError(const fs::path& path, int error = errno) {
  return absl::ErrnoToStatus(error, absl::StrCat("cannot copy ", path.native()));
}

void NoteState(const struct stat& info, Entry& entry) {
  entry.executable = (info.st_mode & S_IXUSR) != 0;
  entry.size = S_ISREG(info.st_mode) ? info.st_size : 0;
  entry.inode = info.st_ino;
  entry.modified = info.st_mtim;
}

bool IsUnchanged(const Entry& a, const Entry& b) {
  if (a.kind != Kind::kFile || b.kind != Kind::kFile) return a.kind == b.kind;
  return a.executable == b.executable && a.size == b.size && a.inode == b.inode &&
         a.modified.tv_sec == b.modified.tv_sec && a.modified.tv_nsec == b.modified.tv_nsec;
}

absl::Status ReadInto(Tree& tree, const fs::path& path, const std::string& name,
                      size_t max_entries) {
  if (tree.size() > max_entries || name.size() > kMaxPathBytes) {
    return absl::OutOfRangeError("too many files, or too long a path");
  }
  struct stat info;
  if (lstat(path.c_str(), &info) != 0) return errno == ENOENT ? absl::OkStatus() : CopyError(path);
  Entry entry{.source = path};
  NoteState(info, entry);
  std::error_code error;
  // A step can take away its owner's right to read.
  if (S_ISREG(info.st_mode)) {
    if ((info.st_mode & S_IRUSR) == 0) chmod(path.c_str(), 0600);
  } else if (S_ISDIR(info.st_mode)) {
    if ((info.st_mode & 0500) != 0500) chmod(path.c_str(), 0700);
    entry.kind = Kind::kFolder;
    for (fs::directory_iterator it(path, error), end; !error && it != end; it.increment(error)) {
      RETURN_IF_ERROR(ReadInto(tree, it->path(), name / it->path().filename(), max_entries));
    }
  } else if (S_ISLNK(info.st_mode)) {
    entry.kind = Kind::kLink;
    entry.source = fs::read_symlink(path, error);
  } else {
    return absl::OkStatus();
  }
  if (!name.empty()) tree.emplace(name, std::move(entry));
  return error ? CopyError(path, error.value()) : absl::OkStatus();
}

absl::Status WriteEntry(Entry& entry, const fs::path& path, const timespec& time) {
  if (entry.kind == Kind::kFolder) return MakeFolders(path);
  RETURN_IF_ERROR(MakeFolders(path.parent_path()));
  if (entry.kind == Kind::kLink) {
    return symlink(entry.source.c_str(), path.c_str()) == 0 ? absl::OkStatus() : CopyError(path);
  }
  if (entry.content != nullptr) {
    RETURN_IF_ERROR(WriteFile(path, *entry.content));
  } else if (std::error_code error; !fs::copy_file(entry.source, path, error)) {
    return CopyError(entry.source, error.value());
  }
  const timespec times[] = {time, time};
  struct stat info;
  if (chmod(path.c_str(), entry.executable ? 0755 : 0644) != 0 ||
      utimensat(AT_FDCWD, path.c_str(), times, 0) != 0 || stat(path.c_str(), &info) != 0) {
    return CopyError(path);
  }
  NoteState(info, entry);
  return absl::OkStatus();
}

bool Clashes(const Tree& tree, const std::string& path, Kind kind) {
  if (tree.contains(path)) return true;
  for (size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
    const auto above = tree.find(path.substr(0, end));
    if (above != tree.end() && above->second.kind != Kind::kFolder) return true;
  }
  const auto below = tree.lower_bound(path + "/");
  return kind != Kind::kFolder && below != tree.end() && below->first.starts_with(path + "/");
}

// The file that a link leads to, by the tree's entries alone, so that it cannot lead outside.
std::optional<std::string> FileBehind(const Tree& tree, std::string path) {
  for (int hops = 0; hops < 8; ++hops) {
    const auto entry = tree.find(path);
    if (entry == tree.end() || entry->second.kind == Kind::kFolder) break;
    if (entry->second.kind == Kind::kFile) return path;
    path = (fs::path(path).parent_path() / entry->second.source).lexically_normal();
  }
  return std::nullopt;
}

bool IsLoadable(std::string_view path) {
  return std::ranges::any_of(std::initializer_list<std::string_view>{".py", ".pyc", ".pth", ".so"},
                             [&](std::string_view suffix) { return path.ends_with(suffix); });
}

}  // namespace

absl::StatusOr<Tree> ReadTree(const fs::path& folder, size_t max_entries) {
  Tree tree;
  RETURN_IF_ERROR(ReadInto(tree, folder, "", max_entries));
  return tree;
}

absl::Status WriteTree(Tree& tree, const fs::path& folder) {
  // With one time for all, `make` finds earlier outputs up to date. It lies just far enough back
  // that any write by the step changes it, though the file system's clock is coarse.
  timespec time;
  clock_gettime(CLOCK_REALTIME_COARSE, &time);
  time = time.tv_nsec > 0 ? timespec{time.tv_sec, time.tv_nsec - 1} : timespec{time.tv_sec - 1, 0};
  for (auto& [path, entry] : tree) RETURN_IF_ERROR(WriteEntry(entry, folder / path, time));
  return absl::OkStatus();
}

void AddBeneath(Tree& tree, const Tree& lower) {
  for (const auto& [path, entry] : lower) {
    if (!Clashes(tree, path, entry.kind)) tree.emplace(path, entry);
  }
}

Tree SelectOutputs(const Tree& before, const Tree& after,
                   const std::vector<std::string>& patterns) {
  Tree outputs;
  for (const auto& [path, entry] : after) {
    const auto old = before.find(path);
    if (old != before.end() && IsUnchanged(old->second, entry)) continue;
    const auto matches = [&](const std::string& pattern) { return MatchesPattern(pattern, path); };
    if (patterns.empty() || std::ranges::any_of(patterns, matches)) outputs.emplace(path, entry);
  }
  for (auto it = outputs.begin(); it != outputs.end();) {
    auto& [path, entry] = *it;
    if (entry.kind == Kind::kLink) {
      const std::optional<std::string> file = FileBehind(after, path);
      if (!file) {
        it = outputs.erase(it);
        continue;
      }
      // Asking for libfoo.so is asking for the libfoo.so.1 that it stands for.
      if (!before.contains(*file)) outputs.emplace(*file, after.at(*file));
      entry.source =
          ("/" / fs::path(*file)).lexically_relative(("/" / fs::path(path)).parent_path());
    }
    ++it;
  }
  return outputs;
}

std::vector<std::string> WithholdCode(Tree& outputs, const std::vector<std::string>& patterns) {
  std::vector<std::string> withheld;
  std::erase_if(outputs, [&](const auto& output) {
    const auto& [path, entry] = output;
    const bool is_cached = absl::StrContains("/" + path + "/", "/__pycache__/");
    if (entry.kind != Kind::kFile) return entry.kind == Kind::kLink || is_cached;
    const auto names_it = [&](const std::string& pattern) {
      return IsLoadable(pattern) && MatchesPattern(pattern, path);
    };
    if (!(is_cached || IsLoadable(path)) || std::ranges::any_of(patterns, names_it)) return false;
    withheld.push_back(path);
    return true;
  });
  return withheld;
}

bool MatchesPattern(std::string_view pattern, std::string_view path) {
  return Glob(absl::StrCat(pattern, "/**")).Matches(absl::StrSplit(path, '/'));
}

}  // namespace elcano
