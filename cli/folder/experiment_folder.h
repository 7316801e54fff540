// Reads an experiment's folder into what is submitted.
#ifndef ELCANO_CLI_FOLDER_EXPERIMENT_FOLDER_H_
#define ELCANO_CLI_FOLDER_EXPERIMENT_FOLDER_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "elcano/v1/config.pb.h"

namespace elcano {

struct FolderOptions {
  // KEY=VALUE overrides of the config's `vars`.
  std::vector<std::string> vars;
  // Left out, wherever they are: the state folder and connection files.
  std::vector<fs::path> excluded;
};

struct ExperimentFolder {
  // The folder's own name.
  std::string name;
  // Passes CheckSpec, with no defaults filled in. The files are in order of path.
  v1::ExperimentSpec spec;
  // Digest -> where ReadHarnessFile finds that content.
  std::map<std::string, fs::path> sources;
};

// `path` is the folder, or its experiment.yaml. Errors are InvalidArgument, and name the file, the
// line where there is one, and the cause.
absl::StatusOr<ExperimentFolder> LoadExperimentFolder(const fs::path& path,
                                                      const FolderOptions& options);

// A file's content as steps get it: a script loses the CRLF and byte order mark that would break
// it.
absl::StatusOr<std::string> ReadHarnessFile(const fs::path& path);

// The user's versions of the template's files, from under `folder`. It is an error if it has none.
absl::StatusOr<std::vector<v1::File>> ReadTemplateFiles(const fs::path& folder,
                                                        const std::vector<std::string>& paths);

}  // namespace elcano

#endif  // ELCANO_CLI_FOLDER_EXPERIMENT_FOLDER_H_
