// Runs three tests on each of the first words on standard input. Some fail, so that values are
// printed too, and that is no failure of the program.

#include <algorithm>
#include <cstddef>
#include <iostream>
#include <string>
#include <vector>

#include "gtest/gtest.h"

namespace {

std::vector<std::string> ReadWords() {
  std::vector<std::string> words(600);
  for (std::string& word : words) std::cin >> word;
  return words;
}

class WordTest : public testing::TestWithParam<std::string> {};

TEST_P(WordTest, IsShort) {
  SCOPED_TRACE(GetParam());
  EXPECT_LT(GetParam().size(), 9U);
}

TEST_P(WordTest, HasNoPunctuation) {
  const std::string letters = GetParam().substr(0, GetParam().find_first_of(".,?"));
  ASSERT_FALSE(letters.empty());
  EXPECT_EQ(letters, GetParam());
}

TEST_P(WordTest, SurvivesRotation) {
  const std::string& word = GetParam();
  std::string rotated = word;
  for (std::size_t step = 1; step <= 20 * word.size(); ++step) {
    std::rotate(rotated.begin(), rotated.begin() + 1, rotated.end());
    EXPECT_EQ(rotated.front(), word[step % word.size()]);
    EXPECT_STRNE(rotated.c_str(), "");
    EXPECT_NEAR(step / 3.0 * 3, step, 1e-9);
    EXPECT_DOUBLE_EQ(step * 0.1, step / 10.0);
  }
  EXPECT_STRCASEEQ(rotated.c_str(), word.c_str());
}

INSTANTIATE_TEST_SUITE_P(Text, WordTest, testing::ValuesIn(ReadWords()));

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  std::cout << "status " << status << '\n';
}
