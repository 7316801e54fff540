#include "doctest/doctest.h"
#include "words.h"

TEST_CASE("Split") {
  SUBCASE("keeps empty fields") {
    const std::vector<std::string> words = Split("a,,b", ',');
    REQUIRE(words.size() == 3);
    CHECK(words[1].empty());
    CHECK_EQ(words.back(), "b");
  }
  SUBCASE("finds nothing in nothing") { CHECK(Split("", ',').empty()); }
}
