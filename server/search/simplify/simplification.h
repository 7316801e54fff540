// The ways to make a program shorter or rounder. Its knobs have been replaced by literals.
#ifndef ELCANO_SERVER_SEARCH_SIMPLIFY_SIMPLIFICATION_H_
#define ELCANO_SERVER_SEARCH_SIMPLIFY_SIMPLIFICATION_H_

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/program/program.h"

namespace elcano {

struct Simplification {
  // In the order in which they are worth trying. A kTidy one should change no behaviour.
  enum class Kind { kTidy, kStatement, kOperand, kTerm, kTwoDigits, kOneDigit, kSomeDigits, kZero };

  Kind kind = Kind::kTidy;
  // On one line, as in "round 0.754 to 0.75".
  std::string description;
  // Unique in its list, and mostly the same after changes elsewhere in the program.
  std::string key;
  // How many tokens it takes out.
  size_t size = 0;
  // `length` bytes of this block, from `offset`, become `text`.
  size_t block = 0;
  size_t offset = 0;
  size_t length = 0;
  std::string text;
};

// By kind, and then the largest first.
std::vector<Simplification> ListSimplifications(const Program& program);

// Takes one of the program's own list. The declarations that it leaves unused go too. Absent unless
// the result is less complex, which only malformed source prevents.
std::optional<Program> Simplified(const Program& program, const Simplification& simplification);

// Its tokens, and then the significant digits of its numbers.
std::pair<int, int> Complexity(const Program& program);

}  // namespace elcano

#endif  // ELCANO_SERVER_SEARCH_SIMPLIFY_SIMPLIFICATION_H_
