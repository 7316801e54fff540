// What `export` writes stands alone, and gives plain clang the very program that was scored.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "configs/llvm/tests/llvm_fixture.h"

namespace elcano {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

// The harness's steps, by hand, so that the program can be seen. `plain FLAG...` then builds from
// source as a user would, with the paths that a recipe has.
constexpr char kScoreByHand[] = R"sh(
  mkdir trial scratch source
  cp -RL "$HARNESS" files/* trial
  cp -RL "$PROJECT" recipe
  (
    cd trial
    export ELCANO_SCRATCH=$PWD/../scratch
    if [ -e policy.cc ]; then
      harness/build.sh && "$ELCANO_CACHE/tools/harness" record shapes
    else
      harness/plugin/flatten.sh *.txt >pipeline.line
    fi
    "$ELCANO_CACHE/tools/harness" score shapes
  )
  plugin=$PWD/out/plugin.so
  cd source
  plain() {
    n=0
    for file in ../recipe/*.c ../recipe/*.cc; do
      clang -DNDEBUG "$@" -c "$file" -o $n.o
      n=$((n + 1))
    done
  }
  is_stock() { cmp program "$ELCANO_CACHE/programs/shapes/stock/program"; }
  is_scored() { cmp program ../trial/replay/program && ! is_stock; }
)sh";

class DeployTest : public LlvmTest {
 protected:
  // Searches from the template in files/, exports it, builds the plug-in as the export says, and
  // runs `script`. Returns the first case's feedback.
  std::string Deploy(std::string_view experiment, std::string_view script) {
    Ok(OnProject("run", experiment) + Words{"--candidates", "0", "--trials", "1"});
    std::string build;
    const std::string usage = Ok({"export", "--out", "out"});
    for (const std::string_view line : absl::StrSplit(usage, '\n')) {
      if (line.starts_with("  c++ ")) build = line;
    }
    // Optimising the plug-in would double the test's time.
    return Shell(experiment, absl::StrCat("(cd out &&", build, " -O0)", kScoreByHand, script));
  }

  static std::string FileByFile(std::string_view level) {
    return absl::StrCat("plain ", level, " && c++ ?.o -o program && is_stock\n", "plain ", level,
                        " -fpass-plugin=\"$plugin\" && c++ ?.o -o program && is_scored\n");
  }
};

TEST_F(DeployTest, InlineSize) {
  WriteInlinePolicy("return stock_inlines || call.getCalledFunction()->hasOneUse();");
  const std::string metrics = Deploy("inline_size", FileByFile("-Oz"));
  EXPECT_THAT(metrics, ContainsRegex(R"(\+[0-9]+ Area: [^\\]* Unlike stock, inlines 1x Stack::)"));
  EXPECT_THAT(metrics, ContainsRegex("data and switch tables [1-9][0-9]+ -> [1-9][0-9]+,"));
  EXPECT_THAT(metrics, ContainsRegex(R"(-[0-9]+ Stack::Grow: [0-9]+ -> 0\. \(shared)"));
}

TEST_F(DeployTest, InlineFeatures) {
  Write("files/policy.cc", R"(#include "features_policy.h"
      bool ShouldInlineCall(const CallFeatures& call) {
        // EVOLVE-BLOCK-START
        return call.callee_users <= 2 && call.callee_basic_block_count > 1 && call.node_count > 0;
        // EVOLVE-BLOCK-END
      })");
  EXPECT_THAT(Deploy("inline_features", FileByFile("-Oz")), HasSubstr("Inlined at"));
}

TEST_F(DeployTest, InlineSpeed) {
  WriteInlinePolicy("return false;");
  const std::string metrics = Deploy("inline_speed", R"sh(
      plain -O3 -fprofile-generate && c++ -fprofile-generate ?.o -o program
      LD_LIBRARY_PATH=$env/lib LLVM_PROFILE_FILE=raw ./program && llvm-profdata merge raw -o profile
      plain -O3 -flto=thin -fprofile-use=profile
      c++ -O3 -flto=thin ?.o -o program && is_stock
      c++ -O3 -flto=thin -Wl,--load-pass-plugin="$plugin" ?.o -o program && is_scored)sh");
  EXPECT_THAT(metrics, ContainsRegex(R"(\+[0-9]+ Perimeter: 0 -> [0-9]+\. \(imported)"));
  EXPECT_THAT(metrics,
              ContainsRegex("Hottest calls kept, by the profile: [0-9]+x [A-Za-z]+ -> Mix"));
}

TEST_F(DeployTest, RegallocPriority) {
  Write("files/policy.cc", R"(#include <cstdio>
      #include "priority_policy.h"
      struct Farewell { ~Farewell() { std::fputs("The thread has ended.\n", stderr); } };
      double Priority(const LiveRange& range) {
        thread_local Farewell farewell;
        // EVOLVE-BLOCK-START
        return range.stage == kAssign && range.weight > 0 ? 1e6 / range.size : 0;
        // EVOLVE-BLOCK-END
      })");
  const std::string output = Deploy("regalloc_priority", FileByFile("-O3") + R"sh(
      clang -O3 -fpass-plugin="$plugin" -c ../recipe/mix.c 2>&1 | sed 's/^/Deployed: /')sh");
  EXPECT_THAT(output, ContainsRegex("[0-9]+ Mix: [0-9]+ ->"));
  // One that outlived the plug-in would crash the compiler now and then.
  EXPECT_THAT(output, HasSubstr("Deployed: The thread has ended."));
}

TEST_F(DeployTest, PassPipeline) {
  Write("files/pipeline.txt",
        "\xEF\xBB\xBF# "
        "EVOLVE-BLOCK-START\r\nalways-inline\r\ncoro-early,cgscc(coro-split),coro-cleanup\r\n"
        "function(\r\n  sroa,  # Why\r\n"
        "  loop(\r\n    \"\"\r\n  )\r\n  simplifycfg\r\n)\r\n\"globaldce\"\r\n# "
        "EVOLVE-BLOCK-END\r\n");
  EXPECT_THAT(Deploy("pass_pipeline", FileByFile("-Oz") + R"sh(
      passes=$(../out/flatten.sh ../out/pipeline.txt) && echo "[$passes]"
      plain -Oz -Xclang -disable-llvm-passes -Xclang -emit-llvm-uselists -emit-llvm
      for n in ?.o; do
        opt -passes="$passes" $n -o opt.bc && clang -Oz -Xclang -disable-llvm-passes -c opt.bc -o $n
      done
      c++ ?.o -o program && is_scored)sh"),
              HasSubstr("[always-inline,coro-early,cgscc(coro-split),coro-cleanup,"
                        "function(sroa,simplifycfg),globaldce]"));
}

}  // namespace
}  // namespace elcano
