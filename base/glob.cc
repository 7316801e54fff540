#include "base/glob.h"

#include <fnmatch.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"

namespace elcano {

bool MatchesGlob(std::string_view pattern, std::string_view path) {
  const std::vector<std::string> names = absl::StrSplit(path, '/');
  // Whether the pattern so far can match the first i names.
  std::vector<bool> reached(names.size() + 1);
  reached[0] = true;
  for (const std::string_view piece : absl::StrSplit(pattern, '/', absl::SkipEmpty())) {
    if (piece == ".") continue;
    const std::string part(piece);
    std::vector<bool> next(reached.size());
    for (size_t i = 0; i < next.size(); ++i) {
      next[i] = part == "**" ? reached[i] || (i > 0 && next[i - 1])
                             : i > 0 && reached[i - 1] &&
                                   fnmatch(part.c_str(), names[i - 1].c_str(), 0) == 0;
    }
    reached = std::move(next);
  }
  return reached.back();
}

}  // namespace elcano
