#ifndef ELCANO_BASE_GLOB_H_
#define ELCANO_BASE_GLOB_H_

#include <string>
#include <string_view>
#include <vector>

namespace elcano {

// A pattern for relative paths. `*`, `?` and `[...]` match within one name, and `**` matches any
// number of names.
class Glob {
 public:
  explicit Glob(std::string_view pattern);

  // Takes a whole path, cut at its slashes.
  bool Matches(const std::vector<std::string>& names) const;

 private:
  std::vector<std::string> parts_;
};

}  // namespace elcano

#endif  // ELCANO_BASE_GLOB_H_
