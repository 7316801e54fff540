// Guesses what a key that the schema lacks was meant to be.
#ifndef ELCANO_CLI_FOLDER_UNKNOWN_KEY_H_
#define ELCANO_CLI_FOLDER_UNKNOWN_KEY_H_

#include <string>
#include <string_view>
#include <vector>

#include "google/protobuf/descriptor.h"

namespace elcano {

// The cause and the remedy, for `key` in a map that takes the keys `valid`, in a file whose top
// level is `schema`.
std::string ExplainUnknownKey(std::string_view key, const std::vector<std::string_view>& valid,
                              const google::protobuf::Descriptor& schema);

}  // namespace elcano

#endif  // ELCANO_CLI_FOLDER_UNKNOWN_KEY_H_
