#include "settings.h"

static void Merge(const toml::table& from, toml::table& into) {
  for (const auto& [key, node] : from) {
    toml::table* section = into[key].as_table();
    if (section != nullptr && node.is_table()) {
      Merge(*node.as_table(), *section);
    } else {
      into.insert_or_assign(key, node);
    }
  }
}

toml::table LoadSettings(std::string_view text) {
  toml::table settings{{"server", toml::table{{"port", 80}, {"timeout", 2.5}}},
                       {"routes", toml::array{}}};
  Merge(toml::parse(text), settings);
  return settings;
}
