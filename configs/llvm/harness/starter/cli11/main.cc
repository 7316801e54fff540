#include <iostream>

#include "commands.h"

int main() {
  for (const char* line :
       {"-vv save a 'b c' --codec xz -l 9", "save a -c xz -l 10", "save", "-h"}) {
    CLI::App app("Backs files up", "backup");
    int verbosity = 0;
    app.add_flag("-v,--verbose", verbosity, "Say more");
    app.require_subcommand(1);
    AddSaveCommand(app);
    try {
      app.parse(line);
      std::cout << app.config_to_str();
    } catch (const CLI::ParseError& error) {
      app.exit(error, std::cout, std::cout);
    }
  }
}
