// `elcano run` and the commands around it, on one machine.
#include <unistd.h>

#include <csignal>
#include <future>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "server/llm/scripted_endpoint.h"
#include "tests/fixture.h"

namespace elcano {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Response = ScriptedEndpoint::Response;

Response Rewrite(std::string_view block) {
  return ScriptedEndpoint::Chat(absl::StrCat("```sh\n", block, "\n```"));
}

Words RunWith(const ScriptedEndpoint& model, int candidates) {
  return {"run",        "e",         "--model",      "openai/scripted",
          "--base-url", model.url(), "--candidates", absl::StrCat(candidates),
          "--slots",    "1"};
}

using RunTest = ElcanoTest;

TEST_F(RunTest, TheTutorialImprovesWithoutAModelAndItsExportScoresTheSame) {
  variables_["PATH"] = absl::StrCat(TOOLCHAIN_BIN, ":/usr/bin:/bin");
  const std::string tutorial = fs::absolute("configs/tutorial");
  const std::string out = Ok({"run", tutorial, "--candidates", "3"});
  EXPECT_THAT(out, AllOf(HasSubstr("No model is in use"), HasSubstr("--model openai/"),
                         ContainsRegex("train +validation +test"), Not(HasSubstr("\x1b")),
                         HasSubstr("export tutorial --out best")));
  const v1::Experiment result = Status();
  EXPECT_LT(result.best().test().score(), 0.95 * result.baseline().test().score());

  Ok({"export", "tutorial", "--out", "best"});
  EXPECT_THAT(Read("best/policy.cc"), Not(HasSubstr("TUNE_")));
  const auto test = Json<v1::Evaluation>({"eval", tutorial, "--files", "best", "--cases", "test"});
  EXPECT_EQ(test.score(), result.best().test().score());
  EXPECT_EQ(test.cases_size(), 2);
  EXPECT_EQ(Json<v1::Evaluation>({"eval", tutorial}).score(), result.baseline().score());
}

TEST_F(RunTest, ANoisySearchRunsOnACoreOfItsOwnAndSaysWhatItCanClaim) {
  // Each run differs by up to 1%.
  const auto write = [&](const std::string& folder, std::string_view block) {
    Write(folder + "/policy.sh",
          absl::StrCat("# EVOLVE-BLOCK-START\n", block, "\n# EVOLVE-BLOCK-END\n", R"sh(
luck=$(($(od -An -N2 -tu2 /dev/urandom) % 100))
echo "{\"time\": $((time + luck)), \"cpus\": $(nproc)}"
)sh"));
    Write(
        folder + "/experiment.yaml",
        "goal: g\ntemplate: policy.sh\nrun: sh policy.sh\nbudget: {candidates: 0}\n"
        "objectives: [{minimize: time, noisy: true}]\nnoise: {ranking_runs: 40, final_runs: 40}\n");
  };
  write("faster", "time=$((1000 * TUNE_INT(cost, 10, 8, 10)))");
  EXPECT_THAT(Ok({"run", "faster"}),
              AllOf(HasSubstr("with cost = 8"), ContainsRegex("winner +[0-9]+ ± [0-9]+"),
                    ContainsRegex("a measurable gain on the train cases: \\+(19|20)\\.")));
  EXPECT_LE(Status().best().metrics().at("cpus"), 2);
  EXPECT_THAT(Ok({"show", "0"}), ContainsRegex("cost +8 +8 to 10 +- +at its lower bound"));
  EXPECT_THAT(Ok({"export", "--out", "best"}), HasSubstr("a measurable gain"));
  EXPECT_THAT(Ok({"eval", "faster"}), ContainsRegex("train cases: [0-9.]+ ± "));

  write("slower", "time=$((1000 * TUNE_INT(cost, 10, 10, 11)))");
  EXPECT_THAT(Ok({"run", "slower"}), HasSubstr("no measurable gain"));
}

TEST_F(RunTest, EachKindOfBadCandidateIsNamedAndTheSearchGoesOn) {
  const Words blocks = {"if (",   "kill -SEGV $$", "sleep 600",  "yes",
                        "exit 0", "gain=NaN",      "gain=1e999", "printf '\\033[2J' >&2; exit 3",
                        "gain=5"};
  const ScriptedEndpoint model([&](const auto&, int index) {
    return index < std::ssize(blocks) ? Rewrite(blocks[index]) : ScriptedEndpoint::Chat("");
  });
  WriteExperiment(
      "e", "gain=0",
      "build: sh -n policy.sh\nlimits: {timeout: 5s, output: 1MiB}\nsearch: {repairs: 0}");
  Ok(RunWith(model, 10));
  std::vector<v1::Failure::Kind> kinds;
  for (const v1::Candidate& candidate : Candidates()) kinds.push_back(candidate.failure().kind());
  using F = v1::Failure;
  EXPECT_THAT(kinds, ::testing::UnorderedElementsAre(
                         F::KIND_UNSPECIFIED, F::BUILD_FAILED, F::CRASHED, F::TIMEOUT,
                         F::OUTPUT_LIMIT, F::NO_SCORE, F::NON_FINITE_SCORE, F::NON_FINITE_SCORE,
                         F::STEP_FAILED, F::KIND_UNSPECIFIED, F::BAD_REPLY));
  EXPECT_EQ(Status().best().score(), 5);
  for (int id = 0; id <= 10; ++id)
    EXPECT_THAT(Ok({"show", absl::StrCat(id)}), Not(HasSubstr("\x1b")));
}

TEST_F(RunTest, BadInputStopsBeforeAnyModelCall) {
  const ScriptedEndpoint model([](const auto&, int) { return Rewrite("gain=1"); });
  const auto expect_refusal = [&](const std::string& cause) {
    const Exit exit = Elcano(RunWith(model, 1));
    EXPECT_EQ(exit.status, 2) << cause;
    EXPECT_THAT(exit.err, ContainsRegex(cause));
  };
  expect_refusal("e");
  WriteExperiment("e", "gain=0", "budgit: {candidates: 3}");
  expect_refusal("experiment.yaml:5.*budget");
  WriteExperiment("e", "gain=TUNE_INT(g, 1, 2)");
  expect_refusal("policy.sh:2");
  WriteExperiment("e", "# EVOLVE-BLOCK-START");
  expect_refusal("policy.sh:2");
  WriteExperiment("e", "echo out of luck >&2; exit 1");
  expect_refusal("out of luck");
  Write("e/policy.sh", "gain=0\n");
  expect_refusal("policy.sh.*EVOLVE-BLOCK-START");
  EXPECT_THAT(model.requests(), IsEmpty());
  EXPECT_EQ(Elcano({"run", "e", "--candidate", "1"}).status, 2);
  for (const char* flag : {"--dollars", "--calls", "--time", "--from"}) {
    EXPECT_THAT(Elcano({"run", "e", flag, ""}).err, HasSubstr(absl::StrCat(flag, ": it is empty")));
  }
  EXPECT_EQ(Elcano({"status", "--state", "nowhere"}).status, 2);
  EXPECT_FALSE(fs::exists(root() / "nowhere"));
}

TEST_F(RunTest, ResumesAfterAnInterruptAndAKillWithNothingLost) {
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future();
  const ScriptedEndpoint model([&](const auto&, int index) {
    if (index == 2 || index == 4) released.wait();
    return Rewrite(absl::StrCat("gain=", index + 1));
  });
  WriteExperiment("e", "gain=0");
  for (const auto& [signal, requests] : {std::pair(SIGINT, 3), std::pair(SIGKILL, 5)}) {
    const auto run = Start(RunWith(model, 4));
    EXPECT_TRUE(Eventually([&] { return std::ssize(model.requests()) >= requests; }));
    const Exit second = Elcano(RunWith(model, 4));
    EXPECT_EQ(second.status, 1);
    EXPECT_THAT(second.err, HasSubstr("another coordinator"));
    EXPECT_TRUE(Status().active());
    EXPECT_EQ(run->Signal(signal).status, 128 + signal);
    EXPECT_THAT(Ok({"status"}), HasSubstr("interrupted"));
    if (signal == SIGKILL) release.set_value();
  }
  EXPECT_THAT(Ok(RunWith(model, 4)), HasSubstr("Resuming e"));
  std::vector<double> scores;
  for (const v1::Candidate& candidate : Candidates()) scores.push_back(candidate.score());
  EXPECT_THAT(scores, ::testing::UnorderedElementsAre(0, 1, 2, 4, 6));
  EXPECT_EQ(model.requests().size(), 6);

  Ok(RunWith(model, 5));
  EXPECT_EQ(Status().best().score(), 7);
}

TEST_F(RunTest, AChangedHarnessOrToolNeverSharesARanking) {
  Write("version", "1");
  WriteExperiment(
      "e", "gain=$(cat bonus)",
      absl::StrCat("budget: {candidates: 0}\nfingerprint: cat '", root().native(), "/version'"));
  Write("e/bonus", "9");
  Ok({"run", "e"});
  Write("e/bonus", "1");
  EXPECT_THAT(Ok({"run", "e"}), HasSubstr("changed since e: file bonus"));
  EXPECT_EQ(Status().name(), "e-2");
  EXPECT_EQ(Status().best().score(), 1);
  EXPECT_EQ(Json<v1::Experiment>({"status", "e"}).best().score(), 9);

  Write("version", "2");
  Write("mine/policy.sh", Script("gain=3"));
  Ok({"propose", "e-2", "--files", "mine"});
  const Exit exit = Elcano({"run", "e"});
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, HasSubstr("fingerprint"));
  Write("version", "1");
  EXPECT_EQ(Json<v1::Experiment>({"run", "e"}).best().score(), 3);
}

TEST_F(RunTest, AForgottenMountCostsNoCandidate) {
  Write("data/gain", "4");
  const std::string block = absl::StrCat("gain=$(cat '", root().native(), "/data/gain') || exit 1");
  WriteExperiment("e", block, "budget: {candidates: 0}");
  EXPECT_THAT(Elcano({"run", "e"}).err, HasSubstr("--mount"));
  Ok({"run", "e", "--mount", "data"});
  Write("mine/policy.sh", Script(block + "\ngain=$((gain + 1))"));
  Ok({"propose", "e", "--files", "mine"});
  const Exit exit = Elcano({"run", "e"});
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, HasSubstr("--mount"));
  EXPECT_EQ(Json<v1::Experiment>({"run", "e", "--mount", "data"}).best().score(), 5);
}

