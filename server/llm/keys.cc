#include "server/llm/keys.h"

#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"

namespace elcano {
namespace {

constexpr const char* kVariables[] = {"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY",
                                      "GOOGLE_API_KEY", "OPENROUTER_API_KEY"};

// Local servers take any key, and users give them `none` or `EMPTY`, which ordinary text holds too.
bool IsPlaceholder(std::string_view key) { return key.size() < 8; }

}  // namespace

Keys::Keys(std::map<std::string, std::string> keys) {
  keys_.merge(keys);
  for (auto& [variable, key] : keys_) absl::StripAsciiWhitespace(&key);
}

Keys Keys::TakeFromEnvironment() {
  std::map<std::string, std::string> keys;
  for (const char* variable : kVariables) {
    char* const value = getenv(variable);
    if (value == nullptr) continue;
    keys[variable] = value;
    // /proc/PID/environ shows the memory that the process started with, whatever unsetenv does.
    explicit_bzero(value, strlen(value));
    unsetenv(variable);
  }
  return Keys(std::move(keys));
}

std::string Keys::Get(std::string_view variable) const {
  const auto found = keys_.find(std::string(variable));
  return found == keys_.end() ? "" : found->second;
}

std::optional<std::string> Keys::FindIn(std::string_view text) const {
  for (const auto& [variable, key] : keys_) {
    if (!IsPlaceholder(key) && absl::StrContains(text, key)) return variable;
  }
  return std::nullopt;
}

std::string Keys::Redact(std::string_view text) const {
  std::vector<std::pair<std::string_view, std::string_view>> replacements;
  for (const auto& [variable, key] : keys_) {
    if (!IsPlaceholder(key)) replacements.emplace_back(key, variable);
  }
  return absl::StrReplaceAll(text, replacements);
}

Keys Keys::With(const std::string& name, const std::string& secret) const {
  Keys more = *this;
  more.keys_.emplace(name, secret);
  return more;
}

}  // namespace elcano
