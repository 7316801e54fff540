#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/random.h"
#include "server/program/testing.h"
#include "server/search/simplify/simplifier.h"

namespace elcano {
namespace {

using enum Simplification::Kind;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;
using Judge = std::function<bool(const std::string& body)>;

Template FrameOf(const std::string& path, std::string_view body) {
  return Template::Parse({{path, Block(body, path.ends_with("cc") ? "//" : "#")}}).value();
}

std::string BodyOf(const Program& program) {
  return program.blocks()[0].substr(0, program.blocks()[0].size() - 1);
}

// What each simplification of one kind makes of the block.
std::vector<std::string> Results(const std::string& path, std::string_view body,
                                 Simplification::Kind kind) {
  const Template frame = FrameOf(path, body);
  const Program program = Program::Parse(frame, frame.seed()).value();
  std::vector<std::string> results;
  for (const Simplification& s : ListSimplifications(program)) {
    if (s.kind == kind) results.push_back(BodyOf(Simplified(program, s).value()));
  }
  return results;
}

// With all that is kTidy done.
std::string Tidied(const std::string& path, std::string body) {
  for (auto next = Results(path, body, kTidy); !next.empty(); next = Results(path, body, kTidy)) {
    body = next[0];
  }
  return body;
}

struct Outcome {
  std::string body;
  int trials = 0;
};

Outcome Simplify(const std::string& path, std::string_view body, const Judge& holds) {
  const Template frame = FrameOf(path, body);
  Simplifier simplifier(Program::Parse(frame, frame.seed()).value());
  int trials = 0;
  while (const std::optional<Program> next = simplifier.Next()) {
    EXPECT_LT(Complexity(*next), Complexity(simplifier.best()));
    const bool verdict = holds(BodyOf(*next));
    EXPECT_EQ(simplifier.Report(verdict).empty(), !verdict);
    if (verdict) {
      EXPECT_EQ(simplifier.best().blocks(), next->blocks());
    }
    ++trials;
  }
  return {BodyOf(simplifier.best()), trials};
}

TEST(SimplificationTest, AStatementTakesItsCommentsAndOrphansWithIt) {
  EXPECT_THAT(Results("a.cc", R"(// Doubles.
static int Twice(int n) { return 2 * n; }

int F(int n) {
  const int step = Twice(n);  // Even.
  int sum = n;  // The start.

  // Large ones
  /* count more. */
  if (n > 9) sum += step;  // Really.

  return sum;
})",
                      kStatement),
              ElementsAre("int F(int n) {\n  int sum = n;  // The start.\n\n  return sum;\n}"));
  EXPECT_THAT(Results("a.py", "def f(n):\n  a = n\n  # Why.\n  n += a\n  return n", kStatement),
              ElementsAre("def f(n):\n  return n"));
}

TEST(SimplificationTest, TheLargestStatementComesFirst) {
  EXPECT_THAT(
      Results("a.cc", "void F() { a(); if (p) { b(); c(1); } }", kStatement),
      ElementsAre("void F() { a(); }", "void F() { a(); if (p) { b(); } }",
                  "void F() { if (p) { b(); c(1); } }", "void F() { a(); if (p) { c(1); } }"));
  EXPECT_THAT(Results("a.txt", "a\nf(\n  b\n  c\n)", kStatement),
              ElementsAre("a", "f(\n  b\n  c\n)", "a\nf(\n  c\n)", "a\nf(\n  b\n)"));
  EXPECT_THAT(Results("a.sh", "if p; then\n  a\nfi", kStatement), ElementsAre("if p; then\nfi"));
}

TEST(SimplificationTest, ABranchLosesAnArm) {
  EXPECT_THAT(Results("a.cc", "if (p) {\n  // A.\n  a;\n} else if (q) {\n  b;\n} else {\n  c;\n}",
                      kStatement),
              UnorderedElementsAre("// A.\na;", "if (q) {\n  b;\n} else {\n  c;\n}",
                                   "if (p) {\n  // A.\n  a;\n}",
                                   "if (p) {\n  // A.\n  a;\n} else {\n  b;\n}",
                                   "if (p) {\n  // A.\n  a;\n} else {\n  c;\n}",
                                   "if (p) {\n  // A.\n  a;\n} else if (q) {\n  b;\n}"));
  EXPECT_THAT(Results("a.py", "if p:\n  a\nelif q:\n  b\nelse:\n  c", kStatement),
              UnorderedElementsAre("a", "if q:\n  b\nelse:\n  c", "if p:\n  a\nelse:\n  c",
                                   "if p:\n  a\nelif q:\n  b"));
}

TEST(SimplificationTest, TermsAndOperandsGo) {
  EXPECT_THAT(Results("a.cc", "return 2 * a - b + 0.754 * f(c + d) < n;", kTerm),
              ElementsAre("return 2 * a - b < n;", "return -b + 0.754 * f(c + d) < n;"));
  EXPECT_THAT(Results("a.cc", "x = a +  // A.\n    2 * b +  // B.\n    c;", kTerm),
              ElementsAre("x = a +  // A.\n    c;"));
  EXPECT_THAT(Results("a.cc", "const int kW = 3;\nint F() { return a + kW * b; }", kTerm),
              ElementsAre("int F() { return a; }"));
  EXPECT_THAT(
      Results("a.cc", "return a || b && !c;", kOperand),
      UnorderedElementsAre("return b && !c;", "return a;", "return a || !c;", "return a || b;"));
  EXPECT_THAT(Results("a.py", "return a if p else b", kOperand),
              ElementsAre("return a", "return b"));
}

TEST(SimplificationTest, WhatIsConstantIsFoldedAway) {
  EXPECT_EQ(Tidied("a.cc", "return 1.0 * a + 0.0 * b + -2 * (c * 1);"), "return a - 2 * c;");
  EXPECT_EQ(Tidied("a.cc", "return a-1*-b;"), "return a+b;");
  EXPECT_EQ(Tidied("a.cc", "a -= -2 * b; a += -b + c;"), "a += 2 * b; a += -b + c;");
  EXPECT_EQ(Tidied("a.cc", "return (true && a) || (b && false) || (!true ? c : d);"),
            "return a || d;");
  EXPECT_EQ(Tidied("a.cc", R"(int F(int n) {
  const bool eager = true;
  if (false) n++;
  if (eager) {
    n *= 2;  // Twice.
    return n;
  }
  return 0;
})"),
            "int F(int n) {\n  n *= 2;  // Twice.\n  return n;\n}");
  EXPECT_EQ(Tidied("a.py",
                   "def f(n):\n  if False:\n    n = 1\n  else:\n    if n:\n      n = 2\n"
                   "  return n if True and True else 0"),
            "def f(n):\n  if n:\n    n = 2\n  return n");
  for (const char* body : {"return 1.0 * a / b;", "return (int)-a;",
                           "int F() { bool p = true; G(p); if (p) H(); return 1; }"}) {
    EXPECT_EQ(Tidied("a.cc", body), body);
  }
}

