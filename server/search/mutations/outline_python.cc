// The statements and variables of Python. A name counts as usable only where it is surely bound.

#include <algorithm>

#include "server/program/lines.h"
#include "server/search/mutations/expression.h"
#include "server/search/mutations/outline.h"

namespace elcano {
namespace {

using enum Statement::Kind;

class Parser {
 public:
  explicit Parser(Outline& outline) : o_(outline) {}

  // Takes the lines that are indented at least as the first is.
  void ParseList(Statement& scope) {
    size_t i = scope.begin;
    const size_t width = scope.parent == nullptr ? 0 : Width(i);
    while (i < scope.end && Width(i) >= width) i = Parse(i, scope);
    scope.end = i;
  }

 private:
  size_t Width(size_t i) const { return Indentation(LineBefore(o_.text, o_.Text(i))).size(); }

  // Returns the statement's end.
  size_t Parse(size_t begin, Statement& parent) {
    Statement* s = o_.Add(kOther, begin, parent);
    if (s == nullptr) return parent.end;
    const size_t line_end = o_.LineEnd(begin);
    const bool compound =
        o_.Is(begin, "if for while def class try with async") || o_.Is(line_end - 1, ":");
    if (!compound || !o_.tokens[begin].starts_line) {
      s->end = line_end;
      FillSimple(*s, parent);
      return s->end;
    }
    s->kind = o_.Is(begin, "if") ? kBranch : o_.Is(begin, "for while") ? kLoop : kOther;
    size_t end = ParseClause(begin, *s, parent);
    while (o_.Is(end, "elif else except finally") && Width(end) == Width(begin)) {
      end = ParseClause(end, *s, parent);
    }
    return s->end = end;
  }

  size_t ParseClause(size_t begin, Statement& s, const Statement& parent) {
    const size_t line_end = o_.LineEnd(begin);
    const size_t colon = o_.Is(line_end - 1, ":") ? line_end - 1 : o_.Find(begin, line_end, ":");
    if (s.kind != kBranch) o_.Freeze(begin, colon);
    if (o_.Is(begin, "for")) DeclareAll(begin + 1, o_.Find(begin, colon, "in"), s);
    DeclareAll(o_.Find(begin, colon, "as"), colon, s);
    const size_t keyword = begin + o_.Is(begin, "async");
    if (o_.Is(keyword, "def class")) {
      o_.Declare({keyword + 1, ValueType::kOther, begin, &parent});
      if (o_.Is(keyword, "def")) FillFunction(s, keyword + 2);
    }
    if (colon + 1 < line_end) return Parse(colon + 1, s);
    const bool has_suite = line_end < s.end && Width(line_end) > Width(begin);
    Statement* suite = has_suite ? o_.Add(kScope, line_end, s) : nullptr;
    if (suite == nullptr) return line_end;
    ParseList(*suite);
    return suite->end;
  }

  void FillFunction(Statement& s, size_t open) {
    s.kind = kFunction;
    s.name = o_.Text(open - 1);
    const size_t close = o_.Partner(open);
    for (size_t i = open + 1; i < close; i = o_.Find(i, close, ",") + 1) {
      const size_t name = i + o_.Is(i, "* **");
      if (o_.IsName(name)) o_.Declare({name, Annotated(name + 1, ":"), open, &s});
    }
    s.result = Annotated(close + 1, "->");
  }

  ValueType Annotated(size_t i, std::string_view sign) const {
    if (!o_.Is(i, sign)) return ValueType::kUnknown;
    if (o_.Is(i + 1, "int")) return ValueType::kInteger;
    if (o_.Is(i + 1, "float")) return ValueType::kReal;
    return o_.Is(i + 1, "bool") ? ValueType::kBool : ValueType::kOther;
  }

  void FillSimple(Statement& s, const Statement& parent) {
    if (o_.Is(s.begin, "import from global nonlocal assert pass del @") ||
        o_.Is(s.begin, Token::Kind::kString)) {
      o_.Freeze(s.begin, s.end);
      if (o_.Is(s.begin, "import from"))
        DeclareAll(o_.Find(s.begin, s.end, "import"), s.end, parent);
      return;
    }
    s.kind = o_.Is(s.begin, "return")                       ? kReturn
             : o_.Is(s.begin, "break continue raise yield") ? kJump
                                                            : kSimple;
    const size_t equals = o_.Find(s.begin, s.end, "=");
    if (equals == s.end) return;
    o_.Freeze(s.begin, equals);
    const size_t targets_end = o_.Find(s.begin, equals, ":");
    const ValueType type = targets_end < equals    ? Annotated(targets_end, ":")
                           : equals == s.begin + 1 ? TypeOf(o_, equals + 1, s.end)
                                                   : ValueType::kUnknown;
    for (size_t i = s.begin; i < targets_end; i = i == s.begin ? i + 1 : o_.Skip(i)) {
      if (!o_.IsName(i) || o_.Is(i + 1, ". [") || o_.Lookup(o_.Text(i), i) != nullptr) continue;
      o_.Declare({i, type, s.end, &parent});
      s.kind = kDeclaration;
    }
  }

  void DeclareAll(size_t begin, size_t end, const Statement& scope) {
    for (size_t i = begin; i < end; ++i) {
      if (o_.IsName(i)) o_.Declare({i, ValueType::kUnknown, end, &scope});
    }
  }

  Outline& o_;
};

}  // namespace

void OutlinePython(Outline& outline, Statement& file) { Parser(outline).ParseList(file); }

}  // namespace elcano
