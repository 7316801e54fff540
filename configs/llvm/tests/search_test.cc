// The shipped seeds, baselines and winners, and both ways to measure run time.

#include "configs/llvm/tests/llvm_fixture.h"

namespace elcano {
namespace {

class SearchTest : public LlvmTest {
 protected:
  v1::Evaluation Evaluate(const char* experiment, const fs::path& files, const Words& more = {}) {
    Words command = OnProject("eval", experiment);
    command.back() = Experiment(experiment) / files;
    return Json<v1::Evaluation>(command + more);
  }
};

TEST_F(SearchTest, TuningTheSeedBeatsStockOnTheStarterCorpus) {
  const auto result = Json<v1::Experiment>(Command("run", "inline_size") +
                                           Words{"--candidates", "0", "--trials", "3"});
  ASSERT_EQ(result.state(), v1::Experiment::FINISHED);
  EXPECT_EQ(result.baseline().score(), 0);
  EXPECT_GT(result.best().score(), 3);
  EXPECT_GT(result.best().validation().score(), 0);
  EXPECT_GT(result.best().test().score(), 0);
}

TEST_F(SearchTest, TheSeedsThatImitateStockDo) {
  for (const char* experiment : {"inline_size", "inline_speed", "pass_pipeline"}) {
    EXPECT_EQ(Evaluate(experiment, ".").metrics().at("same_as_stock"), 1) << experiment;
  }
}

TEST_F(SearchTest, EveryShippedPolicyBuildsARightProgram) {
  int policies = 0;
  for (const char* experiment :
       {"inline_size", "inline_features", "inline_speed", "regalloc_priority", "pass_pipeline"}) {
    for (const fs::path& file : fs::recursive_directory_iterator(Experiment(experiment))) {
      if (file.filename() != "policy.cc" && file.filename() != "pipeline.txt") continue;
      EXPECT_TRUE(Evaluate(experiment, file.parent_path()).has_score()) << file;
      ++policies;
    }
  }
  EXPECT_GE(policies, 12);
}

TEST_F(SearchTest, TimingGivesAnInterval) {
  const v1::Evaluation result = Json<v1::Evaluation>(
      Command("eval", "regalloc_priority") +
      Words{"--var", "corpus=" + Shared("a corpus").native(), "--var", "measure=time"});
  EXPECT_EQ(result.score(), result.metrics().at("time_reduction"));
  EXPECT_LT(result.interval().low(), result.interval().high());
}

}  // namespace
}  // namespace elcano