TEST(SimplificationTest, ConstantsAreRounded) {
  EXPECT_THAT(Results("a.cc", "f(0.7541f, -137u, 1.26e-7, 99.96, 0.000123);", kTwoDigits),
              UnorderedElementsAre("f(0.75f, -137u, 1.26e-7, 99.96, 0.000123);",
                                   "f(0.7541f, -140u, 1.26e-7, 99.96, 0.000123);",
                                   "f(0.7541f, -137u, 1.3e-07, 99.96, 0.000123);",
                                   "f(0.7541f, -137u, 1.26e-7, 100.0, 0.000123);",
                                   "f(0.7541f, -137u, 1.26e-7, 99.96, 0.00012);"));
  EXPECT_THAT(Results("a.cc", "f(a[137], 0x89, 0137, 128, k == 137, 2147483647);", kTwoDigits),
              IsEmpty());
  EXPECT_THAT(Results("a.cc", "return a > -2.5 ? 3 * b : c;", kZero),
              ElementsAre("return a > 0.0 ? 3 * b : c;"));
  EXPECT_THAT(Results("a.txt", "x86-137\nmem137reg\n137d\ninline<threshold=-226;a>", kTwoDigits),
              ElementsAre("x86-137\nmem137reg\n137d\ninline<threshold=-230;a>"));
}

