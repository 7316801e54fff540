#include "server/search/simplify/simplification.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "server/program/lines.h"
#include "server/program/number.h"
#include "server/search/simplify/constants.h"
#include "server/search/simplify/offers.h"

namespace elcano {
namespace {

// Keeps `a-` and `-b`, or two words, from becoming one token.
std::string Join(std::string_view left, std::string_view right) {
  if (left.empty() || right.empty()) return absl::StrCat(left, right);
  const bool words = IsWordCharacter(left.back()) && IsWordCharacter(right[0]);
  const bool signs = left.back() == right[0] && (right[0] == '+' || right[0] == '-');
  return absl::StrCat(left, words || signs ? " " : "", right);
}

std::optional<Program> Spliced(const Program& program, size_t block, size_t offset, size_t length,
                               std::string_view text) {
  Blocks blocks = program.blocks();
  const std::string_view body = program.blocks()[block];
  blocks[block] = Join(Join(body.substr(0, offset), text), body.substr(offset + length));
  absl::StatusOr<Program> result = Program::Parse(program.frame(), std::move(blocks));
  return result.ok() ? std::optional(*std::move(result)) : std::nullopt;
}

// Block and name.
using Names = std::set<std::pair<size_t, std::string>>;

Names UnusedNames(const Program& program) {
  Names names;
  for (size_t block = 0; block < program.blocks().size(); ++block) {
    const Outline outline(program, block);
    for (const auto& [statement, name] : UnusedDeclarations(outline)) names.emplace(block, name);
  }
  return names;
}

// Absent if all that is unused is `spared`.
std::optional<Program> WithoutAnOrphan(const Program& program, const Names& spared) {
  for (size_t block = 0; block < program.blocks().size(); ++block) {
    const Outline o(program, block);
    for (const auto& [s, name] : UnusedDeclarations(o)) {
      if (spared.contains({block, std::string(name)})) continue;
      const std::string_view part = Removal(o, s->begin, s->end);
      return Spliced(program, block, OffsetOf(o.body, part), part.size(), "");
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Simplification> ListSimplifications(const Program& program) {
  std::vector<Simplification> list;
  for (size_t block = 0; block < program.blocks().size(); ++block) {
    const Outline outline(program, block, /*lines=*/true);
    Offers offers(outline, block, list);
    OfferStatements(outline, offers);
    OfferExpressions(outline, offers);
    OfferRoundings(outline, offers);
  }
  std::map<std::string, int> seen;
  for (Simplification& s : list) {
    const int earlier = seen[s.key]++;
    absl::StrAppend(&s.key, " ", earlier);
  }
  std::ranges::stable_sort(list, [](const Simplification& a, const Simplification& b) {
    return std::tie(a.kind, b.size) < std::tie(b.kind, a.size);
  });
  return list;
}

std::optional<Program> Simplified(const Program& program, const Simplification& s) {
  std::optional<Program> result = Spliced(program, s.block, s.offset, s.length, s.text);
  if (!result) return std::nullopt;
  // What the file never used may be what the harness calls.
  const Names spared = UnusedNames(program);
  while (std::optional<Program> shorter = WithoutAnOrphan(*result, spared)) {
    result = std::move(shorter);
  }
  return Complexity(*result) < Complexity(program) ? result : std::nullopt;
}

std::pair<int, int> Complexity(const Program& program) {
  int digits = 0;
  for (size_t block = 0; block < program.blocks().size(); ++block) {
    const Syntax& syntax = program.frame().FileOf(block).syntax;
    for (const Token& token : LexCode(program.blocks()[block], syntax)) {
      if (token.kind != Token::Kind::kNumber) continue;
      digits += SignificantDigits(ParseNumber(token.text, syntax).value_or(Number()).value);
    }
  }
  return {program.Length(), digits};
}

}  // namespace elcano
