// Runs the real `elcano` binary, as a user would, in a folder of the test's own.
#ifndef ELCANO_TESTS_FIXTURE_H_
#define ELCANO_TESTS_FIXTURE_H_

#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/testing.h"
#include "elcano/v1/experiment.pb.h"

namespace elcano {

using Words = std::vector<std::string>;

struct Exit {
  // 128 + N after signal N.
  int status = -1;
  std::string out;
  std::string err;
};

// Killed with this object, if it is still running.
class Child {
 public:
  Child(const Words& argv, const std::map<std::string, std::string>& variables,
        const fs::path& folder);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  Exit Wait();
  Exit Signal(int signal);

 private:
  TempFolder logs_ = *TempFolder::Create();
  pid_t pid_ = 0;
};

// Waits for a condition, for up to two minutes.
bool Eventually(const std::function<bool()>& condition);

// Fails the test unless it is the JSON of such a message.
void ParseJson(std::string_view json, google::protobuf::Message& message);

class ElcanoTest : public ::testing::Test {
 protected:
  static constexpr char kKey[] = "sk-made-up-for-this-test";

  std::unique_ptr<Child> Start(Words arguments);
  Exit Elcano(Words arguments) { return Start(std::move(arguments))->Wait(); }
  // Expects it to succeed, and returns its standard output.
  std::string Ok(Words arguments);

  template <typename Message>
  Message Json(Words arguments) {
    arguments.emplace_back("--json");
    Message message;
    ParseJson(Ok(std::move(arguments)), message);
    return message;
  }
  v1::Experiment Status() { return Json<v1::Experiment>({"status"}); }
  std::vector<v1::Candidate> Candidates(const std::string& name = "");

  void Write(const fs::path& path, std::string_view content);
  std::string Read(const fs::path& path) { return ReadFile(root() / path).value_or("(missing)"); }

  // An experiment whose template is a shell script around `block`, and whose score is $gain.
  // `config` is added to its experiment.yaml.
  void WriteExperiment(const std::string& folder, std::string_view block,
                       std::string_view config = "");
  static std::string Script(std::string_view block);

  const fs::path& root() const { return root_.path(); }

  std::map<std::string, std::string> variables_ = {{"OPENAI_API_KEY", kKey}};

 private:
  TempFolder root_ = *TempFolder::Create();
};

}  // namespace elcano

#endif  // ELCANO_TESTS_FIXTURE_H_
