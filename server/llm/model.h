// What the coordinator needs of a language model.
#ifndef ELCANO_SERVER_LLM_MODEL_H_
#define ELCANO_SERVER_LLM_MODEL_H_

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"

namespace elcano {

struct Prompt {
  std::string system;
  std::string user;
};

// All text is valid UTF-8, and holds no key.
struct Reply {
  std::string text;
  // Why the text cannot be used: it is empty, refused or cut short, or the prompt was too long.
  // That fails one candidate, and the search goes on.
  std::string defect;
  int64_t input_tokens = 0;
  int64_t output_tokens = 0;
};

struct CallContext {
  // Ends the call, or the wait before a retry, within a second.
  std::stop_token stop;
  // Told, in one line, why a call is about to be tried again. May be empty.
  std::function<void(const std::string&)> on_retry;
};

// Thread-safe.
class Model {
 public:
  virtual ~Model() = default;

  // Blocks until there is a reply, retrying what may pass. Cancelled after a stop. Any other error
  // means that further calls are pointless until the operator acts; its message gives the
  // provider's own, without the key, and the remedy.
  virtual absl::StatusOr<Reply> Call(const Prompt& prompt, const CallContext& context) = 0;
};

}  // namespace elcano

#endif  // ELCANO_SERVER_LLM_MODEL_H_
