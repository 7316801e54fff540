// `elcano simplify`, on a harness whose lines say what they are worth.
#include <csignal>

#include "absl/strings/str_cat.h"
#include "elcano/v1/simplify.pb.h"
#include "tests/fixture.h"

namespace elcano {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class SimplifyTest : public ElcanoTest {
 protected:
  // A line adds to the gain on the train, validation and test cases, and to the size. The seed's
  // gain is 0.
  void Prepare(std::string_view winner, std::string_view config = "",
               std::string_view objectives = "maximize: gain") {
    Write("e/list.txt", List("0 0 0 0"));
    Write("e/run.sh", R"sh(gain=0 size=0
while read -r train validation test bytes rest; do
  [ "$train" = '#' ] && continue
  eval "gain=\$((gain + $ELCANO_CASE))"
  size=$((size + bytes))
done <list.txt
echo "{\"gain\": $gain, \"size\": $size}"
)sh");
    Write("e/experiment.yaml",
          absl::StrCat("goal: g\ntemplate: list.txt\nrun: sh run.sh\nobjectives: [", objectives,
                       "]\ncases: {train: train, validation: validation, test: test}\n", config));
    Write("won/list.txt", List(winner));
  }

  static std::string List(std::string_view lines) {
    return absl::StrCat("# EVOLVE-BLOCK-START\n", lines, "\n# EVOLVE-BLOCK-END\n");
  }

  static Words Simplify(const Words& flags = {}) {
    Words words = {"simplify", "e", "--files", "won", "--out", "out"};
    words.insert(words.end(), flags.begin(), flags.end());
    return words;
  }
};

TEST_F(SimplifyTest, LossesStayWithinTheToleranceOfTheOriginalOnTrainAndValidation) {
  Prepare("1003 1000 9 0\n6 0 0 0 first\n6 0 0 0\n0 50 0 0\n# Only for the test.\n0 0 70 0",
          "export: {files: run.sh, usage: Run it.}");
  const auto report = Json<v1::SimplifyReport>(Simplify());
  EXPECT_EQ(Read("out/list.txt"), List("1000 1000 9 0\n6 0 0 0\n0 50 0 0"));
  EXPECT_EQ(Read("out/run.sh"), Read("e/run.sh"));
  EXPECT_THAT(report.changes(),
              ElementsAre("drop `6 0 0 0 first`", "drop `0 0 70 0`", "round `1003` to `1000`"));
  EXPECT_EQ(report.original().test().score(), 79);
  EXPECT_EQ(report.simplified().test().score(), 9);
  EXPECT_EQ(report.usage(), "Run it.");
  EXPECT_TRUE(report.finished());

  EXPECT_THAT(
      Ok(Simplify({"--tolerance", "0"})),
      AllOf(HasSubstr("drop `0 0 70 0`: 17 tokens, train 1015, validation 1050\n"),
            HasSubstr("Wrote out/run.sh\n\nRun it.\n"),
            ContainsRegex("original +6 +21 +1015 +1050 +79\nsimplified +4 +17 +1015 +1050 +9")));
  EXPECT_FALSE(fs::exists(root() / ".elcano"));
}

TEST_F(SimplifyTest, OtherObjectivesAndConstraintsHoldToo) {
  Prepare("9 9 9 0\n0 0 0 -5\n0 0 0 0", "", "maximize: gain, minimize: size");
  Ok(Simplify());
  EXPECT_EQ(Read("out/list.txt"), List("9 9 9 0\n0 0 0 -5"));
  Prepare("9 9 9 5\n0 0 0 -5\n0 0 0 0", "constraints: [{metric: size, at_most: 0}]");
  Ok(Simplify());
  EXPECT_EQ(Read("out/list.txt"), List("9 9 9 5\n0 0 0 -5"));
}

TEST_F(SimplifyTest, OneSetUpAndScratchServeAllAndTestCasesRunOnlyAtTheEnd) {
  Prepare("9 9 9 0 a b\n0 0 0 0 c\n0 0 0 0", R"(setup: echo setup >>"$ELCANO_START_DIR/log"
score: |
  echo >>"$ELCANO_SCRATCH/runs"
  sed "s/}/, \"runs\": $(wc -l <"$ELCANO_SCRATCH/runs")}/" "$ELCANO_RUN_OUTPUT"
)");
  const auto report = Json<v1::SimplifyReport>(Simplify());
  EXPECT_EQ(Read("log"), "setup\n");
  // The original, the drop of the first line, which fails on train, and the two others.
  EXPECT_EQ(report.simplified().train().metrics().at("runs"), 4);
  EXPECT_EQ(report.simplified().validation().metrics().at("runs"), 3);
  EXPECT_EQ(report.simplified().test().metrics().at("runs"), 2);
}

TEST_F(SimplifyTest, WhatFailsVerifyIsUndone) {
  Prepare("9 9 9 0\n0 0 0 0 a b\n0 0 0 0 safe\n0 0 0 0", "verify: grep safe list.txt");
  EXPECT_THAT(Ok(Simplify()), AllOf(HasSubstr("The result fails `verify`"),
                                    HasSubstr("Kept 2 changes"), HasSubstr("passes `verify`")));
  EXPECT_EQ(Read("out/list.txt"), List("9 9 9 0\n0 0 0 0 safe"));

  Write("won/list.txt", List("9 9 9 0\n0 0 0 0"));
  const Exit exit = Elcano(Simplify());
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, HasSubstr("the original fails `verify`"));
  EXPECT_THAT(Read("out/list.txt"), HasSubstr("safe"));
}

