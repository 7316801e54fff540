#include "server/program/number.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <iterator>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"

namespace elcano {
namespace {

template <typename T, typename Format>
std::optional<T> Read(std::string_view digits, Format format) {
  T value{};
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, format);
  return error == std::errc() && end == digits.end() ? std::optional(value) : std::nullopt;
}

template <typename T>
std::string Shortest(T value) {
  char buffer[32];
  std::string text(buffer, std::to_chars(buffer, std::end(buffer), value == 0 ? 0 : value).ptr);
  if (!absl::StrContains(text, '.')) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

}  // namespace

std::optional<Number> ParseNumber(std::string_view text, const Syntax& syntax) {
  static const LazyRE2 kPattern = {
      R"((?i)([-+]?)\s*(0x[\da-f]+(?:['_][\da-f]+)*(?:\.[\da-f]*)?(?:p[-+]?\d+)?|)"
      R"((?:(?:0[bo])?\d+(?:['_]\d+)*(?:\.(?:\d+(?:['_]\d+)*)?)?|\.\d+)(?:e[-+]?\d+)?))"
      R"(([a-z_]\w*)?)"};
  Number number;
  std::string sign;
  std::string spelled;
  if (!RE2::FullMatch(text, *kPattern, &sign, &spelled, &number.suffix)) return std::nullopt;
  std::erase_if(spelled, [](char c) { return c == '\'' || c == '_'; });
  absl::AsciiStrToLower(&spelled);

  std::string_view digits = spelled;
  const bool hex = absl::ConsumePrefix(&digits, "0x");
  number.is_real = digits.find_first_of(hex ? ".p" : ".e") != digits.npos;
  std::optional<long double> value;
  if (number.is_real) {
    // Straight to a double: rounding twice would not give back what SpellReal was given.
    value = Read<double>(digits, hex ? std::chars_format::hex : std::chars_format::general);
  } else if (hex) {
    value = Read<uint64_t>(digits, 16);
  } else if (absl::ConsumePrefix(&digits, "0b")) {
    value = Read<uint64_t>(digits, 2);
  } else if (absl::ConsumePrefix(&digits, "0o") ||
             (syntax.family == Syntax::Family::kC && digits.starts_with('0'))) {
    value = Read<uint64_t>(digits, 8);
  } else {
    value = Read<long double>(digits, std::chars_format::fixed);
  }
  if (!value || !std::isfinite(static_cast<double>(*value))) return std::nullopt;
  number.value = sign == "-" ? -*value : *value;
  return number;
}

std::string SpellReal(double value) { return Shortest(value); }
std::string SpellReal(float value) { return Shortest(value); }

}  // namespace elcano
