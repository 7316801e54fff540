#include "configs/llvm/tests/llvm_fixture.h"

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"

namespace elcano {
namespace {

// The commands of a user's machine, made of the pinned packages.
constexpr char kPreamble[] = R"sh(
  mkdir -p bin
  env=$ELCANO_CACHE/env
  wrap() { printf '#!/bin/sh\nexec %s "$@"\n' "$2" >"bin/$1" && chmod +x "bin/$1"; }
  clang="'$env/bin/clang-22' --no-default-config -Qunused-arguments -fuse-ld=lld"
  wrap c++ "$clang --driver-mode=g++ --config='$ELCANO_CACHE/pinned.cfg'"
  wrap clang "$clang --config='$ELCANO_CACHE/pinned.cfg'"
  PATH=$PWD/bin:$env/bin:$PATH
  unset LIBRARY_PATH
)sh";

}  // namespace

fs::path LlvmTest::Shared(const char* name) { return fs::path(::testing::TempDir()) / name; }

void LlvmTest::SetUp() {
  // The user's own, so that LLVM is installed once.
  const char* const tools = std::getenv("ELCANO_TOOLS_DIR");
  ASSERT_NE(tools, nullptr) << "./bazelw sets it";
  variables_["ELCANO_TOOLS_DIR"] = tools;

  // As a recipe, the program needs no headers or libraries of this machine.
  const fs::path project = Shared("a corpus") / "shapes";
  if (fs::exists(project)) return;
  fs::create_directories(project);
  fs::copy("configs/llvm/tests/project", project);
}

Words LlvmTest::Command(const char* verb, std::string_view experiment) {
  return {verb, Experiment(experiment), "--cache", Shared("other")};
}

Words LlvmTest::OnProject(const char* verb, std::string_view experiment) {
  return {verb,      Experiment(experiment),
          "--cache", Shared("caches") / experiment,
          "--var",   "corpus=" + Shared("a corpus").native(),
          "--files", "files"};
}

void LlvmTest::WriteInlinePolicy(std::string_view body, std::string_view before) {
  Write("files/policy.cc", absl::Substitute(R"(#include "inline_policy.h"
      $1
      bool ShouldInline(llvm::CallBase& call, llvm::FunctionAnalysisManager&, bool stock_inlines) {
        // EVOLVE-BLOCK-START
        $0
        // EVOLVE-BLOCK-END
      })",
                                            body, before));
}

std::string LlvmTest::Shell(std::string_view experiment, std::string_view script) {
  std::map<std::string, std::string> variables = {{"HARNESS", Experiment("harness")},
                                                  {"PROJECT", Shared("a corpus") / "shapes"}};
  for (const fs::path& setup : fs::directory_iterator(Shared("caches") / experiment / "setups")) {
    if (fs::exists(setup / "0/tools")) variables["ELCANO_CACHE"] = setup / "0";
  }
  const Exit exit =
      Child({"/bin/sh", "-euc", absl::StrCat(kPreamble, script)}, variables, root()).Wait();
  EXPECT_EQ(exit.status, 0) << exit.out << exit.err;
  return exit.out;
}

}  // namespace elcano
