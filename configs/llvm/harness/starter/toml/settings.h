// A server's layered settings, on toml++.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_STARTER_TOML_SETTINGS_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_STARTER_TOML_SETTINGS_H_

#include <ostream>
#include <string_view>

#include "toml++/toml.h"

// The defaults, overridden by the text. Throws toml::parse_error.
toml::table LoadSettings(std::string_view text);

// Prints what is wrong with the settings, and returns whether nothing is.
bool CheckSettings(const toml::table& settings, std::ostream& out);

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_STARTER_TOML_SETTINGS_H_
