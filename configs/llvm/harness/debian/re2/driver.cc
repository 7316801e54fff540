// Prints what several patterns find in a text, and then the text with its addresses rewritten.

#include <fstream>
#include <iostream>
#include <string>

#include "re2/re2.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::string text;
  std::getline(std::ifstream(argv[1]), text, '\0');

  for (const char* pattern : {
           R"(\((\d{4})-\d\d\))",
           R"((?i)\b(\w+) CAFÉ)",
           R"((\p{Lu}\p{Ll}{6,}) )",
           R"((?m)^(.*), .*\?$)",
           R"(\b((?:ba|de|ki|mo|su)[a-z]*(?:n|r|s|t))\b)",
       }) {
    const RE2 regex(pattern);
    if (!regex.ok()) return 1;
    re2::StringPiece rest = text;
    std::string found;
    while (RE2::FindAndConsume(&rest, regex, &found)) std::cout << found << '\n';
  }
  RE2::GlobalReplace(&text, R"(<(\w+)@([\w.]+)>)", R"(\1 at \2)");
  std::cout << text;
}
