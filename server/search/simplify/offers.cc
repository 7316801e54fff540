#include "server/search/simplify/offers.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "server/program/lines.h"

namespace elcano {
namespace {

constexpr size_t kQuotedBytes = 72;
// Few enough that a change inside a compound statement seldom changes its key.
constexpr size_t kKeyTokens = 10;

// The space and comments before the token at `i`, which may be the block's end.
std::string_view Gap(const Outline& o, size_t i) {
  return {i > o.block_begin ? o.Text(i - 1).end() : o.body.begin(),
          i < o.block_end ? o.Text(i).begin() : o.body.end()};
}

bool StartsLine(const Outline& o, size_t i) { return i == o.block_end || o.tokens[i].starts_line; }

bool HasOwnLines(const Outline& o, TokenRange range) {
  return StartsLine(o, range.begin) && StartsLine(o, range.end);
}

// With the comments after it, if it ends its line.
std::string_view WithCommentsBeside(const Outline& o, TokenRange range) {
  std::string_view text = o.Text(range.begin, range.end);
  if (!StartsLine(o, range.end)) return text;
  for (const Token& comment : Lex(Gap(o, range.end), o.syntax)) {
    if (CountLineEnds({text.end(), comment.text.begin()}) > 0) break;
    text = Spanning(text, comment.text);
  }
  return text;
}

// `text` begins with the token at `begin`.
std::string_view WithCommentsAbove(const Outline& o, size_t begin, std::string_view text) {
  const std::string_view gap = Gap(o, begin);
  const std::vector<Token> comments = Lex(gap, o.syntax);
  for (const Token& comment : comments | std::views::reverse) {
    const bool beside_code = begin > o.block_begin && CountLineEnds(Before(gap, comment.text)) == 0;
    if (beside_code || CountLineEnds({comment.text.end(), text.begin()}) > 1) break;
    text = Spanning(comment.text, text);
  }
  return text;
}

}  // namespace

std::string_view Removal(const Outline& o, size_t begin, size_t end) {
  if (!StartsLine(o, begin)) return Spanning(Gap(o, begin), o.Text(end - 1));
  if (!StartsLine(o, end)) return Spanning(o.Text(begin), Gap(o, end));
  const std::string_view body = o.body;
  const std::string_view text = WithCommentsAbove(o, begin, WithCommentsBeside(o, {begin, end}));
  size_t from = Before(body, text).find_last_not_of(" \t") + 1;
  size_t to = std::min(body.find('\n', OffsetOf(body, text) + text.size()), body.size() - 1) + 1;

  // Blank lines stay only between two statements, and do not add up.
  size_t above = 0;
  while (above + 2 <= from && body.substr(from - above - 2, 2) == "\n\n") ++above;
  const size_t below = std::min(body.find_first_not_of('\n', to), body.size()) - to;
  if (to + below == body.size() || (end < o.block_end && Nesting(o.tokens[end]) < 0)) {
    from -= above;
  } else {
    to += from == 0 || (above == 0 && o.Is(begin - 1, "{ ( :")) ? below : std::min(above, below);
  }
  return body.substr(from, to - from);
}

void Offers::Drop(Kind kind, TokenRange range) {
  if (Fits(range)) Remove(kind, range, Removal(o_, range.begin, range.end));
}

void Offers::DropLeft(Kind kind, TokenRange range) {
  if (!Fits(range)) return;
  if (HasOwnLines(o_, range)) return Drop(kind, range);
  if (range.end < o_.block_end) {
    Remove(kind, range, Spanning(o_.Text(range.begin), Gap(o_, range.end)));
  }
}

void Offers::DropRight(Kind kind, TokenRange range) {
  if (!Fits(range)) return;
  if (HasOwnLines(o_, range)) return Drop(kind, range);
  // Where lines end with their operators, so that each comment stays with its operand.
  const TokenRange line = {range.begin + 1, range.end + 1};
  if (Fits(line) && HasOwnLines(o_, line) && o_.Text(range.begin) == o_.Text(range.end)) {
    return Remove(kind, range, Removal(o_, line.begin, line.end));
  }
  Remove(kind, range, Spanning(Gap(o_, range.begin), o_.Text(range.end - 1)));
}

void Offers::DropMinuend(Kind kind, TokenRange range) {
  if (!Fits(range) || range.end + 1 >= o_.block_end) return;
  Remove(kind, range, Spanning(o_.Text(range.begin), Gap(o_, range.end + 1)), "-");
}

void Offers::Keep(Kind kind, TokenRange whole, TokenRange kept) {
  if (!Fits(whole) || !Fits(kept)) return;
  Narrow(kind, whole, kept, o_.Text(whole.begin, whole.end),
         std::string(o_.Text(kept.begin, kept.end)));
}

void Offers::Unwrap(Kind kind, TokenRange whole, TokenRange kept) {
  if (!Fits(whole) || !Fits(kept)) return;
  const std::string_view code =
      StartsLine(o_, whole.end) ? WithCommentsBeside(o_, kept) : o_.Text(kept.begin, kept.end);
  const std::string_view from = Indentation(LineBefore(o_.body, code));
  const std::string_view to = Indentation(LineBefore(o_.body, o_.Text(whole.begin)));
  const std::string lines = absl::StrCat(from, WithCommentsAbove(o_, kept.begin, code));
  Narrow(kind, whole, kept, WithCommentsBeside(o_, whole),
         ShiftLines(lines, o_.syntax, from, to).substr(to.size()));
}

void Offers::Change(Kind kind, TokenRange range, std::string text, std::string_view verb,
                    std::string_view rest) {
  if (!Fits(range)) return;
  const TokenRange around = {range.begin - std::min<size_t>(range.begin, 2), range.end + 2};
  Add({.kind = kind,
       .description = absl::StrCat(verb, " ", Quote(range), rest),
       .key = absl::StrCat(Shape(around), "to ", text),
       .size = range.end - range.begin - 1,
       .text = std::move(text)},
      o_.Text(range.begin, range.end));
}

bool Offers::Fits(TokenRange range) const {
  return o_.block_begin <= range.begin && range.begin < range.end && range.end <= o_.block_end;
}

std::string Offers::Quote(TokenRange range) const {
  std::string text;
  size_t i = range.begin;
  for (; i < range.end && text.size() < kQuotedBytes; ++i) {
    absl::StrAppend(&text, i > range.begin && o_.tokens[i].spaced ? " " : "",
                    o_.Text(i).substr(0, kQuotedBytes));
  }
  std::ranges::replace(text, '\n', ' ');
  return absl::StrCat("`", ToUtf8(text), i < range.end ? " ...`" : "`");
}

// The first tokens, with all numbers alike, so that rounding changes no key.
std::string Offers::Shape(TokenRange range) const {
  std::string shape;
  for (size_t i = range.begin; i < std::min(range.end, range.begin + kKeyTokens); ++i) {
    absl::StrAppend(&shape, o_.Is(i, Token::Kind::kNumber) ? "0" : o_.Text(i), " ");
  }
  return shape;
}

void Offers::Remove(Kind kind, TokenRange range, std::string_view part, std::string text) {
  const Statement& owner = o_.Owner(range.begin);
  const size_t size = range.end - range.begin;
  const bool obscure = size <= 2 && range.begin > owner.begin;
  Add({.kind = kind,
       .description = absl::StrCat("drop ", Quote(range),
                                   obscure ? " from " + Quote({owner.begin, owner.end}) : ""),
       .key = absl::StrCat(Shape(range), "from ", o_.Text(owner.begin)),
       .size = size,
       .text = std::move(text)},
      part);
}

void Offers::Narrow(Kind kind, TokenRange whole, TokenRange kept, std::string_view part,
                    std::string text) {
  Add({.kind = kind,
       .description = absl::StrCat("keep only ", Quote(kept), " of ", Quote(whole)),
       .key = absl::StrCat(Shape(kept), "of ", Shape(whole)),
       .size = (whole.end - whole.begin) - (kept.end - kept.begin),
       .text = std::move(text)},
      part);
}

void Offers::Add(Simplification simplification, std::string_view part) {
  absl::StrAppend(&simplification.key, " ", block_, " ", static_cast<int>(simplification.kind));
  simplification.block = block_;
  simplification.offset = OffsetOf(o_.body, part);
  simplification.length = part.size();
  list_.push_back(std::move(simplification));
}

}  // namespace elcano