TEST_F(RunTest, TheKeyReachesTheProviderAndNothingElse) {
  const ScriptedEndpoint model([](const ScriptedEndpoint::Request& request, int index) -> Response {
    if (index == 0) {
      return {.status = 401,
              .body = absl::StrCat(R"({"error": {"message": "Bad )",
                                   request.headers.at("authorization"), "\"}}")};
    }
    return Rewrite(absl::StrCat("env >&2; cat .env \"$ELCANO_CACHE/env\" >&2; exit ", index));
  });
  WriteExperiment("e", "gain=0", R"(setup: env >"$ELCANO_CACHE/env")");
  Write("e/.env", absl::StrCat("OPENAI_API_KEY=", kKey));
  const Exit refused = Elcano(RunWith(model, 2));
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, AllOf(HasSubstr("Bad Bearer"), Not(HasSubstr(kKey))));
  Ok(RunWith(model, 2));
  ASSERT_EQ(model.requests().size(), 3);
  for (const ScriptedEndpoint::Request& request : model.requests()) {
    EXPECT_EQ(request.headers.at("authorization"), absl::StrCat("Bearer ", kKey));
    EXPECT_THAT(request.body, Not(HasSubstr(kKey)));
  }
  for (const char* folder : {".elcano", "tools"}) {
    for (const auto& entry : fs::recursive_directory_iterator(root() / folder)) {
      EXPECT_EQ(ReadFile(entry).value_or("").find(kKey), std::string::npos) << entry;
    }
  }

  Write("e/notes.txt", kKey);
  EXPECT_THAT(Elcano(RunWith(model, 2)).err, HasSubstr("notes.txt: it holds the key"));
}

