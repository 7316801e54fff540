#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/files.h"
#include "base/random.h"
#include "base/testing.h"
#include "base/text.h"

namespace elcano {
namespace {

using enum absl::StatusCode;

TEST(Text, NormalizesWindowsFiles) { EXPECT_EQ(NormalizeText("\xEF\xBB\xBFx\r\ny\r\n"), "x\ny\n"); }

TEST(Text, AbridgesBetweenCharacters) {
  EXPECT_EQ(Abridge("ééééé", 6), "é [... 6 bytes cut ...] é");
  EXPECT_EQ(Abridge("a\xFF", 6), "a\uFFFD");
}

TEST(Text, SpellsOutTerminalControls) {
  EXPECT_EQ(ForTerminal("é\t\x1b[2J\r\xC2\x9B\n"), "é\t\\x1b[2J\\x0d\\x9b\n");
}

TEST(Text, AnyBytesBecomeValidText) {
  Random random(1);
  for (int i = 0; i < 2000; ++i) {
    std::string bytes(random.Index(40), '\0');
    for (char& byte : bytes) byte = static_cast<char>(random.Next());
    for (const std::string& text : {Abridge(bytes, random.Index(30)), ForTerminal(bytes)}) {
      ASSERT_EQ(ValidUtf8Prefix(text), text.size());
    }
  }
}

TEST(Text, QuotesForTheShell) {
  EXPECT_EQ(ShellQuote("a/b.c"), "a/b.c");
  EXPECT_EQ(ShellQuote("it's $x"), "'it'\\''s $x'");
  EXPECT_EQ(ShellQuote(""), "''");
}

TEST(Digest, IsSha256) {
  EXPECT_EQ(Digest("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_TRUE(IsDigest(Digest("")));
  EXPECT_FALSE(IsDigest("../" + Digest("").substr(3)));
}

TEST(Digest, KeepsPartsApart) {
  EXPECT_NE(DigestBuilder().Add("ab").Add("c").Finish(),
            DigestBuilder().Add("a").Add("bc").Finish());
}

TEST(Files, ReadsWhatWasWrittenUpToALimit) {
  ASSERT_OK_AND_ASSIGN(const TempFolder folder, TempFolder::Create());
  const fs::path path = folder.path() / "a b/c";
  ASSERT_OK(WriteFileAtomically(path, "text", 0600));
  EXPECT_EQ(*ReadFile(path, 4), "text");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms{0600});
  EXPECT_THAT(ReadFile(path, 3), IsError(kInvalidArgument, "larger than"));
  EXPECT_THAT(ReadFile(folder.path()), IsError(kInvalidArgument, "not a regular file"));
  EXPECT_THAT(ReadFile(folder.path() / "none"), IsError(kNotFound, "none"));
}

TEST(Files, RemovesDeepLockedTreesAndFollowsNoLink) {
  ASSERT_OK_AND_ASSIGN(const TempFolder folder, TempFolder::Create());
  const fs::path tree = folder.path() / "tree";
  ASSERT_OK(WriteFile(folder.path() / "kept/file", ""));
  ASSERT_OK(WriteFile(tree / "0/locked/file", ""));
  fs::create_symlink(folder.path() / "kept", tree / "link");
  fs::permissions(tree / "0/locked", fs::perms::none);
  Descriptor level(open(tree.c_str(), O_RDONLY));
  for (int depth = 0; depth < 1000; ++depth) {
    ASSERT_EQ(mkdirat(level.get(), "one_level", 0700), 0);
    level = Descriptor(openat(level.get(), "one_level", O_RDONLY));
  }
  EXPECT_OK(RemoveTree(tree));
  EXPECT_FALSE(fs::exists(tree));
  EXPECT_TRUE(fs::exists(folder.path() / "kept/file"));
}

TEST(Files, KnowsInnerPaths) {
  EXPECT_TRUE(IsInnerPath("a/..b/c d"));
  for (const char* path : {"", "/a", "a/../b", "./a", "a//b", "a/"}) {
    EXPECT_FALSE(IsInnerPath(path)) << path;
  }
}

TEST(Files, ALockHasOneHolder) {
  ASSERT_OK_AND_ASSIGN(const TempFolder folder, TempFolder::Create());
  {
    ASSERT_OK_AND_ASSIGN(const Descriptor lock, TryLock(folder.path() / "lock"));
    EXPECT_THAT(TryLock(folder.path() / "lock"), IsError(kUnavailable, "locked"));
  }
  EXPECT_OK(TryLock(folder.path() / "lock"));
}

}  // namespace
}  // namespace elcano
