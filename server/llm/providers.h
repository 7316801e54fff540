// Makes a Model from the operator's flags.
#ifndef ELCANO_SERVER_LLM_PROVIDERS_H_
#define ELCANO_SERVER_LLM_PROVIDERS_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/llm/keys.h"
#include "server/llm/model.h"

namespace elcano {

struct ModelOptions {
  // PROVIDER/NAME. NAME may hold further slashes.
  std::string model;
  // Empty: the provider's own.
  std::string base_url;
};

// Makes no call. InvalidArgument names what is wrong, and the remedy.
absl::StatusOr<std::unique_ptr<Model>> CreateModel(const ModelOptions& options, const Keys& keys);

}  // namespace elcano

#endif  // ELCANO_SERVER_LLM_PROVIDERS_H_
