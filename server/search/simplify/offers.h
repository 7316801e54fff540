// Collects the simplifications of one block. Ranges are of tokens, and exclude their end.
#ifndef ELCANO_SERVER_SEARCH_SIMPLIFY_OFFERS_H_
#define ELCANO_SERVER_SEARCH_SIMPLIFY_OFFERS_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/search/mutations/outline.h"
#include "server/search/simplify/simplification.h"

namespace elcano {

struct TokenRange {
  size_t begin = 0;
  size_t end = 0;
};

// Passes over a range that is empty, or reaches out of the block.
class Offers {
 public:
  using Kind = Simplification::Kind;

  Offers(const Outline& outline, size_t block, std::vector<Simplification>& list)
      : o_(outline), block_(block), list_(list) {}

  // A statement, or a branch's arm.
  void Drop(Kind kind, TokenRange range);
  // An operand with the operator after it, as `a +`, or with the one before it, as `+ b`.
  void DropLeft(Kind kind, TokenRange range);
  void DropRight(Kind kind, TokenRange range);
  // The first term of a difference, which leaves the minus after it as a sign.
  void DropMinuend(Kind kind, TokenRange range);
  // Puts `kept` in the place of `whole`, which holds it.
  void Keep(Kind kind, TokenRange whole, TokenRange kept);
  // As Keep, for statements: with their comments, and indented as `whole` is.
  void Unwrap(Kind kind, TokenRange whole, TokenRange kept);
  // The description is `verb`, the range and `rest`.
  void Change(Kind kind, TokenRange range, std::string text, std::string_view verb,
              std::string_view rest = "");

 private:
  bool Fits(TokenRange range) const;
  std::string Quote(TokenRange range) const;
  std::string Shape(TokenRange range) const;
  void Remove(Kind kind, TokenRange range, std::string_view part, std::string text = "");
  void Narrow(Kind kind, TokenRange whole, TokenRange kept, std::string_view part,
              std::string text);
  void Add(Simplification simplification, std::string_view part);

  const Outline& o_;
  const size_t block_;
  std::vector<Simplification>& list_;
};

// What goes with a statement of the block: its lines, and the comments above and beside it, if it
// has them to itself.
std::string_view Removal(const Outline& outline, size_t begin, size_t end);

// The block's variables and functions that nothing in the file uses, each with its first name.
std::vector<std::pair<const Statement*, std::string_view>> UnusedDeclarations(
    const Outline& outline);

// Whether the condition keeps later code from a null pointer or a division by zero. That no case
// needs it does not show that no input will.
bool IsSafeguard(const Outline& outline, TokenRange condition);

void OfferStatements(const Outline& outline, Offers& offers);
void OfferExpressions(const Outline& outline, Offers& offers);
void OfferRoundings(const Outline& outline, Offers& offers);

}  // namespace elcano

#endif  // ELCANO_SERVER_SEARCH_SIMPLIFY_OFFERS_H_
