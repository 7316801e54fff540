#ifndef ELCANO_BASE_GLOB_H_
#define ELCANO_BASE_GLOB_H_

#include <string_view>

namespace elcano {

// Whether the pattern matches the whole of a relative path. `*`, `?` and `[...]` match within one
// name, and `**` matches any number of names.
bool MatchesGlob(std::string_view pattern, std::string_view path);

}  // namespace elcano

#endif  // ELCANO_BASE_GLOB_H_
