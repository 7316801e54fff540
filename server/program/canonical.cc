#include "server/program/canonical.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/program/knob_call.h"
#include "server/program/lexer.h"
#include "server/program/lines.h"

namespace elcano {
namespace {

std::string WithoutDefault(const Token& token, const Syntax& syntax) {
  absl::StatusOr<KnobCall> call = ParseKnobCall(token, syntax);
  if (!call.ok()) return std::string(token.text);
  call->knob.default_value = call->knob.low;
  std::ranges::sort(call->knob.literals);
  return SpellCall(*call);
}

// Tells Python's levels of indentation apart, whatever the width of each step.
class Levels {
 public:
  std::string Enter(std::string_view indentation) {
    while (!open_.empty() && !indentation.starts_with(open_.back())) open_.pop_back();
    const bool deeper = !open_.empty() && indentation != open_.back();
    // The outermost level must match the text around the block. Dedenting to a level that was
    // never open is an error, which must not be confused with its repair.
    const bool exact = open_.empty() || (deeper && !indentation.starts_with(last_));
    if (open_.empty() || deeper) open_.push_back(indentation);
    last_ = indentation;
    return absl::StrCat(open_.size(), exact ? indentation : "", ":");
  }

 private:
  std::vector<std::string_view> open_;
  std::string_view last_;
};

}  // namespace

std::string Canonicalize(std::string_view code, const Syntax& syntax) {
  const bool is_c = syntax.family == Syntax::Family::kC;
  const bool is_python = syntax.family == Syntax::Family::kPython;
  const std::vector<Token> tokens = LexCode(code, syntax);
  std::string form;
  Levels levels;
  int depth = 0;
  bool in_directive = false;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.starts_line && !(is_python && depth > 0)) {
      if (syntax.layout != Syntax::Layout::kFree || in_directive) form += '\n';
      in_directive = is_c && token.text == "#";
      if (syntax.layout == Syntax::Layout::kIndentation) {
        const std::string_view indentation = Indentation(LineBefore(code, token.text));
        absl::StrAppend(&form, is_python ? levels.Enter(indentation) : indentation);
      }
    }
    // `#define F (x)` is not `#define F(x)`.
    const bool after_macro_name = in_directive && i >= 2 && tokens[i - 2].text == "define";
    const bool joined =
        !token.spaced && (syntax.is_words() || (after_macro_name && token.text == "("));
    absl::StrAppend(&form, joined ? "" : " ",
                    token.kind == Token::Kind::kKnob ? WithoutDefault(token, syntax) : token.text);
    depth += Nesting(token);
  }
  return form;
}

}  // namespace elcano