TEST_F(SimplifyTest, ABudgetEndsItAndResumingAddsNoTolerance) {
  Prepare("6 0 0 0 first\n6 0 0 0\n0 0 0 0\n1000 9 9 0");
  EXPECT_THAT(Ok(Simplify({"--time", "0"})), HasSubstr("Kept 0 changes in 0 trials"));
  EXPECT_EQ(Read("out/list.txt"), Read("won/list.txt"));
  EXPECT_THAT(Ok(Simplify({"--trials", "1"})), HasSubstr("--resume carries on"));
  EXPECT_EQ(Read("out/list.txt"), List("6 0 0 0\n0 0 0 0\n1000 9 9 0"));
  EXPECT_THAT(Ok(Simplify({"--resume"})), Not(HasSubstr("first")));
  EXPECT_EQ(Read("out/list.txt"), List("6 0 0 0\n1000 9 9 0"));
  EXPECT_EQ(Elcano(Simplify({"--resume", "--tolerance", "0"})).status, 1);
}

TEST_F(SimplifyTest, AnInterruptionLosesNothingAndLeavesNothing) {
  Prepare("9 9 9 0\n0 0 0 0 a b\n0 0 0 0 wait",
          "build: grep -q wait list.txt || ! grep -q 9 list.txt || sleep 600\n"
          "limits: {timeout: 10m}\nbudget: {candidates: 0}");
  Ok({"run", "e"});
  Ok({"propose", "e", "--files", "won"});
  Ok({"run", "e"});
  const std::string experiments = Ok({"experiments"}) + Ok({"candidates"});
  ASSERT_OK(MakeFolders(root() / "tmp"));
  variables_["TMPDIR"] = root() / "tmp";
  for (const int signal : {SIGINT, SIGKILL}) {
    ASSERT_OK(RemoveTree(root() / "out"));
    const auto child = Start({"simplify", "--out", "out"});
    EXPECT_TRUE(Eventually([&] { return Read("out/list.txt") == List("9 9 9 0\n0 0 0 0 wait"); }));
    const Exit exit = child->Signal(signal);
    EXPECT_EQ(exit.status, 128 + signal);
    EXPECT_EQ(exit.err.find("--resume") != std::string::npos, signal == SIGINT) << exit.err;
  }
  EXPECT_EQ(Ok({"experiments"}) + Ok({"candidates"}), experiments);
  for (const auto& entry : fs::directory_iterator(root() / "tmp")) {
    EXPECT_THAT(entry.path().filename(), HasSubstr("elcano-cores"));
  }
}

TEST_F(SimplifyTest, TakesACandidateFromACoordinatorWithoutItsFolder) {
  Write("version", "1");
  Prepare("TUNE_INT(a, 1003, 1002, 1003) 9 9 0\n0 0 0 0",
          "fingerprint: cat \"$ELCANO_START_DIR/version\"\nexport: {files: run.sh}");
  Ok({"run", "e", "--candidates", "0"});
  Ok({"propose", "e", "--files", "won"});
  Ok({"run", "e", "--candidates", "0"});
  ASSERT_OK(RemoveTree(root() / "e"));
  const auto server = Start({"serve"});
  const Words remote = {"simplify", "e", "--out", "out", "--connect", ".elcano/client.json"};
  ASSERT_TRUE(Eventually([&] { return Elcano({"workers", remote[4], remote[5]}).status == 0; }));
  EXPECT_THAT(Ok(remote),
              AllOf(HasSubstr("candidate 1 of e, the winner"), HasSubstr("out/run.sh")));
  EXPECT_EQ(Read("out/list.txt"), List("1000 9 9 0"));
  Ok({"simplify", "--candidate", "0", "--out", "out"});
  EXPECT_EQ(Read("out/list.txt"), List("0 0 0 0"));

  Write("version", "2");
  EXPECT_THAT(Elcano(remote).err, HasSubstr("the fingerprint here is `2`"));
}

TEST_F(SimplifyTest, RefusesWhatItCannotDo) {
  const auto expect_refusal = [&](const Words& words, const std::string& cause) {
    const Exit exit = Elcano(words);
    EXPECT_EQ(exit.status, 2) << cause;
    EXPECT_THAT(exit.err, HasSubstr(cause));
  };
  Prepare("9 9 9 0",
          "vars: {by: count}\nwhen: {by=time: {objectives: {maximize: gain, noisy: true}}}");
  expect_refusal(Simplify({"--var", "by=time"}), "`gain` is noisy");
  expect_refusal(Simplify({"--tolerance", "nan"}), "from 0 to 100");
  expect_refusal(Simplify({"--candidate", "1"}), "--candidate");
  expect_refusal(Simplify({"--resume"}), "out is not a folder");
  expect_refusal({"simplify", "e", "--out", "out"}, "add --files");
  expect_refusal({"simplify", "--files", "won", "--out", "out"}, "name the experiment's folder");
  expect_refusal({"simplify", "e", "--files", "won", "--out", "e"}, "seed would be overwritten");
  Write("won/list.txt", "9 9 9 0\n");
  expect_refusal(Simplify(), "no evolve block");
  EXPECT_FALSE(fs::exists(root() / "out"));
}

}  // namespace
}  // namespace elcano
