#include "server/llm/providers.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "server/llm/http.h"
#include "server/llm/openai.h"
#include "server/llm/retry.h"

namespace elcano {
namespace {

constexpr std::string_view kOpenAi = "openai/";

absl::Status From(const Url& url, const absl::Status& status) {
  return {status.code(), ForTerminal(absl::StrCat(url.shown, ": ", status.message()))};
}

absl::StatusOr<std::unique_ptr<Model>> CreateOpenAi(const std::string& name,
                                                    const std::string& base_url, Keys keys) {
  const std::string key = keys.Get("OPENAI_API_KEY");
  if (key.empty() && base_url.empty()) {
    return absl::InvalidArgumentError(
        "OPENAI_API_KEY is not set: export it, or name a server that needs no key with --base-url");
  }
  if (!std::ranges::all_of(key, absl::ascii_isprint)) {
    return absl::InvalidArgumentError(
        "OPENAI_API_KEY holds a line break, or another character that no key has: set it again");
  }
  const absl::StatusOr<Url> url =
      JoinUrl(base_url.empty() ? "https://api.openai.com/v1" : base_url, "/chat/completions");
  if (!url.ok()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--base-url is not a URL like http://localhost:8000/v1: ", url.status().message()));
  }
  for (const std::string& secret : url->secrets) keys = keys.With("BASE_URL_SECRET", secret);
  std::vector<std::string> headers = {"Content-Type: application/json"};
  if (!key.empty()) headers.push_back("Authorization: Bearer " + key);

  return WithRetries([name, url = *url, headers, keys](const Prompt& prompt,
                                                       const std::stop_token& stop) -> Attempt {
    absl::StatusOr<HttpResponse> response =
        HttpPost({url, headers, ChatRequestBody(name, prompt)}, stop);
    if (!response.ok()) return {From(url, response.status())};
    absl::StatusOr<Reply> reply = ReadChatResponse(*response, keys);
    if (!reply.ok()) reply = From(url, reply.status());
    return {std::move(reply), std::move(response->headers)};
  });
}

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> CreateModel(const ModelOptions& options, const Keys& keys) {
  const std::string_view model = absl::StripAsciiWhitespace(options.model);
  if (model.empty() || absl::EqualsIgnoreCase(model, kOpenAi) ||
      absl::EqualsIgnoreCase(model, "openai")) {
    return absl::InvalidArgumentError("no model is named: give --model openai/NAME");
  }
  if (model.size() > 500 || ValidUtf8Prefix(model) < model.size() ||
      std::ranges::any_of(model, absl::ascii_iscntrl)) {
    return absl::InvalidArgumentError("--model must be one line of UTF-8, of at most 500 bytes");
  }
  if (!absl::StartsWithIgnoreCase(model, kOpenAi)) {
    const std::string shown = ForTerminal(keys.Redact(model));
    return absl::InvalidArgumentError(
        absl::StrCat("--model ", shown, " names no known provider. Write openai/", shown,
                     ", with --base-url for a compatible server other than OpenAI's"));
  }
  return CreateOpenAi(std::string(model.substr(kOpenAi.size())), options.base_url, keys);
}

}  // namespace elcano
