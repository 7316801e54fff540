// Runs the experiment for real, through the command line.

#include <sys/wait.h>

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "base/testing.h"
#include "nlohmann/json.hpp"

namespace elcano {
namespace {

using ::nlohmann::json;
using ::testing::HasSubstr;

fs::path Temp(std::string_view name) { return fs::path(testing::TempDir()) / name; }
std::string Experiment() { return Temp("llvm/inline_size"); }

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

Outcome Elcano(const std::vector<std::string>& arguments) {
  const auto quote = [](const std::string& word) {
    return absl::StrCat(" '", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
  };
  std::string command = "cli/elcano";
  for (const std::string& argument : arguments) command += quote(argument);
  absl::StrAppend(&command, " >", quote(Temp("out")), " 2>", quote(Temp("err")));
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, ReadFile(Temp("out")).value(),
          ReadFile(Temp("err")).value()};
}

// Scores, on the train cases, a policy whose function has this body.
Outcome Evaluate(std::string_view body) {
  EXPECT_OK(WriteFile(Temp("files/policy.cc"),
                      absl::StrCat("#include \"inline_policy.h\"\n"
                                   "bool ShouldInline(llvm::CallBase& call,\n"
                                   "    llvm::FunctionAnalysisManager&, bool stock_inlines) {\n"
                                   "// EVOLVE-BLOCK-START\n",
                                   body, "\n// EVOLVE-BLOCK-END\n}\n")));
  return Elcano({"eval", Experiment(), "--files", Temp("files"), "--json"});
}

void ExpectStockPrograms(const Outcome& outcome) {
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const json result = json::parse(outcome.out);
  EXPECT_EQ(result.at("score"), 0);
  EXPECT_EQ(result.at("metrics").at("same_as_stock"), 1);
}

class InlineSizeTest : public testing::Test {
 protected:
  // Bazel provides links, where a user has files.
  static void SetUpTestSuite() {
    for (const char* folder : {"harness", "inline_size"}) {
      fs::create_directories(Temp("llvm") / folder);
      fs::copy(fs::path("configs/llvm") / folder, Temp("llvm") / folder,
               fs::copy_options::recursive);
    }
  }
};

TEST_F(InlineSizeTest, SearchBeatsStockAndItsExportScoresTheSame) {
  const Outcome run = Elcano({"run", Experiment(), "--candidates", "1", "--trials", "3", "--state",
                              Temp("state"), "--json"});
  ASSERT_EQ(run.status, 0) << run.err;
  const json status = json::parse(run.out);
  EXPECT_EQ(status.at("state"), "FINISHED");
  EXPECT_EQ(status.at("baseline").at("score"), 0);
  const json& best = status.at("best");
  EXPECT_GT(best.at("score"), 0);
  EXPECT_GT(best.at("validation").at("score"), 0);
  EXPECT_GT(best.at("test").at("score"), 0);

  const Outcome exported = Elcano({"export", "--state", Temp("state"), "--out", Temp("winner")});
  ASSERT_EQ(exported.status, 0) << exported.err;
  const Outcome eval = Elcano({"eval", Experiment(), "--files", Temp("winner"), "--json"});
  ASSERT_EQ(eval.status, 0) << eval.err;
  EXPECT_DOUBLE_EQ(json::parse(eval.out).at("score"), best.at("score"));
}

TEST_F(InlineSizeTest, DelegatingToStockGivesTheStockPrograms) {
  ExpectStockPrograms(Evaluate("return stock_inlines;"));
}

TEST_F(InlineSizeTest, EditsToTheIrDoNotReachThePrograms) {
  ExpectStockPrograms(
      Evaluate("call.getCaller()->setUWTableKind(llvm::UWTableKind::None); return stock_inlines;"));
}

TEST_F(InlineSizeTest, EditsThatRemoveCallsFailTheTrial) {
  const Outcome outcome = Evaluate("call.setDoesNotReturn(); return false;");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.out + outcome.err, HasSubstr("must not change the IR"));
}

}  // namespace
}  // namespace elcano
