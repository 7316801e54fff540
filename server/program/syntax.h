// The little that must be known of a language to find its comments, strings and layout.
#ifndef ELCANO_SERVER_PROGRAM_SYNTAX_H_
#define ELCANO_SERVER_PROGRAM_SYNTAX_H_

#include <string>
#include <string_view>
#include <vector>

namespace elcano {

struct Syntax {
  // kC includes C++. kCode is any other programming language.
  enum class Family { kC, kPython, kCode, kShell, kData };
  // What the meaning depends on, beyond the tokens.
  enum class Layout { kFree, kLines, kIndentation };

  // By the file's extension or `#!` line. Where these do not tell how comments are written, the
  // `leader` of the file's markers does.
  static Syntax Of(std::string_view path, std::string_view text, std::string_view leader);

  // Whether the text is made of words, so that `a = b` is not `a=b`.
  bool is_words() const { return family == Family::kShell || family == Family::kData; }

  Family family = Family::kCode;
  Layout layout = Layout::kIndentation;
  std::string line_comment;
  std::string_view comment_open;
  std::string_view comment_close;
  // Quotes of strings that end with their line, and of strings that may go on.
  std::string_view quotes = "\"";
  std::vector<std::string_view> long_quotes;
  // Whether `f -1` subtracts where `f 1` calls, as in Haskell.
  bool calls_by_juxtaposition = false;
  // Whether it is plain text with one item a line.
  bool is_list = false;
};

}  // namespace elcano

#endif  // ELCANO_SERVER_PROGRAM_SYNTAX_H_
