#include "server/program/syntax.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "server/program/lexer.h"

namespace elcano {
namespace {

using enum Syntax::Family;
using enum Syntax::Layout;

Syntax WithComments(std::string_view leader) {
  static constexpr std::pair<std::string_view, std::string_view> kBrackets[] = {
      {"<!--", "-->"}, {"(*", "*)"}, {"{-", "-}"}, {"{#", "#}"}};
  for (const auto& [open, close] : kBrackets) {
    if (leader == open) return {.comment_open = open, .comment_close = close};
  }
  if (leader == "//" || leader == "/*") {
    return {.line_comment = "//", .comment_open = "/*", .comment_close = "*/"};
  }
  if (leader == "#" || leader.empty()) return {.line_comment = "#", .quotes = "\"'"};
  return {.line_comment = std::string(leader)};
}

}  // namespace

Syntax Syntax::Of(std::string_view path, std::string_view text, std::string_view leader) {
  const std::string extension = absl::AsciiStrToLower(path.substr(path.find_last_of("./") + 1));
  const std::string_view shebang = text.starts_with("#!") ? text.substr(0, text.find('\n')) : "";
  const auto make = [](std::string_view comment, Family family, Layout layout) {
    Syntax syntax = WithComments(comment);
    syntax.family = family;
    syntax.layout = layout;
    return syntax;
  };

  if (IsOneOf(extension, "c h cc cpp cxx c++ hh hpp hxx h++ inc inl ipp tcc def cu cuh hip")) {
    return make("//", kC, kFree);
  }
  if (IsOneOf(extension, "java rs cs zig cl glsl hlsl td mlir")) return make("//", kCode, kFree);
  if (IsOneOf(extension, "go js mjs cjs jsx ts tsx kt swift")) {
    Syntax syntax = make("//", kCode, kLines);
    syntax.quotes = "\"'";
    syntax.long_quotes = {"\"\"\"", "`"};
    return syntax;
  }
  if (IsOneOf(extension, "py pyi pyw pyx bzl star") || absl::StrContains(shebang, "python")) {
    Syntax syntax = make("#", kPython, kIndentation);
    syntax.long_quotes = {"\"\"\"", "'''"};
    return syntax;
  }
  if (IsOneOf(extension, "sh bash zsh ksh") || shebang.ends_with("sh")) {
    return make("#", kShell, kLines);
  }
  if (IsOneOf(extension, "json jsonc json5")) return make(leader, kCode, kFree);
  if (IsOneOf(extension, "yaml yml toml ini cfg conf env txt flags args rsp textproto pbtxt")) {
    Syntax syntax = make(leader, kData, kIndentation);
    syntax.is_list = extension == "txt" && !absl::EndsWithIgnoreCase(path, "CMakeLists.txt");
    return syntax;
  }
  Syntax syntax = WithComments(leader);
  if (IsOneOf(extension, "lua sql")) syntax.quotes = "\"'";
  syntax.calls_by_juxtaposition = IsOneOf(extension, "hs ml fs elm");
  return syntax;
}

}  // namespace elcano
