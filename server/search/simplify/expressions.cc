// The simplifications of sums, products and conditions.

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "server/search/mutations/expression.h"
#include "server/search/mutations/uses.h"
#include "server/search/simplify/constants.h"
#include "server/search/simplify/offers.h"

namespace elcano {
namespace {

using enum Simplification::Kind;

constexpr std::string_view kLogical = "&& || and or";
constexpr std::string_view kDivisions = "/ // % /=";

// The operands of the operator at `i`, which reach over the operators `over`.
TokenRange Left(const Outline& o, size_t i, std::string_view over = "") {
  size_t begin = OperandBegin(o, i, Reach::kComparison);
  while (begin > o.Owner(i).begin && o.Is(begin - 1, over)) {
    begin = OperandBegin(o, begin - 1, Reach::kComparison);
  }
  return {begin, i};
}

TokenRange Right(const Outline& o, size_t i, std::string_view over = "") {
  size_t end = OperandEnd(o, i, Reach::kComparison);
  while (end < o.Owner(i).end && o.Is(end, over)) end = OperandEnd(o, end, Reach::kComparison);
  return {i + 1, end};
}

void OfferOperands(const Outline& o, size_t i, Offers& offers) {
  const bool is_or = o.Is(i, "|| or");
  const TokenRange left = Left(o, i, is_or ? "&& and" : "");
  const TokenRange right = Right(o, i, is_or ? "&& and" : "");
  const auto kind = [&](TokenRange dropped, TokenRange other) -> std::optional<Offers::Kind> {
    // As `true` does for `||`, a constant decides the whole, or else nothing.
    if (const auto value = ConstantIn(o, other); value && (*value != 0) == is_or) return kTidy;
    if (const auto value = ConstantIn(o, dropped)) {
      return (*value != 0) == is_or ? std::nullopt : std::optional(kTidy);
    }
    return IsSafeguard(o, dropped) ? std::nullopt : std::optional(kOperand);
  };
  // In a chain, all but the first are the right operand of the operator before.
  const bool first = o.Text(left.begin - 1) != o.Text(i);
  if (const auto k = kind(left, right); k && (first || k == kTidy)) {
    offers.DropLeft(*k, {left.begin, i + 1});
  }
  if (const auto k = kind(right, left)) offers.DropRight(*k, {i, right.end});
}

// `c ? a : b`, or Python's `a if c else b`.
void OfferAlternatives(const Outline& o, size_t i, Offers& offers) {
  const TokenRange first = Left(o, i, kLogical);
  const TokenRange second = Right(o, i, kLogical);
  if (!o.Is(second.end, o.is_python() ? "else" : ":") || second.end >= o.Owner(i).end ||
      o.Is(first.begin - 1, "?")) {
    return;
  }
  const TokenRange otherwise = Right(o, second.end, o.is_python() ? "and or if else" : "&& || ? :");
  const TokenRange whole = {first.begin, otherwise.end};
  const TokenRange condition = o.is_python() ? second : first;
  const TokenRange then = o.is_python() ? first : second;
  if (const std::optional<double> value = ConstantIn(o, condition)) {
    return offers.Keep(kTidy, whole, *value != 0 ? then : otherwise);
  }
  if (IsSafeguard(o, condition)) return;
  offers.Keep(kOperand, whole, then);
  offers.Keep(kOperand, whole, otherwise);
}

// The end of the product that begins at `begin`, within `limit`.
size_t TermEnd(const Outline& o, size_t begin, size_t limit) {
  while (begin < limit && !(o.Is(begin, "+ - << >> & | ^") && IsBinary(o, begin))) {
    begin = o.Skip(begin);
  }
  return std::min(begin, limit);
}

// Absent if none of its factors is a constant.
std::optional<Offers::Kind> KindOfTerm(const Outline& o, TokenRange term) {
  std::optional<Offers::Kind> kind;
  for (size_t i = term.begin; i < term.end; i = o.Skip(i)) {
    const bool argument = o.Is(i, "(") && i > term.begin && o.EndsOperand(i - 1);
    const std::optional<double> value = argument ? std::nullopt : ConstantIn(o, {i, o.Skip(i)});
    if (value == 0 && !o.Is(i - 1, "**")) return kTidy;
    if (value) kind = kTerm;
  }
  return kind;
}

void OfferTerms(const Outline& o, size_t i, Offers& offers) {
  const TokenRange sum = {OperandBegin(o, i, Reach::kSum), OperandEnd(o, i, Reach::kSum)};
  // As in `x / (n + 1)`, a constant may be what keeps the sum from 0.
  const bool divides = o.Is(sum.begin - 1, "(") &&
                       (o.Is(sum.begin - 2, kDivisions) || o.Is(sum.begin - 2, "log log2 log10"));
  const auto kind = [&](TokenRange term) {
    return divides && ConstantIn(o, term) ? std::nullopt : KindOfTerm(o, term);
  };
  const TokenRange right = {i + 1, TermEnd(o, i + 1, sum.end)};
  if (const auto k = kind(right)) offers.DropRight(*k, {i, right.end});
  if (TermEnd(o, sum.begin, i) < i || o.IsKeyword(sum.begin) || o.IsFrozen(sum.begin)) return;
  const auto k = kind({sum.begin, i});
  if (k && o.Is(i, "+")) offers.DropLeft(*k, {sum.begin, i + 1});
  if (k && o.Is(i, "-")) offers.DropMinuend(*k, {sum.begin, i});
}

// `a + -b` is `a - b`, and `a -= -b` is `a += b`.
void OfferSign(const Outline& o, size_t i, Offers& offers) {
  const size_t end = TermEnd(o, i + 1, OperandEnd(o, i, Reach::kSum));
  if (o.tokens[i + 1].starts_line ||
      (o.Is(i, "+= -=") && end < o.Owner(i).end && !o.Is(end, ";"))) {
    return;
  }
  const std::string opposite = absl::StrCat(o.Is(i, "+ +=") ? "-" : "+", o.Text(i).substr(1));
  offers.Change(kTidy, {i, i + 2}, o.tokens[i].spaced ? opposite + " " : opposite, "turn",
                " into `" + opposite + "`");
}

void OfferFactors(const Outline& o, size_t i, Offers& offers) {
  // In C, `1.0 * a / b` is how integers are divided exactly.
  const size_t end = TermEnd(o, i + 1, OperandEnd(o, i, Reach::kSum));
  if (!o.is_python() && o.Find(i + 1, end, "/") < end) return;
  if (o.Is(i, "*") && ConstantIn(o, {i - 1, i}) == 1 && !o.Is(i - 2, "/ // % **")) {
    offers.DropLeft(kTidy, {i - 1, i + 1});
  } else if (ConstantIn(o, {i + 1, i + 2}) == 1 && !o.Is(i + 2, "** . [ (")) {
    offers.DropRight(kTidy, {i, i + 2});
  }
}

// Those that are left around one operand when the others have gone.
void OfferParentheses(const Outline& o, size_t open, Offers& offers) {
  const size_t close = o.Partner(open);
  if (close <= open + 1 || !o.Is(open - 1, "( = += -= + - * / ? : && || and or return")) return;
  size_t end = o.Skip(open + 1);
  while (end < close && o.Is(end, ". -> ( [")) end = o.Is(end, ". ->") ? end + 2 : o.Skip(end);
  // Another name may be a type, if an operand can follow.
  const bool operand = o.Is(open + 1, "(") || ConstantIn(o, {open + 1, close}) ||
                       o.Lookup(o.Text(open + 1), open) != nullptr ||
                       o.Is(close + 1, "; ) , && || ? : / < <= > >=");
  if (end == close && operand && !o.Is(close + 1, ".")) {
    offers.Keep(kTidy, {open, close + 1}, {open + 1, close});
  }
}

}  // namespace

bool IsSafeguard(const Outline& o, TokenRange condition) {
  const auto [begin, end] = condition;
  if (TestsPresence(o, begin, end)) return true;
  for (size_t i = begin; i < end; ++i) {
    if (o.Is(i, Token::Kind::kNumber) && ConstantIn(o, {i, i + 1}) > 1) return false;
  }
  // From the start of the statement, since Python's `a / n if n else 0` divides first.
  const Statement& owner = o.Owner(std::min(begin, o.tokens.size() - 1));
  for (size_t i = owner.begin; i < Horizon(o, owner); ++i) {
    if (!o.Is(i, kDivisions)) continue;
    size_t name = i + 1;
    while (o.Is(name + 1, ". ->")) name += 2;
    if (o.Is(name, Token::Kind::kWord) && o.Mentions(begin, end, o.Text(name))) return true;
  }
  return false;
}

void OfferExpressions(const Outline& o, Offers& offers) {
  if (o.syntax.is_words()) return;
  for (size_t i = o.block_begin; i < o.block_end; ++i) {
    if (o.IsFrozen(i)) continue;
    if (o.Is(i, "(")) OfferParentheses(o, i, offers);
    if (o.Is(i, o.is_python() ? "if" : "?") && i > o.Owner(i).begin) {
      OfferAlternatives(o, i, offers);
    }
    if (o.Is(i, kLogical) && IsBinary(o, i)) OfferOperands(o, i, offers);
    if (o.Is(i, "+ -") && IsBinary(o, i)) OfferTerms(o, i, offers);
    if (o.Is(i, "+ - += -=") && o.Is(i + 1, "-") && IsBinary(o, i)) OfferSign(o, i, offers);
    if (o.Is(i, "* /") && IsBinary(o, i)) OfferFactors(o, i, offers);
  }
}

}  // namespace elcano
