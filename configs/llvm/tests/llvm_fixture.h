// Runs the LLVM experiments for real, on the small program in project/.
#ifndef ELCANO_CONFIGS_LLVM_TESTS_LLVM_FIXTURE_H_
#define ELCANO_CONFIGS_LLVM_TESTS_LLVM_FIXTURE_H_

#include <string>
#include <string_view>

#include "tests/fixture.h"

namespace elcano {

class LlvmTest : public ElcanoTest {
 protected:
  void SetUp() override;

  // Shared by all tests, so that each experiment is set up once.
  static fs::path Shared(const char* name);

  static fs::path Experiment(std::string_view name) { return fs::absolute("configs/llvm") / name; }

  // `elcano VERB` on an experiment, with no corpus chosen.
  static Words Command(const char* verb, std::string_view experiment);

  // The same on the project, linked and checked, with the template that is in files/.
  static Words OnProject(const char* verb, std::string_view experiment);

  // Writes files/policy.cc, whose ShouldInline has this body. `before` comes before it.
  void WriteInlinePolicy(std::string_view body, std::string_view before = "");

  // Runs a script in root(), with $ELCANO_CACHE as set-up left it for the project, $HARNESS,
  // $PROJECT, and with the pinned c++, clang, opt and llvm-config first on PATH.
  std::string Shell(std::string_view experiment, std::string_view script);
};

inline Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_TESTS_LLVM_FIXTURE_H_