TEST(SimplificationTest, SafeguardsStay) {
  const std::string body = R"(int F(Call* call, int n) {
  if (!call || n == 0) return 7;
  int size;
  size = call->size / n / (n + 1);
  if (n > 7) return size; else return -size;
})";
  for (const auto kind : {kOperand, kTerm}) EXPECT_THAT(Results("a.cc", body, kind), IsEmpty());
  const std::string last = "if (n > 7) return size; else return -size;";
  EXPECT_THAT(Results("a.cc", body, kStatement),
              UnorderedElementsAre(absl::StrReplaceAll(body, {{last, "return size;"}}),
                                   absl::StrReplaceAll(body, {{last, "return -size;"}})));
}

TEST(SimplifierTest, ChangesThatHoldShareTrials) {
  std::string body, rounded;
  for (int i = 0; i < 60; ++i) {
    absl::StrAppend(&body, "f", i, "(0.", 301 + i % 4, ");");
    absl::StrAppend(&rounded, "f", i, i == 37 ? "(0.302);" : "(0.3);");
  }
  const Outcome outcome = Simplify(
      "a.cc", body, [](const std::string& text) { return absl::StrContains(text, "f37(0.302)"); });
  EXPECT_EQ(outcome.body, rounded);
  EXPECT_LE(outcome.trials, 16);
}

TEST(SimplifierTest, AStatementIsTriedAgainOnceWhatNeededItHasGone) {
  const Outcome outcome =
      Simplify("a.txt", "long-pre-pass\npass\nneeded", [](const std::string& text) {
        return absl::StrContains(text, "needed") && !text.starts_with("pass");
      });
  EXPECT_EQ(outcome.body, "needed");
}

// Writes functions of `a` and `b` at random.
class Author {
 public:
  Author(bool python, uint64_t seed) : python_(python), random_(seed) {}

  std::string Function() {
    return absl::StrCat(
        python_ ? "def f(a, b):\n  x = a\n" : "double f(double a, double b) {\n  double x = a;\n",
        Statements("  ", {"a", "b", "x"}), "  return x", python_ ? "" : ";\n}");
  }

 private:
  using Names = std::vector<std::string>;

  std::string Sum(const Names& names, int depth) {
    const char* const numbers[] = {"0.754", "137", "1.0", "0.0", "-2.5", "1", "3.14159e2"};
    const char* const operators[] = {" + ", " - ", " * ", " + "};
    if (depth == 0) return random_.Chance(0.5) ? random_.Pick(numbers) : random_.Pick(names);
    const std::string left = Sum(names, depth - 1);
    const std::string right = Sum(names, random_.Index(depth));
    if (random_.Chance(0.8)) return absl::StrCat(left, random_.Pick(operators), right);
    const std::string test = Condition(names, 0);
    return python_ ? absl::StrCat("(", left, " if ", test, " else ", right, ")")
                   : absl::StrCat("(", test, " ? ", left, " : ", right, ")");
  }

  std::string Condition(const Names& names, int depth) {
    if (random_.Chance(0.15)) return python_ ? "True" : "false";
    const std::string left = depth == 0 ? random_.Pick(names) : Condition(names, depth - 1);
    if (depth == 0) return absl::StrCat(left, " > ", Sum(names, random_.Index(2)));
    const char* const operators[] = {" && ", " || ", " and ", " or "};
    const std::string joined = left + operators[(python_ ? 2 : 0) + random_.Index(2)];
    return absl::StrCat("(", joined, Condition(names, 0), ")");
  }

  std::string Statements(const std::string& indent, Names names) {
    const std::string comment = python_ ? "# c\n" : "// c\n";
    const std::string end = python_ ? "" : ";";
    std::string text;
    for (size_t left = 1 + random_.Index(3); left > 0; --left) {
      if (random_.Chance(0.3)) text += random_.Chance(0.5) ? "\n" : indent + comment;
      text += indent;
      const size_t kind = random_.Index(indent.size() < 6 ? 5 : 3);
      if (kind >= 3) {
        text += Branch(indent, names);
        continue;
      }
      const std::string value = Sum(names, 2);
      if (kind == 0) names.push_back(absl::StrCat("v", ++variables_));
      absl::StrAppend(&text, kind == 0 && !python_ ? "double " : "",
                      kind == 0 ? names.back() + " = " : "x += ", value, end,
                      random_.Chance(0.3) ? "  " + comment : "\n");
    }
    return text;
  }

