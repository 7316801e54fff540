#include "cli/folder/variables.h"

#include <map>
#include <set>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "server/config/quoted.h"

namespace elcano {
namespace {

using Entry = YamlNode::Entry;
using Kind = YamlNode::Kind;

std::string Declared(const v1::ExperimentConfig& config) {
  std::set<std::string> names;
  for (const auto& [name, value] : config.vars()) names.insert(name);
  return names.empty() ? "none" : ForTerminal(absl::StrJoin(names, ", "));
}

absl::Status Override(const std::string& assignment, v1::ExperimentConfig& config) {
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    return absl::InvalidArgumentError("--var " + Quoted(assignment) + ": write KEY=VALUE");
  }
  const std::string key = assignment.substr(0, equals);
  if (!config.vars().contains(key)) {
    return absl::InvalidArgumentError(
        absl::StrCat("--var ", Quoted(key),
                     ": experiment.yaml has no such key under `vars`; it has ", Declared(config)));
  }
  (*config.mutable_vars())[key] = assignment.substr(equals + 1);
  return absl::OkStatus();
}

absl::Status Refuse(const ConfigFile& file, const Entry& entry, std::string_view message) {
  return ErrorInFile(file.name, entry.line, absl::StrCat("when: ", message));
}

absl::StatusOr<bool> Matches(const ConfigFile& file, const Entry& entry) {
  const std::string_view key = entry.key;
  const size_t equals = key.find('=');
  const std::string_view name = absl::StripAsciiWhitespace(key.substr(0, equals));
  if (equals == std::string_view::npos || name.empty()) {
    return Refuse(file, entry, Quoted(key) + " is not of the form NAME=VALUE");
  }
  const auto variable = file.config.vars().find(name);
  if (variable == file.config.vars().end()) {
    return Refuse(file, entry,
                  absl::StrCat(Quoted(name), " is not declared under `vars`, which has ",
                               Declared(file.config)));
  }
  return variable->second == absl::StripAsciiWhitespace(key.substr(equals + 1));
}

absl::StatusOr<ConfigFile> ReadSettings(const ConfigFile& file, const Entry& entry) {
  ConfigFile settings{{.name = file.name}};
  if (entry.value->kind == Kind::kNull) return settings;
  if (entry.value->kind != Kind::kMap) {
    return Refuse(file, entry, Quoted(entry.key) + " takes a map of the keys that it replaces");
  }
  for (const Entry& setting : entry.value->entries) {
    for (const std::string_view fixed : {"when", "vars", "template", "include"}) {
      if (setting.key != fixed) continue;
      return Refuse(file, setting,
                    Quoted(fixed) + " cannot depend on a variable: move it to the top level");
    }
  }
  RETURN_IF_ERROR(ReadYamlMessage(*entry.value, settings, settings.config));
  return settings;
}

void TakeKey(const std::string& key, ConfigFile& from, ConfigFile& file) {
  v1::ExperimentConfig::GetReflection()->SwapFields(
      &file.config, &from.config, {v1::ExperimentConfig::descriptor()->FindFieldByName(key)});
  const auto is_under_key = [&](const auto& line) {
    return line.first.substr(0, line.first.find_first_of(".[")) == key;
  };
  std::erase_if(file.lines, is_under_key);
  for (const auto& line : from.lines) {
    if (is_under_key(line)) file.lines.insert(line);
  }
}

absl::Status ApplyWhen(const Entry& when, ConfigFile& file) {
  if (when.value->kind != Kind::kMap && when.value->kind != Kind::kNull) {
    return Refuse(file, when, "expected a map, as in {NAME=VALUE: {KEY: ...}}");
  }
  // Key -> the entry that replaced it.
  std::map<std::string, const Entry*> replaced;
  for (const Entry& entry : when.value->entries) {
    ASSIGN_OR_RETURN(const bool matches, Matches(file, entry));
    ASSIGN_OR_RETURN(ConfigFile settings, ReadSettings(file, entry));
    if (!matches) continue;
    for (const Entry& setting : entry.value->entries) {
      if (const auto [first, added] = replaced.emplace(setting.key, &entry); !added) {
        return Refuse(file, setting,
                      absl::StrCat(Quoted(entry.key), " and ", Quoted(first->second->key),
                                   " on line ", first->second->line, " both match, and both set ",
                                   Quoted(setting.key), ": set it in only one"));
      }
      TakeKey(setting.key, settings, file);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ApplyVariables(const std::vector<std::string>& overrides, ConfigFile& file) {
  for (const std::string& assignment : overrides)
    RETURN_IF_ERROR(Override(assignment, file.config));
  return file.when ? ApplyWhen(*file.when, file) : absl::OkStatus();
}

}  // namespace elcano
