#include "doctest/doctest.h"
#include "words.h"

TEST_CASE("Frequencies add up to one") {
  for (const std::string text : {"west", "west by south west"}) {
    CAPTURE(text);
    double sum = 0;
    for (const auto& [word, frequency] : Frequencies(text)) sum += frequency;
    CHECK(sum == doctest::Approx(1));
  }
}

TEST_CASE("Frequencies need words") { CHECK_THROWS_AS(Frequencies(""), std::invalid_argument); }

TEST_CASE("Frequencies ignore case" * doctest::should_fail()) {
  CHECK(Frequencies("West west").size() == 1);
}
