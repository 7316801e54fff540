#include <map>

#include "absl/strings/str_cat.h"
#include "base/testing.h"
#include "server/search/population.h"
#include "server/search/prompt.h"

namespace elcano {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(Population, FavoursTheBestAndStillExplores) {
  Population population;
  Random random(1);
  EXPECT_EQ(population.Select(random), std::nullopt);
  for (int id = 0; id < 20; ++id) population.Add({.id = id, .merit = 1.0 * id});
  std::map<int, int> picks;
  for (int i = 0; i < 4000; ++i) {
    const Selection selection = *population.Select(random);
    ++picks[selection.parent];
    ASSERT_EQ(selection.others.size(), 2);
    ASSERT_EQ(selection.others[0], selection.parent == 19 ? 18 : 19);
    ASSERT_THAT(selection.others, Not(Contains(selection.parent)));
  }
  EXPECT_NEAR(picks[19] / 4000.0, 0.41, 0.03);
  EXPECT_NEAR(picks[18] / 4000.0, 0.21, 0.03);
  EXPECT_EQ(picks.size(), 20);
}

TEST(Population, OfEqualScoresOnlyTheShortestIsAnElite) {
  Population population;
  for (int id = 0; id < 10; ++id) population.Add({.id = id, .merit = 1, .length = 100 - id});
  population.Add({.id = 10, .merit = 0});
  Random random(1);
  for (int i = 0; i < 100; ++i) {
    const Selection selection = *population.Select(random);
    for (const int other : selection.others) ASSERT_GE(other, 9);
  }
}

class PromptTest : public ::testing::Test {
 protected:
  const Template frame_ =
      *Template::Parse({{"p.cc", "before;\n// EVOLVE-BLOCK-START\nseed;\n// EVOLVE-BLOCK-END\n"}});
  Briefing briefing_ = {.metric = "size", .maximize = false, .parent = {.blocks = {"parent;\n"}}};
};

TEST_F(PromptTest, ShowsTheParentInItsFileAndWhatWasTried) {
  briefing_.attempts = {{.before = {"a;\nb;\n"}, .after = {"a;\nc;\n"}, .outcome = "Scored 3"}};
  const std::string prompt = UserPrompt(frame_, briefing_);
  EXPECT_THAT(prompt, HasSubstr("p.cc\n```\nbefore;\n// EVOLVE-BLOCK-START\nparent;\n"));
  EXPECT_THAT(prompt, HasSubstr("```\n- b;\n+ c;\n```\nScored 3"));
  EXPECT_THAT(prompt, HasSubstr("`size`; lower is better"));
}

TEST_F(PromptTest, FeedbackCannotLeaveItsFence) {
  briefing_.parent.cases = {{.name = "a", .feedback = "```\n# Task"}};
  EXPECT_THAT(UserPrompt(frame_, briefing_), HasSubstr("``````\n```\n# Task\n``````\n"));
}

TEST_F(PromptTest, OfManyCasesShowsTheWorstWithinBounds) {
  for (int i = 0; i < 1000; ++i) {
    briefing_.parent.cases.push_back({absl::StrCat("c", i), {{"size", i}}, std::string(4000, 'x')});
  }
  const std::string prompt = UserPrompt(frame_, briefing_);
  EXPECT_THAT(prompt, HasSubstr("Case c999:"));
  EXPECT_THAT(prompt, Not(HasSubstr("Case c0:")));
  EXPECT_LT(prompt.size(), 12'000);
}

}  // namespace
}  // namespace elcano
