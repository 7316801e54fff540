// What the rest of a file needs of a statement.
#ifndef ELCANO_SERVER_SEARCH_MUTATIONS_USES_H_
#define ELCANO_SERVER_SEARCH_MUTATIONS_USES_H_

#include <cstddef>
#include <string_view>
#include <vector>

#include "server/search/mutations/outline.h"

namespace elcano {

inline bool Holds(const Statement& statement, size_t i) {
  return statement.begin <= i && i < statement.end;
}

// The end of the statement's function, or else of the file.
size_t Horizon(const Outline& outline, const Statement& statement);

// Where in the range the name stands for a variable.
std::vector<size_t> Uses(const Outline& outline, std::string_view name, size_t begin, size_t end);

// Whether code may break without it: it ends a loop, guards a pointer or binds a name, or the
// harness may call it.
bool IsReliedOn(const Outline& outline, const Statement& statement);

}  // namespace elcano

#endif  // ELCANO_SERVER_SEARCH_MUTATIONS_USES_H_
