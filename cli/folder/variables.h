// An experiment's `vars`: the user's overrides, and the settings that depend on them.
#ifndef ELCANO_CLI_FOLDER_VARIABLES_H_
#define ELCANO_CLI_FOLDER_VARIABLES_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "cli/folder/config_file.h"

namespace elcano {

// Applies the KEY=VALUE `overrides`, and then the entries of `when` that match. A replaced key
// takes its lines from its entry. Errors are InvalidArgument.
absl::Status ApplyVariables(const std::vector<std::string>& overrides, ConfigFile& file);

}  // namespace elcano

#endif  // ELCANO_CLI_FOLDER_VARIABLES_H_
