#include "tests/fixture.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "google/protobuf/json/json.h"

namespace elcano {
namespace {

std::vector<char*> Pointers(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Child::Child(const Words& argv, const std::map<std::string, std::string>& variables,
             const fs::path& folder) {
  Words environment;
  for (const auto& [name, value] : variables) environment.push_back(absl::StrCat(name, "=", value));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!variables.contains(text.substr(0, text.find('=')))) environment.push_back(text);
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 1, (logs_.path() / "out").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, 2, (logs_.path() / "err").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  Words command = {"env", "--chdir", folder};
  command.insert(command.end(), argv.begin(), argv.end());
  CHECK_EQ(posix_spawnp(&pid_, "env", &actions, nullptr, Pointers(command).data(),
                        Pointers(environment).data()),
           0);
  posix_spawn_file_actions_destroy(&actions);
}

Child::~Child() {
  if (pid_ == 0) return;
  const Exit exit = Signal(SIGKILL);
  EXPECT_THAT(exit.err, ::testing::Not(::testing::HasSubstr("Sanitizer")));
}

Exit Child::Wait() {
  int status = 0;
  CHECK_EQ(waitpid(std::exchange(pid_, 0), &status, 0) > 0, true);
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = *ReadFile(logs_.path() / "out"),
          .err = *ReadFile(logs_.path() / "err")};
}

Exit Child::Signal(int signal) {
  CHECK_GT(pid_, 0);
  kill(pid_, signal);
  return Wait();
}

bool Eventually(const std::function<bool()>& condition) {
  for (const absl::Time end = absl::Now() + absl::Minutes(2); absl::Now() < end;) {
    if (condition()) return true;
    absl::SleepFor(absl::Milliseconds(50));
  }
  return false;
}

void ParseJson(std::string_view json, google::protobuf::Message& message) {
  EXPECT_OK(google::protobuf::json::JsonStringToMessage(json, &message)) << json;
}

std::unique_ptr<Child> ElcanoTest::Start(Words arguments) {
  arguments.insert(arguments.begin(), fs::absolute("cli/elcano"));
  std::map<std::string, std::string> variables = variables_;
  variables.emplace("ELCANO_TOOLS_DIR", root() / "tools");
  return std::make_unique<Child>(arguments, variables, root());
}

std::string ElcanoTest::Ok(Words arguments) {
  const Exit exit = Elcano(std::move(arguments));
  EXPECT_EQ(exit.status, 0) << exit.out << exit.err;
  return exit.out;
}

std::vector<v1::Candidate> ElcanoTest::Candidates(const std::string& name) {
  Words arguments = {"candidates", "--json"};
  if (!name.empty()) arguments.push_back(name);
  std::vector<v1::Candidate> candidates;
  const std::string lines = Ok(arguments);
  for (const std::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
    ParseJson(line, candidates.emplace_back());
  }
  return candidates;
}

void ElcanoTest::Write(const fs::path& path, std::string_view content) {
  ASSERT_OK(WriteFile(root() / path, content));
}

std::string ElcanoTest::Script(std::string_view block) {
  return absl::StrCat("# EVOLVE-BLOCK-START\n", block, "\n# EVOLVE-BLOCK-END\n",
                      R"(echo "{\"gain\": $gain, \"feedback\": \"seen on $ELCANO_CASE\"}")", "\n");
}

void ElcanoTest::WriteExperiment(const std::string& folder, std::string_view block,
                                 std::string_view config) {
  Write(fs::path(folder) / "policy.sh", Script(block));
  Write(fs::path(folder) / "experiment.yaml", absl::StrCat(R"(goal: Gain as much as you can.
template: policy.sh
run: sh policy.sh
objectives: [maximize: gain]
)",
                                                           config, "\n"));
}

}  // namespace elcano
