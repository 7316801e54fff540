// Takes one source file as far as the decisions under study.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_TOOL_FRONTEND_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_TOOL_FRONTEND_H_

#include "compile_commands.h"
#include "program.h"

namespace elcano {

struct Unit {
  fs::path File(const char* extension) const { return stem.native() + extension; }

  Source source;
  // Its files are this, with an extension.
  fs::path stem;
  Words dropped_flags;
  // The files that the compiler read.
  Words inputs;
  Program::Module module;
  // If it did not compile: a line for sh that tries again, and prints the status.
  std::string retry;
};

class Frontend {
 public:
  Frontend(Study study, fs::path clang) : study_(study), clang_(std::move(clang)) {}

  // Writes the unit's .bc; for ThinLTO, a .o that takes a profile. Flags that clang rejects are
  // dropped, and if the file still does not compile, it is marked as skipped.
  void Compile(Unit& unit) const;

  // For ThinLTO: writes the .bc.
  void CompileWithProfile(const Unit& unit, const fs::path& profile) const;

  // What links a program that takes a profile, and what merges the profiles.
  Words ProfileLinkFlags() const;
  fs::path ProfileTool() const { return clang_.parent_path() / "llvm-profdata"; }

 private:
  Words Flags(const Unit& unit) const;
  Command CommandFor(const Unit& unit, const Words& flags) const;
  Words StudyFlags(const Unit& unit) const;
  Words BackendFlags(const Unit& unit) const;

  Study study_;
  fs::path clang_;
};

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_TOOL_FRONTEND_H_
