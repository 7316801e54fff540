// A small text library, for a suite on doctest.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_STARTER_DOCTEST_WORDS_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_STARTER_DOCTEST_WORDS_H_

#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

inline std::vector<std::string> Split(const std::string& text, char separator) {
  std::vector<std::string> words;
  std::istringstream in(text);
  for (std::string word; std::getline(in, word, separator);) words.push_back(word);
  return words;
}

inline std::map<std::string, double> Frequencies(const std::string& text) {
  const std::vector<std::string> words = Split(text, ' ');
  if (words.empty()) throw std::invalid_argument("no words");
  std::map<std::string, double> frequencies;
  for (const std::string& word : words) frequencies[word] += 1.0 / words.size();
  return frequencies;
}

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_STARTER_DOCTEST_WORDS_H_
