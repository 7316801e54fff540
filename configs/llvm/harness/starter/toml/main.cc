#include <iostream>

#include "settings.h"

constexpr char kGood[] = R"(
released = 2024-05-27T07:32:00Z
server = { port = 0x1F90, names = ["a", 'b', "\u00e7"] }
[[routes]]
path = "/"
weight = 1_000.5
[[routes]]
path = """/files"""
cached = true
)";

int main() {
  for (const char* text :
       {kGood, "server.port = -1\nroutes = [{path = '/'}, {path = '/'}, {}]", "port = = 1"}) {
    try {
      const toml::table settings = LoadSettings(text);
      if (CheckSettings(settings, std::cout)) std::cout << settings << "\n";
    } catch (const toml::parse_error& error) {
      std::cout << error << "\n";
    }
  }
}
