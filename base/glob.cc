#include "base/glob.h"

#include <fnmatch.h>

#include <algorithm>

#include "absl/strings/str_split.h"

namespace elcano {

Glob::Glob(std::string_view pattern) : parts_(absl::StrSplit(pattern, '/', absl::SkipEmpty())) {
  std::erase(parts_, ".");
}

bool Glob::Matches(const std::vector<std::string>& names) const {
  auto part = parts_.begin();
  // After a mismatch, the latest `**` takes one more name.
  auto after_stars = part;
  auto untaken = names.begin();
  for (auto name = names.begin(); name != names.end();) {
    if (part != parts_.end() && *part == "**") {
      after_stars = ++part;
      untaken = name;
    } else if (part != parts_.end() && fnmatch(part->c_str(), name->c_str(), 0) == 0) {
      ++part;
      ++name;
    } else if (after_stars != parts_.begin()) {
      part = after_stars;
      name = ++untaken;
    } else {
      return false;
    }
  }
  return std::all_of(part, parts_.end(), [](const std::string& rest) { return rest == "**"; });
}

}  // namespace elcano
