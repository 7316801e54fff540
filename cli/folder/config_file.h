// Turns YAML, such as experiment.yaml, into a message, by the proto's own description of its
// fields.
#ifndef ELCANO_CLI_FOLDER_CONFIG_FILE_H_
#define ELCANO_CLI_FOLDER_CONFIG_FILE_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "cli/folder/yaml_tree.h"
#include "elcano/v1/config.pb.h"

namespace elcano {

// Where in a file each field was written.
struct FieldLines {
  // InvalidArgument, as `FILE:LINE: FIELD: MESSAGE`. `field` is spelled as in ConfigError. If it
  // was not written, the line is that of the closest map around it that was.
  absl::Status Error(std::string_view field, std::string_view message) const;

  std::string name;
  // Field -> line.
  std::map<std::string, int, std::less<>> lines;
};

// Fills `message` and `file.lines`.
absl::Status ReadYamlMessage(const YamlNode& root, FieldLines& file,
                             google::protobuf::Message& message);

struct ConfigFile : FieldLines {
  // As written, but for `when`. CheckConfig has not seen it.
  v1::ExperimentConfig config;
  std::optional<YamlNode::Entry> when;
};

// `name` is what errors call the file.
absl::StatusOr<ConfigFile> ParseConfigFile(std::string_view bytes, std::string_view name);

}  // namespace elcano

#endif  // ELCANO_CLI_FOLDER_CONFIG_FILE_H_
