// Runs the experiment for real, through the command line.

#include <cstdlib>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "tests/fixture.h"

namespace elcano {
namespace {

using ::testing::HasSubstr;

class InlineSizeTest : public ElcanoTest {
 protected:
  // The user's own cache, so that LLVM is installed once.
  void SetUp() override {
    const char* const tools = std::getenv("ELCANO_TOOLS_DIR");
    ASSERT_NE(tools, nullptr) << "./bazelw sets it";
    variables_["ELCANO_TOOLS_DIR"] = tools;
  }

  // Writes a policy whose function has this body, and returns the command that scores it.
  Words Policy(std::string_view body) {
    Write("files/policy.cc", absl::StrCat(R"(#include "inline_policy.h"
        bool ShouldInline(llvm::CallBase& call, llvm::FunctionAnalysisManager&, bool stock_inlines) {
        )",
                                          body, "}\n"));
    return {"eval", experiment_, "--files", "files"};
  }

  void ExpectStockPrograms(std::string_view body) {
    const auto result = Json<v1::Evaluation>(Policy(body));
    ASSERT_TRUE(result.has_score());
    EXPECT_EQ(result.score(), 0);
    EXPECT_EQ(result.metrics().at("same_as_stock"), 1);
  }

  const std::string experiment_ = fs::absolute("configs/llvm/inline_size");
};

TEST_F(InlineSizeTest, SearchBeatsStockAndItsExportScoresTheSame) {
  const auto result =
      Json<v1::Experiment>({"run", experiment_, "--candidates", "0", "--trials", "3"});
  ASSERT_EQ(result.state(), v1::Experiment::FINISHED);
  EXPECT_EQ(result.baseline().score(), 0);
  EXPECT_GT(result.best().score(), 3);
  EXPECT_GT(result.best().validation().score(), 0);
  EXPECT_GT(result.best().test().score(), 0);

  Ok({"export", "--out", "winner"});
  EXPECT_EQ(Json<v1::Evaluation>({"eval", experiment_, "--files", "winner"}).score(),
            result.best().score());
}

TEST_F(InlineSizeTest, DelegatingToStockGivesTheStockPrograms) {
  ExpectStockPrograms("return stock_inlines;");
}

TEST_F(InlineSizeTest, EditsToTheIrDoNotReachThePrograms) {
  ExpectStockPrograms(
      "call.getCaller()->setUWTableKind(llvm::UWTableKind::None); return stock_inlines;");
}

TEST_F(InlineSizeTest, EditsThatRemoveCallsFailTheTrial) {
  const Exit exit = Elcano(Policy("call.setDoesNotReturn(); return false;"));
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, HasSubstr("must not change the IR"));
}

}  // namespace
}  // namespace elcano