  std::string Branch(const std::string& indent, const Names& names) {
    std::string text;
    for (size_t arms = 1 + random_.Index(3), arm = 0; arm < arms; ++arm) {
      if (arm > 0) text += indent + (python_ ? "el" : "} else ");
      if (arm > 0 && arm + 1 == arms && random_.Chance(0.7)) {
        text += python_ ? "se:\n" : "{\n";
      } else {
        const std::string test = Condition(names, random_.Index(3));
        text += python_ ? "if " + test + ":\n" : "if (" + test + ") {\n";
      }
      text += Statements(indent + "  ", names);
    }
    return python_ ? text : text + indent + "}\n";
  }

  const bool python_;
  Random random_;
  int variables_ = 0;
};

// Every version that is tried, of several functions, under verdicts at random.
std::vector<std::string> Versions(bool python) {
  std::vector<std::string> versions;
  Random random(1);
  for (int seed = 0; seed < 12; ++seed) {
    const std::string path = python ? "a.py" : "a.cc";
    const std::string body = Author(python, seed).Function();
    const Template frame = FrameOf(path, body);
    const Program program = Program::Parse(frame, frame.seed()).value();
    std::set<std::string> keys;
    for (const Simplification& s : ListSimplifications(program)) {
      EXPECT_TRUE(keys.insert(s.key).second);
      if (!random.Chance(0.2)) continue;
      EXPECT_TRUE(Simplified(program, s)) << s.description << " in\n" << body;
    }
    Simplify(path, body, [&](const std::string& text) {
      versions.push_back(text);
      return random.Chance(0.15);
    });
  }
  EXPECT_GT(versions.size(), 200);
  return versions;
}

TEST(SimplifierTest, EveryVersionOfCxxCompiles) {
  std::string all;
  for (const std::string& version : Versions(/*python=*/false)) {
    absl::StrAppend(&all, "namespace n", all.size(), " {\n", version, "\n}\n");
  }
  EXPECT_OK(RunAmong({{"a.cc", all}}, R"("$COMPILER" -fsyntax-only -fmax-errors=3 a.cc)"));
}

TEST(SimplifierTest, EveryVersionOfPythonRuns) {
  if (!RunAmong({}, "command -v python3").ok()) GTEST_SKIP() << "python3 is not installed";
  std::string all;
  for (const std::string& version : Versions(/*python=*/true)) {
    absl::StrAppend(&all, version, "\nf(1, 500) + f(500, -3)\n");
  }
  EXPECT_OK(RunAmong({{"a.py", all}}, "python3 a.py"));
}

TEST(SimplifierTest, EndsOnAnyText) {
  const std::vector<std::string> pieces = absl::StrSplit(
      "if else elif for def return int x f 1 0 0.754 true ( ) { } [ ] < > = + - * / && || ? ; : , "
      "\n \n\n \n\t // /* */ # \\\n @",
      ' ');
  const char* const paths[] = {"a.cc", "a.py", "a.txt", "a.sh", "a.rb"};
  Random random(2);
  const auto some = [&] {
    std::string text;
    for (size_t n = random.Index(30); n > 0; --n) {
      absl::StrAppend(&text, random.Pick(pieces), random.Chance(0.8) ? " " : "");
    }
    return text + "\n";
  };
  int kept = 0;
  for (int i = 0; i < 5000; ++i) {
    const std::string before = i % 2 == 0 ? some() : "";
    const std::string block = Block(some(), i % 5 == 0 ? "//" : "#");
    const auto frame = Template::Parse({{paths[i % 5], absl::StrCat(before, block, before)}});
    const auto program = frame.ok() ? Program::Parse(*frame, frame->seed()) : frame.status();
    if (!program.ok()) continue;
    Simplifier simplifier(*program);
    while (const std::optional<Program> next = simplifier.Next()) {
      ASSERT_LT(Complexity(*next), Complexity(simplifier.best()));
      kept += std::ssize(simplifier.Report(random.Chance(0.5)));
    }
  }
  EXPECT_GT(kept, 1000);
}

}  // namespace
}  // namespace elcano
