#include "cli/folder/quantities.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "server/config/quoted.h"

namespace elcano {
namespace {

struct Unit {
  std::string_view spellings;
  double factor;
};

constexpr Unit kSeconds[] = {{"ms msec millisecond milliseconds", 1e-3},
                             {"s sec secs second seconds", 1},
                             {"m min mins minute minutes", 60},
                             {"h hr hrs hour hours", 3600},
                             {"d day days", 86400},
                             {"w week weeks", 604800}};

constexpr Unit kBytes[] = {{"b byte bytes", 1},
                           {"k kb ki kib", 0x1p10},
                           {"m mb mi mib", 0x1p20},
                           {"g gb gi gib", 0x1p30},
                           {"t tb ti tib", 0x1p40}};

// Takes the characters that `belongs` accepts off the front, and the spaces after them.
std::string_view TakeWhile(std::string_view& text, bool (*belongs)(unsigned char)) {
  const std::string_view taken(text.begin(), std::ranges::find_if_not(text, belongs));
  text = absl::StripLeadingAsciiWhitespace(text.substr(taken.size()));
  return taken;
}

std::optional<double> TakeNumber(std::string_view& text) {
  const auto numeric = [](unsigned char c) { return absl::ascii_isdigit(c) || c == '.'; };
  double number = 0;
  if (!absl::SimpleAtod(TakeWhile(text, numeric), &number)) return std::nullopt;
  return number;
}

std::optional<double> BareNumber(std::string_view text) {
  const std::optional<double> number = TakeNumber(text);
  return text.empty() ? number : std::nullopt;
}

// Takes a number and its unit.
std::optional<double> TakeTerm(std::string_view& text, std::span<const Unit> units) {
  const std::optional<double> number = TakeNumber(text);
  if (!number) return std::nullopt;
  const std::string_view word = TakeWhile(text, absl::ascii_isalpha);
  for (const Unit& unit : units) {
    for (const std::string_view spelling : absl::StrSplit(unit.spellings, ' ')) {
      if (absl::EqualsIgnoreCase(word, spelling)) return *number * unit.factor;
    }
  }
  return std::nullopt;
}

absl::Status Refuse(std::string_view text, std::string_view why) {
  return absl::InvalidArgumentError(absl::StrCat(Quoted(text), " ", why));
}

}  // namespace

absl::StatusOr<absl::Duration> ParseDuration(std::string_view text) {
  std::string_view rest = absl::StripAsciiWhitespace(text);
  std::optional<double> seconds = BareNumber(rest);
  if (!seconds) {
    seconds = 0;
    do {
      const std::optional<double> term = TakeTerm(rest, kSeconds);
      if (!term) return Refuse(text, "is not a duration: write one like 500ms, 60s, 1h30m or 7d");
      *seconds += *term;
    } while (!rest.empty());
  }
  if (*seconds > 100 * 365.25 * 86400) return Refuse(text, "is longer than 100 years");
  return absl::Microseconds(std::llround(*seconds * 1e6));
}

absl::StatusOr<int64_t> ParseSize(std::string_view text) {
  std::string_view rest = absl::StripAsciiWhitespace(text);
  std::optional<double> bytes = BareNumber(rest);
  if (!bytes) {
    bytes = TakeTerm(rest, kBytes);
    if (!bytes || !rest.empty()) {
      return Refuse(text, "is not a size: write one like 512MiB or 4GiB");
    }
  } else if (*bytes > 0 && *bytes < 0x1p20) {
    return Refuse(text, "is ambiguous: add a unit, such as GiB, MiB, KiB or B");
  }
  if (*bytes > 0x1p62) return Refuse(text, "is too large");
  return std::llround(*bytes);
}

}  // namespace elcano
