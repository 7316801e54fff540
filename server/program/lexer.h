// Cuts source into tokens, in linear time. Any text has tokens: there are no errors.
#ifndef ELCANO_SERVER_PROGRAM_LEXER_H_
#define ELCANO_SERVER_PROGRAM_LEXER_H_

#include <string>
#include <string_view>
#include <vector>

#include "server/program/syntax.h"

namespace elcano {

struct Token {
  enum class Kind { kWord, kNumber, kString, kSymbol, kComment, kKnob };

  Kind kind = Kind::kSymbol;
  // A view into the source.
  std::string_view text;
  // Whether only comments precede it on its line, and no backslash joins that line to the last.
  bool starts_line = false;
  // Whether space or a comment precedes it.
  bool spaced = false;
  // Whether it is a comment, string or knob that the source's end cut short.
  bool unclosed = false;
};

// All tokens, none of them a kKnob.
std::vector<Token> Lex(std::string_view source, const Syntax& syntax);

// Without comments, and with each `TUNE_...(...)` as one kKnob.
std::vector<Token> LexCode(std::string_view source, const Syntax& syntax);

// Replaces the indentation `from` with `to` at the start of each line, except within strings.
std::string ShiftLines(std::string_view source, const Syntax& syntax, std::string_view from,
                       std::string_view to);

// Whether `word` is among the space-separated `words`.
bool IsOneOf(std::string_view word, std::string_view words);

// 1 for an opening bracket, -1 for a closing one, and otherwise 0.
int Nesting(const Token& token);

}  // namespace elcano

#endif  // ELCANO_SERVER_PROGRAM_LEXER_H_