TEST_F(RunTest, ExportRestoresHowTheTemplateWasSaved) {
  const auto windows = [](const std::string& text) {
    return "\xEF\xBB\xBF" + absl::StrReplaceAll(text, {{"\n", "\r\n"}});
  };
  WriteExperiment("my éxperiment", "", "vars: {top: 1}");
  Write("my éxperiment/policy.sh",
        windows(Script("gain=$((TUNE_INT(g, 1, 1, 3) * ELCANO_VAR_TOP))")));
  const auto result = Json<v1::Experiment>(
      {"--state", "a state", "run", "my éxperiment/", "--candidates", "0", "--var", "top=2"});
  EXPECT_EQ(result.best().score(), 6);
  Ok({"export", "--state", "a state", "--out", "o ut"});
  EXPECT_EQ(Read("o ut/policy.sh"), windows(Script("gain=$((3 * ELCANO_VAR_TOP))")));
  EXPECT_EQ(Elcano({"export", "--state", "a state", "--out", "my éxperiment"}).status, 2);
}

TEST_F(RunTest, ExportWritesWhatMakesTheResultStandAlone) {
  WriteExperiment("e", "gain=1", "budget: {candidates: 0}");
  Write("e/harness/a.h", "a");
  ASSERT_OK(WriteFile(root() / "e/harness/build.sh", "b", 0755));
  const auto before = Json<v1::Experiment>({"run", "e"});
  WriteExperiment("e", "gain=1", R"(budget: {candidates: 0}
export: {files: [harness/*.h, harness/build.sh], usage: "Build: \e[2J\n"})");
  const auto after = Json<v1::Experiment>({"run", "e"});
  EXPECT_EQ(after.uid(), before.uid());
  EXPECT_EQ(after.harness_digest(), before.harness_digest());

  EXPECT_THAT(Ok({"export", "--out", "o"}),
              HasSubstr("o/policy.sh\nWrote o/a.h\nWrote o/build.sh\n\nBuild: \\x1b[2J\n"));
  EXPECT_EQ(Read("o/a.h") + Read("o/build.sh"), "ab");
  EXPECT_EQ(access((root() / "o/build.sh").c_str(), X_OK), 0);
  EXPECT_NE(access((root() / "o/a.h").c_str(), X_OK), 0);
  EXPECT_THAT(Ok({"export", "--out", "o", "--json"}), HasSubstr(R"("usage":"Build: )"));
}

TEST_F(RunTest, OtherFilesCanBeTheSeed) {
  WriteExperiment("e", "gain=1", "budget: {candidates: 0}");
  Write("best/policy.sh", Script("gain=TUNE_INT(g, 5, 5, 6)"));
  Ok({"run", "e"});
  EXPECT_THAT(Ok({"run", "e", "--files", "best"}), HasSubstr("export e-2 --out better"));
  EXPECT_EQ(Status().baseline().score(), 5);
  EXPECT_EQ(Status().best().score(), 6);
  EXPECT_THAT(Ok({"run", "e", "--files", "best"}), HasSubstr("Resuming e-2 "));
  EXPECT_THAT(Ok({"run", "e"}), HasSubstr("Resuming e "));
}

TEST_F(RunTest, ARelativePathInAVariableNeverGetsAnotherFoldersSetUp) {
  WriteExperiment("e", R"(gain=$(cat "$ELCANO_CACHE/gain")$ELCANO_START_DIR)",
                  R"(vars: {data: none}
fingerprint: cd "$ELCANO_START_DIR" && cksum <"$ELCANO_VAR_DATA"
setup: cd "$ELCANO_START_DIR" && cp "$ELCANO_VAR_DATA" "$ELCANO_CACHE/gain" && echo ran >>../setups
)");
  Write("one/data", "1");
  Write("t wo/data", "2");
  Write("none/other", "");
  const auto eval_in = [&](const char* folder) {
    return Child({fs::absolute("cli/elcano"), "eval", "../e", "--var", "data=data", "--cache",
                  "../cache"},
                 {{"ELCANO_START_DIR", "/inherited"}}, root() / folder)
        .Wait();
  };
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(eval_in("one").out, HasSubstr("train cases: 1\n"));
    EXPECT_THAT(eval_in("t wo").out, HasSubstr("train cases: 2\n"));
    EXPECT_EQ(eval_in("none").status, 1);
  }
  EXPECT_EQ(Read("setups"), "ran\nran\n");
}

TEST_F(RunTest, JsonPrintsZerosAndNumbersAsSuch) {
  WriteExperiment("e", "gain=0; on=TUNE_BOOL(on, true); how=TUNE_CHOICE(how, \"a\", \"b\")");
  Ok({"run", "e", "--candidates", "0"});
  EXPECT_THAT(
      Ok({"status", "--json"}),
      AllOf(HasSubstr(R"("state":"FINISHED")"), HasSubstr(R"("best":{"id":0,)"),
            HasSubstr(R"("score":0,)"), HasSubstr(R"("on":true)"), HasSubstr(R"("how":"a")")));
  EXPECT_THAT(Ok({"candidates", "--json"}), HasSubstr(R"("trial_count":4,"score":0,)"));
}

TEST_F(RunTest, SetUpCanGiveTheCasesAndRunsOnce) {
  WriteExperiment("e", "gain=${#ELCANO_CASE}",
                  absl::StrCat("setup: |\n  echo ran >>'", root().native(), R"(/setups'
  echo '{"train": ["a", "$(b) c"], "test": ["dd"]}' >"$ELCANO_CACHE/cases.json")"));
  const auto result = Json<v1::Experiment>({"run", "e", "--candidates", "0"});
  EXPECT_EQ(result.best().score(), 3.5);
  EXPECT_EQ(result.best().test().score(), 2);
  const Exit exit = Elcano({"eval", "e", "--cases", "validation"});
  EXPECT_THAT(exit.err, HasSubstr("no validation cases"));
  EXPECT_EQ(Read("setups"), "ran\n");
}

// Under another digest, a stored experiment would no longer resume.
TEST_F(RunTest, ADigestIsTheSameInEveryRelease) {
  Write("e/p.sh", R"(# EVOLVE-BLOCK-START
gain=TUNE_INT(g, 1, 1, 3)
# EVOLVE-BLOCK-END
echo "{\"gain\": $gain, \"size\": $((gain*2))}"
)");
  Write("e/experiment.yaml", "goal: g\ntemplate: p.sh\nrun: sh p.sh\nobjectives: [maximize: gain]");
  EXPECT_EQ(Json<v1::Experiment>({"run", "e", "--candidates", "0"}).digest(),
            "247356724743f9f7e7630db162296b18f507b2c900fb10d28bd6be7c0e187ccf");
}

TEST_F(RunTest, TheSameSeedRepeatsASearch) {
  WriteExperiment("e", "gain=$((TUNE_INT(g, 1, 0, 9999) * 7 + 3))", "tuner: {trials: 4}");
  const auto search = [&](const char* state, const char* seed) {
    Ok({"run", "e", "--candidates", "3", "--slots", "1", "--seed", seed, "--state", state});
    return Ok({"candidates", "--state", state}) + Ok({"show", "0", "--state", state});
  };
  const std::string first = search("a", "1");
  EXPECT_EQ(search("b", "1"), first);
  EXPECT_NE(search("c", "2"), first);
}

}  // namespace
}  // namespace elcano
