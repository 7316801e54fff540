// The wire format of OpenAI's chat completions, as it and compatible servers speak it. Pure.
#ifndef ELCANO_SERVER_LLM_OPENAI_H_
#define ELCANO_SERVER_LLM_OPENAI_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/llm/http.h"
#include "server/llm/keys.h"
#include "server/llm/model.h"

namespace elcano {

std::string ChatRequestBody(std::string_view model, const Prompt& prompt);

// Unavailable if trying again may help. Neither a reply nor an error holds any of `keys`.
absl::StatusOr<Reply> ReadChatResponse(const HttpResponse& response, const Keys& keys);

}  // namespace elcano

#endif  // ELCANO_SERVER_LLM_OPENAI_H_
