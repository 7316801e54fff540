#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "commands.h"

struct SaveOptions {
  std::vector<std::string> paths;
  std::string codec = "zstd";
  int level = 3;
};

void AddSaveCommand(CLI::App& app) {
  const auto options = std::make_shared<SaveOptions>();
  CLI::App* save = app.add_subcommand("save", "Save files");
  save->add_option("paths", options->paths, "What to save")->required();
  CLI::Option* codec = save->add_option("-c,--codec", options->codec, "How to compress");
  save->add_option("-l,--level", options->level, "How hard")->check(CLI::Range(1, 9))->needs(codec);
  save->callback([options] {
    for (const std::string& path : options->paths) {
      std::cout << path << ": " << options->codec << " " << options->level << "\n";
    }
  });
}
