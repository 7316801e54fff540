// A user's compile_commands.json, and a user's LLVM.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/random.h"
#include "configs/llvm/tests/llvm_fixture.h"

namespace elcano {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

std::string JsonString(std::string_view text) {
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
}

std::string JsonList(const Words& words) {
  const auto quote = [](std::string* out, const std::string& word) { *out += JsonString(word); };
  return absl::StrCat("[", absl::StrJoin(words, ",", quote), "]");
}

// As CMake quotes.
std::string CommandLine(const Words& words, std::string_view space = " ") {
  return absl::StrJoin(words, space, [](std::string* out, const std::string& word) {
    *out += word.find_first_of(" \"\\'") == std::string::npos ? word : JsonString(word);
  });
}

class OwnCodeTest : public LlvmTest {
 protected:
  // Files that need no header of this machine.
  void SetUp() override {
    LlvmTest::SetUp();
    for (const char* name : {"shapes.h", "area.cc", "perimeter.cc", "mix.c"}) {
      Write(fs::path("my src") / name, *ReadFile(Shared("a corpus") / "shapes" / name));
    }
    Write("my src/broken.c", "#include \"no_such_header.h\"\n");
    Write("my src/start.S", "nop\n");
    Write("my src/needs.c", "int Needed(void) { return ANSWER + sizeof NAME; }\n");
    Write("build/flags.rsp", "-DANSWER=42\r\n\"-DNAME=\\\"a b\\\"\"\r\n");
    Write("build/compile_commands.json",
          "\xEF\xBB\xBF"
          R"([
      {"directory": ".", "file": "../my src/area.cc", "command":
       "ccache g++ -O2 -g -Werror -fconserve-stack -mtune=intel -MD -MF a.d -o a.o -c \"../my src/area.cc\""},
      {"directory": "../my src", "file": "perimeter.cc",
       "arguments": ["c++", "-flto=auto", "-fno-tree-loop-if-convert", "-c", "perimeter.cc"]},
      {"directory": "../my src", "file": "mix.c", "command": "env A=b distcc cc -c mix.c"},
      {"directory": "../my src", "file": "mix.c", "command": "cc -fPIC -c mix.c"},
      {"directory": ".", "file": "../my src/needs.c", "command": "cc @flags.rsp -c '../my src/needs.c'"},
      {"directory": "../my src", "file": "broken.c", "command": "cc -c broken.c"},
      {"directory": "../my src", "file": "gone.c", "command": "cc -c gone.c"},
      {"directory": "../my src", "file": "start.S", "command": "cc -c start.S"}])");
  }

  Words Own(const char* verb, const Words& more = {}) {
    return Command(verb, "pass_pipeline") + Words{"--var", "corpus=build/compile_commands.json"} +
           more;
  }
};

TEST_F(OwnCodeTest, LooseFilesAreSplitAndTheSkippedAreNamed) {
  EXPECT_THAT(Ok(Own("run", {"--candidates", "0", "--trials", "1"})),
              AllOf(HasSubstr("Source files compiled: 4"),
                    HasSubstr("rejects: -fconserve-stack -fno-tree-loop-if-convert -mtune=intel"),
                    HasSubstr("'no_such_header.h' file not found: ../my src/broken.c"),
                    HasSubstr("an earlier entry compiles it too: ../my src/mix.c"),
                    HasSubstr("if it is generated: ../my src/gone.c"),
                    HasSubstr("it is not C or C++ source: ../my src/start.S")));
  EXPECT_TRUE(Status().baseline().has_validation());

  // A skipped file that compiles by now is noticed.
  Write("my src/no_such_header.h", "");
  EXPECT_THAT(Elcano(Own("eval")).err, HasSubstr("Source files compiled: 5"));
  fs::remove(root() / "my src/no_such_header.h");

  // So is a changed header.
  const auto bytes = [&] { return Json<v1::Evaluation>(Own("eval")).metrics().at("loaded_bytes"); };
  const double before = bytes();
  Write("my src/shapes.h", Read("my src/shapes.h") +
                               "inline int table[5000] = {1};\n"
                               "__attribute__((used)) inline int* row = table;\n");
  // Two train files now hold the table, and it counts once.
  EXPECT_NEAR(bytes() - before, 20000, 100);
}

