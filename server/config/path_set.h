#ifndef ELCANO_SERVER_CONFIG_PATH_SET_H_
#define ELCANO_SERVER_CONFIG_PATH_SET_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace elcano {

// Paths that can all be files under one folder.
class PathSet {
 public:
  // Why the path cannot join the others, if it cannot. It must outlive the set.
  std::optional<std::string> Add(std::string_view path);

 private:
  std::map<std::string_view, bool> is_file_;
};

}  // namespace elcano

#endif  // ELCANO_SERVER_CONFIG_PATH_SET_H_
