#include "server/search/simplify/constants.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <iterator>
#include <limits>

#include "absl/strings/charconv.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "re2/re2.h"
#include "server/program/number.h"
#include "server/search/mutations/expression.h"
#include "server/search/mutations/uses.h"

namespace elcano {
namespace {

using enum Simplification::Kind;

constexpr size_t kMaxConstantTokens = 8;

std::optional<double> Evaluate(const Outline& o, TokenRange range, bool follow_names);

std::optional<double> ValueOfVariable(const Outline& o, size_t i) {
  const Variable* variable = o.IsName(i) ? o.Lookup(o.Text(i), i) : nullptr;
  if (variable == nullptr || !o.Is(variable->at + 1, "=")) return std::nullopt;
  const Statement& s = o.Owner(variable->at);
  if (s.kind != Statement::Kind::kDeclaration) return std::nullopt;
  const auto value = Evaluate(o, {variable->at + 2, o.Find(variable->at, s.end, ", ;")}, false);
  if (!value || o.Mentions(s.begin, variable->at, "const constexpr")) return value;
  // One that is passed on by itself may be taken by reference.
  const auto may_change = [&](size_t use) {
    return o.Is(use + 1, "= += -= *= /= %= &= |= ^= <<= >>= //= **= := ++ --") ||
           o.Is(use - 1, "++ -- & >> for") || o.Is(use + 1, ",") ||
           (o.Is(use + 1, ")") && o.Is(use - 1, ", (") && o.EndsOperand(o.Partner(use + 1) - 1));
  };
  return std::ranges::any_of(Uses(o, o.Text(i), s.end, Horizon(o, s)), may_change) ? std::nullopt
                                                                                   : value;
}

std::optional<double> Evaluate(const Outline& o, TokenRange range, bool follow_names) {
  const auto [begin, end] = range;
  if (begin >= end || end - begin > kMaxConstantTokens) return std::nullopt;
  if (o.Is(begin, "(") && o.Skip(begin) == end) {
    return Evaluate(o, {begin + 1, end - 1}, follow_names);
  }
  if (o.Is(begin, "! not -")) {
    const std::optional<double> value = Evaluate(o, {begin + 1, end}, follow_names);
    if (!value) return std::nullopt;
    return o.Is(begin, "-") ? -*value : *value == 0;
  }
  if (end > begin + 1) return std::nullopt;
  if (o.Is(begin, "true True false False")) return o.Is(begin, "true True");
  if (!o.Is(begin, Token::Kind::kNumber)) {
    return follow_names ? ValueOfVariable(o, begin) : std::nullopt;
  }
  const std::optional<Number> number = ParseNumber(o.Text(begin), o.syntax);
  return number ? std::optional<double>(number->value) : std::nullopt;
}

double RoundTo(double value, int digits) {
  const std::string text = absl::StrFormat("%.*e", digits - 1, value);
  absl::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

// In the style of the literal that it replaces.
std::string Spell(double value, const Number& old, std::string_view old_text) {
  if (!old.is_real) return absl::StrCat(static_cast<int64_t>(value), old.suffix);
  old_text.remove_suffix(old.suffix.size());
  if (old_text.find_first_of("eE") != old_text.npos) return SpellReal(value) + old.suffix;
  char buffer[400];
  const std::string text(
      buffer, std::to_chars(buffer, std::end(buffer), value, std::chars_format::fixed).ptr);
  return absl::StrCat(text, absl::StrContains(text, '.') ? "" : ".0", old.suffix);
}

// Whether the number at `i`, whose sign is at `begin`, is an amount, and no name, code or limit.
bool IsAmount(const Outline& o, size_t begin, size_t i, const Number& number) {
  static const LazyRE2 kOtherBase = {R"((?i)0[\dxbo].*)"};
  if (o.IsFrozen(i) || RE2::FullMatch(o.Text(i), *kOtherBase) ||
      number.value > (number.is_real ? 1e15 : 5e8)) {
    return false;
  }
  if (!o.syntax.is_words()) {
    constexpr std::string_view kExact = "== != % & | ^ &= |= ^= << >>";
    return number.is_real || !(o.Is(begin - 1, kExact) || o.Is(i + 1, kExact));
  }
  const bool is_shell = o.syntax.family == Syntax::Family::kShell;
  const bool name = o.tokens[begin].starts_line && !number.suffix.empty();
  return (o.tokens[begin].spaced || o.Is(begin - 1, "= [ ( < ,")) && !name &&
         (i + 1 == o.tokens.size() || o.tokens[i + 1].spaced ||
          o.Is(i + 1, is_shell ? ", ] } ) ;" : ", ] } ) ; > >>")) &&
         !o.Is(begin - 1, "exit");
}

}  // namespace

std::optional<double> ConstantIn(const Outline& outline, TokenRange range) {
  return Evaluate(outline, range, /*follow_names=*/true);
}

int SignificantDigits(double value) {
  if (value == 0) return 0;
  int digits = 1;
  while (digits < std::numeric_limits<double>::max_digits10 && RoundTo(value, digits) != value) {
    ++digits;
  }
  return digits;
}

void OfferRoundings(const Outline& o, Offers& offers) {
  for (size_t i = o.block_begin; i < o.block_end; ++i) {
    const std::optional<Number> number =
        o.Is(i, Token::Kind::kNumber) ? ParseNumber(o.Text(i), o.syntax) : std::nullopt;
    const size_t begin = i - (o.Is(i - 1, "-") && !o.tokens[i].spaced && !IsBinary(o, i - 1));
    if (!number || number->value == 0 || !IsAmount(o, begin, i, *number)) continue;
    const auto value = static_cast<double>(number->value);
    const auto offer = [&](Simplification::Kind kind, double rounded) {
      const std::string text =
          absl::StrCat(rounded == 0 ? "" : o.Text(begin, i), Spell(rounded, *number, o.Text(i)));
      offers.Change(kind, {begin, i + 1}, text, "round", absl::StrCat(" to `", text, "`"));
    };
    // A power of two is round already.
    const bool round = !number->is_real && std::has_single_bit(static_cast<uint64_t>(value));
    const int digits = round ? 1 : SignificantDigits(value);
    if (digits > 2) offer(kTwoDigits, RoundTo(value, 2));
    if (digits == 2) offer(kOneDigit, RoundTo(value, 1));
    for (const int fewer : {3, 4, 6}) {
      if (digits > fewer) offer(kSomeDigits, RoundTo(value, fewer));
    }
    // In a sum or a product, a drop does the same and leaves less.
    if (o.Is(begin - 1, "< <= > >= = ? : return") && !o.Is(i + 1, "+ - * / // **")) offer(kZero, 0);
  }
}

}  // namespace elcano