TEST_F(OwnCodeTest, TheUsersCommandsLinkAndCheck) {
  const Words library = {"--var", "files=(mix|needs)[.]c$", "--var",
                         "link=$CXX -shared -nostdlib $OBJECTS -o $PROGRAM"};
  const auto result = Json<v1::Evaluation>(
      Own("eval", library + Words{"--var", "check=grep -q Needed \"$PROGRAM\""}));
  EXPECT_EQ(result.cases(0).name(), "program");

  const Exit exit = Elcano(Own("eval", library + Words{"--var", "check=echo It is wrong; false"}));
  EXPECT_NE(exit.status, 0);
  EXPECT_THAT(exit.err, HasSubstr("It is wrong"));
}

TEST_F(OwnCodeTest, BadVariablesAreExplained) {
  Write("bad.json", "[{]");
  const auto error = [&](const char* experiment, const Words& variables) {
    Words command = Command("eval", experiment);
    for (const std::string& variable : variables) command = command + Words{"--var", variable};
    return Elcano(command).err;
  };
  EXPECT_THAT(error("pass_pipeline", {"corpus=nowhere"}), HasSubstr("must be starter, debian"));
  EXPECT_THAT(error("pass_pipeline", {"corpus=bad.json"}), HasSubstr("bad.json is not JSON"));
  EXPECT_THAT(error("pass_pipeline", {"llvm=build"}), HasSubstr("has no bin/llvm-config"));
  EXPECT_THAT(error("pass_pipeline", {"link=ld"}), HasSubstr("only for a compile_commands.json"));
  EXPECT_THAT(error("inline_speed", {"corpus=build"}),
              HasSubstr("set the variables link and check"));
  EXPECT_THAT(error("inline_speed", {"measure=cycles"}), HasSubstr("instructions or time"));
}

TEST_F(OwnCodeTest, EveryWayToWriteACommandGivesTheSameFlags) {
  const std::vector<Words> kept = {{"-DA=\"b c\""}, {"-I", "-o"},         {"-D", "X='y'"},
                                   {"-std=c11"},    {"-Ia\\b"},           {"-isystem", "a b"},
                                   {"-fPIC"},       {"-Wa,--noexecstack"}};
  const std::vector<Words> dropped = {
      {"-O2"},  {"-o", "x y.o"}, {"-MF", "x.d"},
      {"-MMD"}, {"-ggdb"},       {"-Werror=format=2"},
      {"-c"},   {"-flto"},       {"-Xclang", "-include-pch", "-Xclang", "x.pch"}};
  const std::vector<Words> compilers = {{"cc"},
                                        {"/usr/bin/ccache", "gcc-12"},
                                        {"env", "CC=gcc", "sccache", "clang"},
                                        {"cmake", "-E", "env", "A=b", "/usr/bin/cc"},
                                        {"distcc", "mpicc"}};
  Random random(1);
  Words entries;
  Words expected;
  for (int i = 0; i < 300; ++i) {
    const std::string file = absl::StrCat("file ", i, ".c");
    Write(file, "");
    Words flags = {"--target=x86_64-linux-gnu", "--gcc-toolchain=/usr"};
    Words words;
    for (size_t left = random.Index(8); left > 0; --left) {
      words = words + dropped[random.Index(dropped.size())];
      const Words& flag = kept[random.Index(kept.size())];
      words = words + flag;
      flags = flags + flag;
    }
    if (random.Index(2) == 0) {
      Write(file + ".rsp", CommandLine(words, "\r\n"));
      words = {"@" + file + ".rsp"};
    }
    words = compilers[random.Index(compilers.size())] + words + Words{"./" + file};
    entries.push_back(absl::StrCat(R"({"directory": ".", "file": )", JsonString(file), ",",
                                   random.Index(2) == 0
                                       ? R"("arguments": )" + JsonList(words)
                                       : R"("command": )" + JsonString(CommandLine(words)),
                                   "}"));
    expected.push_back(absl::StrCat(R"({"file":)", JsonString(file), R"(,"flags":)",
                                    JsonList(flags), R"(,"language":"c","skipped":""})"));
  }
  Write("random.json", absl::StrCat("[", absl::StrJoin(entries, ","), "]"));
  Write("files/pipeline.txt", "default<Oz>");
  Ok(OnProject("eval", "pass_pipeline"));
  const Words lines = absl::StrSplit(
      Shell("pass_pipeline", R"("$ELCANO_CACHE/tools/harness" commands random.json)"), '\n',
      absl::SkipEmpty());
  ASSERT_EQ(lines.size(), expected.size());
  for (size_t i = 0; i < lines.size(); ++i) EXPECT_EQ(lines[i], expected[i]) << entries[i];
}

}  // namespace
}  // namespace elcano
