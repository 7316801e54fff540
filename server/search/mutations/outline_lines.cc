// The statements of a file that has one on each line.

#include <algorithm>

#include "server/search/mutations/outline.h"

namespace elcano {
namespace {

using enum Statement::Kind;

// Returns the statement's end. One that has only half of a pair of brackets is a kOther.
size_t Fill(Outline& o, Statement& s) {
  for (size_t i = s.begin;;) {
    const size_t partner = o.Partner(i);
    if (partner < s.begin || partner >= s.end) {
      s.kind = kOther;
      return o.LineEnd(i);
    }
    size_t last_line = partner;
    while (last_line > i && !o.tokens[last_line].starts_line) --last_line;
    if (last_line > i) {
      s.kind = kBranch;
      const size_t inside = o.LineEnd(i);
      if (Statement* scope = inside < last_line ? o.Add(kScope, inside, s) : nullptr) {
        scope->end = last_line;
        OutlineLines(o, *scope);
      }
    }
    i = o.Skip(i);
    if (i >= s.end || o.tokens[i].starts_line) return i;
  }
}

}  // namespace

void OutlineLines(Outline& outline, Statement& scope) {
  size_t begin = scope.begin;
  while (Statement* s = outline.Add(kSimple, begin, scope)) {
    begin = s->end = std::min(Fill(outline, *s), scope.end);
  }
}

}  // namespace elcano
