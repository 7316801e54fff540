#include "server/llm/openai.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "nlohmann/json.hpp"

namespace elcano {
namespace {

using Json = nlohmann::json;

// These read whatever a server sent, and take what is missing or of another type as empty.

const Json kNull;

const Json& First(const Json& list) { return list.is_array() && !list.empty() ? list[0] : kNull; }

const Json& Member(const Json& object, const char* name) {
  const auto found = object.find(name);
  return found == object.end() ? kNull : *found;
}

std::string Text(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

int64_t Count(const Json& value) {
  return value.is_number() ? static_cast<int64_t>(std::clamp(value.get<double>(), 0.0, 1e9)) : 0;
}

// A server's words, as one short line. Cutting it first could leave half of a key unrecognised.
std::string OneLine(std::string_view text, const Keys& keys) {
  std::string line = Abridge(keys.Redact(text), 500);
  std::ranges::replace_if(line, absl::ascii_isspace, ' ');
  absl::RemoveExtraAsciiWhitespace(&line);
  if (line.ends_with('.')) line.pop_back();
  return ForTerminal(line);
}

bool HasAny(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(
      phrases, [&](std::string_view phrase) { return absl::StrContainsIgnoreCase(text, phrase); });
}

// The body decides before the status: a spent quota comes as a 429, and an overflow as a 500.
absl::StatusOr<Reply> ReadError(const HttpResponse& response, const Json& error, const Keys& keys) {
  std::string words = Text(error);
  for (const char* name : {"message", "detail"}) {
    if (words.empty()) words = Text(Member(error, name));
  }
  words = OneLine(words.empty() ? response.body : words, keys);
  const std::string labels = Text(Member(error, "code")) + " " + Text(Member(error, "type"));
  int64_t status = response.status;
  if (status / 100 == 2) {
    // Gateways send their 200 before the model has answered, and the real status in the body.
    const int64_t code = Count(Member(error, "code"));
    status = code >= 400 && code < 600 ? code : 502;
  }
  const std::string said = absl::StrCat("HTTP ", response.status, words.empty() ? "" : ": ", words);

  if (status == 402 || HasAny(labels, {"insufficient_quota", "billing"})) {
    return absl::ResourceExhaustedError(said + ". Add credit to the account, or raise its quota");
  }
  if (status == 413 ||
      HasAny(labels,
             {"context_length_exceeded", "exceed_context_size", "string_above_max_length"}) ||
      HasAny(words, {"maximum context length", "maximum model length", "exceeds the context window",
                     "available context size", "prompt is too long", "request too large",
                     "exceeds the maximum number of tokens"})) {
    return Reply{.defect = "the prompt is too long for the model: " + words};
  }
  if (HasAny(labels, {"content_filter", "content_policy_violation", "invalid_prompt"})) {
    return Reply{.defect = "the provider refused the prompt: " + words};
  }
  if (status == 401 || HasAny(labels, {"invalid_api_key", "authentication_error"})) {
    return absl::UnauthenticatedError(said + ". Set OPENAI_API_KEY to a key for this server");
  }
  if (status == 404 || status == 405 || HasAny(labels, {"model_not_found"})) {
    return absl::NotFoundError(
        said + ". Check the name in --model, and --base-url, which usually ends in /v1");
  }
  if (status == 403) {
    return absl::PermissionDeniedError(said + ". Check that OPENAI_API_KEY may use this model");
  }
  if (status == 408 || status == 409 || status == 429 || status >= 500) {
    return absl::UnavailableError(said);
  }
  if (status / 100 == 3) {
    return absl::FailedPreconditionError(absl::StrCat(
        "HTTP ", status, ". Redirects are not followed: give --base-url the final address"));
  }
  return absl::FailedPreconditionError(
      said + ". Check that --model names a model that serves chat completions");
}

std::string ContentOf(const Json& message) {
  const Json& content = Member(message, "content");
  if (!content.is_array()) return Text(content);
  std::string text;
  for (const Json& part : content) {
    if (Text(Member(part, "type")) == "text") text += Text(Member(part, "text"));
  }
  return text;
}

Reply ReadChoice(const Json& choice, const Keys& keys) {
  const Json& message = Member(choice, "message");
  const std::string finish = Text(Member(choice, "finish_reason"));
  Reply reply{.text = ToUtf8(keys.Redact(ContentOf(message)))};
  if (const std::string refusal = Text(Member(message, "refusal")); !refusal.empty()) {
    reply.defect = "the model refused: " + OneLine(refusal, keys);
  } else if (finish == "length") {
    reply.defect = "the reply was cut short at the model's limit on tokens";
  } else if (finish == "content_filter") {
    reply.defect = "the reply was cut short by the provider's content filter";
  } else if (absl::StripAsciiWhitespace(reply.text).empty()) {
    reply.defect = "the reply is empty";
  }
  return reply;
}

absl::StatusOr<Reply> ReadBody(const HttpResponse& response, const Json& body, const Keys& keys) {
  const Json& choice = First(Member(body, "choices"));
  for (const Json* error : {&Member(body, "error"), &Member(choice, "error")}) {
    if (error->is_object() || !Text(*error).empty()) return ReadError(response, *error, keys);
  }
  if (response.status / 100 != 2) return ReadError(response, body, keys);
  const std::string finish = Text(Member(choice, "finish_reason"));
  if (finish == "error" || finish == "abort") {
    return absl::UnavailableError("the server broke off its reply");
  }
  if (!Member(choice, "message").is_object() && finish != "content_filter") {
    return absl::UnavailableError("the response is not a chat completion: `" +
                                  OneLine(response.body, keys) + "`");
  }
  return ReadChoice(choice, keys);
}

}  // namespace

std::string ChatRequestBody(std::string_view model, const Prompt& prompt) {
  Json messages = Json::array();
  if (!prompt.system.empty()) messages.push_back({{"role", "system"}, {"content", prompt.system}});
  messages.push_back({{"role", "user"}, {"content", prompt.user}});
  return Json{{"model", model}, {"messages", messages}}.dump(-1, ' ', /*ensure_ascii=*/false,
                                                             Json::error_handler_t::replace);
}

absl::StatusOr<Reply> ReadChatResponse(const HttpResponse& response, const Keys& keys) {
  const Json json = Json::parse(ToUtf8(response.body), nullptr, /*allow_exceptions=*/false);
  // Google's compatible endpoint wraps its errors in an array.
  const Json& body = json.is_array() ? First(json) : json;
  absl::StatusOr<Reply> reply = ReadBody(response, body, keys);
  if (reply.ok()) {
    reply->input_tokens = Count(Member(Member(body, "usage"), "prompt_tokens"));
    reply->output_tokens = Count(Member(Member(body, "usage"), "completion_tokens"));
  }
  return reply;
}

}  // namespace elcano
