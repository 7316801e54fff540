// The simplifications of statements and branches.

#include <algorithm>
#include <map>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/search/mutations/uses.h"
#include "server/search/simplify/constants.h"
#include "server/search/simplify/offers.h"

namespace elcano {
namespace {

using enum Statement::Kind;
using Kind = Simplification::Kind;

bool IsUsed(const Outline& o, const Statement& declaration, std::string_view name) {
  const bool local = declaration.Within(kFunction) != nullptr;
  const size_t end = local && o.is_c() ? declaration.parent->end : Horizon(o, declaration);
  for (size_t i = local ? declaration.end : 0; i < end; ++i) {
    if (Holds(declaration, i)) continue;
    if (o.Text(i) == name && (!local || o.IsName(i))) return true;
    if (o.is_python() && o.Is(i, Token::Kind::kString) &&
        absl::StrContains(o.Text(i), absl::StrCat("{", name))) {
      return true;
    }
  }
  return false;
}

// Whether its function would run off its end without this part of it.
bool GivesLastResult(const Outline& o, const Statement& s, TokenRange part) {
  const Statement* inner = &s;
  for (; inner->parent != nullptr && inner->parent->kind != kFunction; inner = inner->parent) {
    if (inner->parent->kind == kLoop) return false;
    if (inner->listed() && inner->parent->children.back() != inner) return false;
  }
  return inner->parent != nullptr && o.Mentions(part.begin, part.end, "return");
}

// Whether it sets a variable of C that is declared without a value.
bool Initializes(const Outline& o, const Statement& s, TokenRange part) {
  for (size_t i = part.begin; i < part.end; ++i) {
    const Variable* set = o.IsName(i) && o.Is(i + 1, "=") ? o.Lookup(o.Text(i), i) : nullptr;
    if (set != nullptr && !Holds(s, set->at) && o.Owner(set->at).kind == kDeclaration &&
        o.Is(set->at + 1, "; ,")) {
      return true;
    }
  }
  return false;
}

bool IsNeeded(const Outline& o, const Statement& s, TokenRange part) {
  return GivesLastResult(o, s, part) || (o.is_c() && Initializes(o, s, part));
}

// An `if`, `elif` or `else`, with what it controls.
struct Arm {
  TokenRange whole;
  // Empty for an `else`.
  TokenRange condition;
  // Without its braces, if it can do without them in the place of the whole branch.
  TokenRange body;
};

std::vector<Arm> ArmsOf(const Outline& o, const Statement& branch) {
  std::vector<Arm> arms;
  for (const Statement* body : branch.children) {
    const size_t begin = arms.empty() ? branch.begin : arms.back().whole.end;
    if (!o.Is(begin, "if elif else")) return {};
    const size_t braces = o.is_c() && body->kind == kScope && branch.listed();
    const size_t condition = begin + 1 + o.Is(begin + 1, "constexpr");
    arms.push_back({{begin, body->end},
                    {condition, o.Is(begin, "else") ? condition : body->begin - o.is_python()},
                    {body->begin + braces, body->end - braces}});
  }
  return arms;
}

// Returns whether the branch's condition is a constant, which leaves nothing else to try.
bool OfferArms(const Outline& o, const Statement& branch, Offers& offers) {
  const std::vector<Arm> arms = ArmsOf(o, branch);
  if (arms.empty()) return false;
  const TokenRange whole = {branch.begin, branch.end};
  const std::optional<double> value = ConstantIn(o, arms[0].condition);
  const Kind kind = value ? Kind::kTidy : Kind::kStatement;
  const bool free = !value && arms.size() > 1 && !IsSafeguard(o, arms[0].condition);
  if (value ? *value != 0 : free) offers.Unwrap(kind, whole, arms[0].body);
  if (value ? *value == 0 && arms.size() > 1 : free) {
    const size_t next = arms[1].whole.begin;
    o.Is(next, "else") ? offers.Unwrap(kind, whole, arms[1].body)
                       : offers.Change(kind, {branch.begin, next + 1}, "if", "drop");
  }
  if (value) return *value != 0 || arms.size() > 1;
  for (size_t i = 1; i < arms.size(); ++i) {
    const Arm& arm = arms[i];
    const bool is_else = o.Is(arm.whole.begin, "else");
    if (is_else ? IsNeeded(o, branch, arm.whole) || (o.is_python() && IsReliedOn(o, branch))
                : IsSafeguard(o, arm.condition)) {
      continue;
    }
    offers.Drop(ConstantIn(o, arm.condition) == 0 ? Kind::kTidy : Kind::kStatement, arm.whole);
  }
  return false;
}

void OfferLine(const Outline& o, const Statement& s, Offers& offers) {
  const bool half_of_a_pair =
      !o.syntax.is_list && (o.Is(s.begin, "then else elif fi do done esac end ;") ||
                            o.Is(s.end - 1, "then do") || o.IsFrozen(s.begin));
  if (s.kind != kOther && !half_of_a_pair) offers.Drop(Kind::kStatement, {s.begin, s.end});
}

void OfferStatement(const Outline& o, const Statement& s, const Statement* previous,
                    Offers& offers) {
  const TokenRange whole = {s.begin, s.end};
  if (previous != nullptr && s.kind != kOther && s.kind != kFunction &&
      (previous->kind == kReturn || o.Is(previous->begin, "break continue throw raise"))) {
    return offers.Drop(Kind::kTidy, whole);
  }
  const std::vector<Arm> arms = s.kind == kBranch ? ArmsOf(o, s) : std::vector<Arm>();
  if (arms.size() == 1 && ConstantIn(o, arms[0].condition) == 0) {
    return offers.Drop(Kind::kTidy, whole);
  }
  const bool droppable = s.kind == kSimple || s.kind == kBranch || s.kind == kLoop ||
                         s.kind == kScope || o.Is(s.begin, "switch");
  const bool steps_a_loop = s.kind == kSimple && s.Within(kLoop) != nullptr &&
                            o.IsFrozen(s.begin) && o.IsFrozen(s.end - 1);
  const bool guards = !arms.empty() && IsSafeguard(o, arms[0].condition) &&
                      o.Mentions(s.begin, s.end, "return continue break throw raise");
  if (droppable && !steps_a_loop && !guards && !IsReliedOn(o, s) && !IsNeeded(o, s, whole)) {
    offers.Drop(Kind::kStatement, whole);
  }
}

}  // namespace

std::vector<std::pair<const Statement*, std::string_view>> UnusedDeclarations(const Outline& o) {
  std::map<const Statement*, std::vector<std::string_view>> declared;
  for (const auto& [name, variable] : o.variables) {
    const Statement& s = o.Owner(variable.at);
    // An object that is only constructed, as a lock is, may be there for that.
    const bool variable_alone = s.kind == kDeclaration && !o.Is(variable.at + 1, "(");
    if (variable_alone || (s.kind == kFunction && name == s.name)) declared[&s].push_back(name);
  }
  std::vector<std::pair<const Statement*, std::string_view>> unused;
  for (const Statement& s : o.statements) {
    const auto names = declared.find(&s);
    if (names == declared.end() || !o.InBlock(s) || !s.listed() || s.parent->children.size() == 1 ||
        (s.begin > 0 && o.Is(o.Owner(s.begin - 1).begin, "@"))) {
      continue;
    }
    const auto is_used = [&](std::string_view name) { return IsUsed(o, s, name); };
    if (std::ranges::none_of(names->second, is_used)) unused.emplace_back(&s, names->second[0]);
  }
  return unused;
}

void OfferStatements(const Outline& o, Offers& offers) {
  for (const auto& [s, name] : UnusedDeclarations(o)) {
    if (s->Within(kFunction) != nullptr || o.Is(s->begin, "static")) {
      offers.Drop(Kind::kTidy, {s->begin, s->end});
    } else if (s->kind == kDeclaration) {
      offers.Drop(Kind::kStatement, {s->begin, s->end});
    }
  }
  const bool parsed = o.is_c() || o.is_python();
  for (const Statement& holder : o.statements) {
    const Statement* previous = nullptr;
    for (const Statement* s : holder.children) {
      const bool settled = parsed && s->kind == kBranch && OfferArms(o, *s, offers);
      // The only statement of a scope goes with whatever holds that.
      if (!settled && s->listed() && holder.children.size() > 1 && o.InBlock(*s)) {
        parsed ? OfferStatement(o, *s, previous, offers) : OfferLine(o, *s, offers);
      }
      previous = s;
    }
  }
}

}  // namespace elcano
