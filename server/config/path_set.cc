#include "server/config/path_set.h"

#include <climits>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "server/config/quoted.h"

namespace elcano {

std::optional<std::string> PathSet::Add(std::string_view path) {
  // Well below PATH_MAX, since a worker puts its own folder in front.
  constexpr size_t kMaxPathBytes = 1024;
  if (!IsInnerPath(path)) {
    return Quoted(path) + " must be a relative path inside the experiment's folder";
  }
  for (const std::string_view part : absl::StrSplit(path, '/')) {
    if (path.size() > kMaxPathBytes || part.size() > NAME_MAX) {
      return absl::StrCat(Quoted(path), " is too long: a path may have ", kMaxPathBytes,
                          " bytes, and each of its parts ", NAME_MAX);
    }
    const std::string_view prefix(path.begin(), part.end());
    const bool file = prefix.size() == path.size();
    const auto [known, added] = is_file_.emplace(prefix, file);
    if (known->second != file) return Quoted(prefix) + " is both a file and a folder";
    if (file && !added) return Quoted(path) + " is listed twice";
  }
  return std::nullopt;
}

}  // namespace elcano
