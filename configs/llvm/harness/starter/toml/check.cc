#include <set>
#include <string>

#include "settings.h"

bool CheckSettings(const toml::table& settings, std::ostream& out) {
  bool good = true;
  const auto complain = [&](const std::string& problem) {
    out << problem << "\n";
    good = false;
  };
  const int port = settings["server"]["port"].value_or(0);
  if (port < 1 || port > 65535) complain("bad port " + std::to_string(port));
  if (settings.at_path("server.timeout").value_or(0.0) <= 0) complain("bad timeout");
  std::set<std::string> paths;
  for (const toml::node& route : *settings["routes"].as_array()) {
    const auto path = route.at_path("path").value<std::string>();
    if (!path) {
      complain("a route has no path");
    } else if (!paths.insert(*path).second) {
      complain("two routes for " + *path);
    }
  }
  return good;
}
